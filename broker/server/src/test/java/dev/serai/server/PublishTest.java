package dev.serai.server;

import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Futures;
import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import com.google.pubsub.v1.GetTopicRequest;
import com.google.pubsub.v1.PublishRequest;
import com.google.pubsub.v1.PublishResponse;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.PubsubMessage;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PublishTest extends ServerFixture {

    @BeforeEach
    void subscribeFirst() {
        subscribe();
    }

    @ParameterizedTest
    @ValueSource(strings = {"identity", "gzip"})
    void aMessageOfTheFullSizeArrivesWhole(String compression) {
        PubsubMessage largest = zeros(10_000_000).toBuilder()
                .putAttributes("note", "n".repeat(1_024))
                .build();

        publisher.withCompression(compression).publish(request(List.of(largest)));
        subscriber = subscriber.withMaxInboundMessageSize(11_000_000);

        assertThat(pull(SUBSCRIPTION).get(0).getMessage().getData().equals(largest.getData()))
                .isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"googclient_deliveryattempt", "googclient_schemaname", "googclient_x-cloud-trace-context"})
    void anAttributeThatGoogleRefusesIsRefused(String key) {
        PubsubMessage received = zeros(1).toBuilder().putAttributes(key, "1").build();

        assertRefused(INVALID_ARGUMENT, () -> publisher.publish(request(List.of(received))))
                .contains(key);
    }

    @ParameterizedTest
    @ValueSource(strings = {"identity", "gzip"})
    void anOversizedRequestGetsAStatusThatClientsDoNotRetry(String compression) {
        PublishRequest request = request(Collections.nCopies(5, zeros(5_000_000)));

        assertRefused(
                        INVALID_ARGUMENT,
                        () -> publisher.withCompression(compression).publish(request))
                .contains("larger than 10485760");

        publish("after");
        assertThat(texts(pull(SUBSCRIPTION))).containsExactly("after");
    }

    @Test
    void aRequestThatBreaksALimitStoresNothing() {
        PubsubMessage keyed = text("keyed").toBuilder().setOrderingKey("A").build();

        assertRefused(INVALID_ARGUMENT, () -> publisher.publish(request(List.of())))
                .contains("messages is 0");
        assertRefused(INVALID_ARGUMENT, () -> publisher.publish(request(Collections.nCopies(1_001, keyed))))
                .contains("messages is 1001");
        assertRefused(INVALID_ARGUMENT, () -> publisher.publish(request(List.of(text("fine"), zeros(10_000_001)))))
                .contains("data");
        assertRefused(FAILED_PRECONDITION, () -> publisher.publish(request(List.of(keyed, text("bare")))))
                .contains("ordering_key");

        assertThat(status().backlogMessages()).isZero();
    }

    @Test
    void aSmallRequestWithAHugeNumberOfPartsIsRefusedUnparsed() {
        PubsubMessage.Builder crowded = PubsubMessage.newBuilder();
        IntStream.range(0, 250_000).forEach(n -> crowded.putAttributes("k" + n, ""));

        for (List<PubsubMessage> messages :
                List.of(List.of(crowded.build()), Collections.nCopies(1_000_000, PubsubMessage.getDefaultInstance()))) {
            assertRefused(INVALID_ARGUMENT, () -> publisher.publish(request(messages)))
                    .contains("messages is too long");
        }
    }

    @Test
    void aRequestThatIsNotProtobufIsRefused() {
        MethodDescriptor<PublishRequest, PublishResponse> publish = PublisherGrpc.getPublishMethod();
        var raw = publish.toBuilder(
                        ProtoUtils.marshaller(BytesValue.getDefaultInstance()), publish.getResponseMarshaller())
                .build();
        BytesValue topicThatIsNotUtf8 = BytesValue.of(ByteString.fromHex("ff"));

        assertRefused(
                        INVALID_ARGUMENT,
                        () -> ClientCalls.blockingUnaryCall(channel, raw, CallOptions.DEFAULT, topicThatIsNotUtf8))
                .contains("not a valid PublishRequest");
    }

    @Test
    void aClientThatStallsInMidRequestHoldsUpNoOther() {
        ManagedChannel stalled = newChannel();
        for (int i = 0; i < 20; i++) {
            stalled.newCall(PublisherGrpc.getPublishMethod(), CallOptions.DEFAULT)
                    .start(new ClientCall.Listener<>() {}, new Metadata());
        }
        PublisherGrpc.newBlockingStub(stalled)
                .getTopic(GetTopicRequest.newBuilder().setTopic(TOPIC).build());

        publish("through");

        assertThat(texts(pull(SUBSCRIPTION))).containsExactly("through");
    }

    @Test
    void theSmallPublishesOfAConnectionKeepTheirOrder() throws Exception {
        subscribe(settings -> settings.setName(SUBSCRIPTION + "-ordered").setEnableMessageOrdering(true));
        List<String> numbers =
                IntStream.range(0, 300).mapToObj(Integer::toString).toList();
        var async = PublisherGrpc.newFutureStub(channel);

        Futures.allAsList(numbers.stream()
                        .map(n -> async.publish(request(
                                List.of(text(n).toBuilder().setOrderingKey("A").build()))))
                        .toList())
                .get();

        assertThat(texts(pull(SUBSCRIPTION + "-ordered"))).isEqualTo(numbers);
    }
}
