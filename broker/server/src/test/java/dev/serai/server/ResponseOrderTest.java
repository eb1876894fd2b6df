package dev.serai.server;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.reflect.Reflection;
import com.google.pubsub.v1.PublishResponse;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.PullRequest;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.Broker;
import dev.serai.server.api.Access;
import dev.serai.server.api.ServerTimeouts;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A publish's answer and its deliveries, on a broker that stores a publish at once and answers it when told to. */
class ResponseOrderTest extends ServerFixture {

    private static final Duration FOR_EVER = Duration.ofDays(1);

    private final CompletableFuture<Void> mayAnswer = new CompletableFuture<>();

    @AfterEach
    void answer() {
        mayAnswer.complete(null);
    }

    @Test
    void aPullGetsAMessageOnlyAfterItsPublisherHasTheId() throws Exception {
        serveWithMaxWait(FOR_EVER);
        stampNewMessagesAfterTheirPublish();
        var pulled = SubscriberGrpc.newFutureStub(channel)
                .pull(PullRequest.newBuilder()
                        .setSubscription(SUBSCRIPTION)
                        .setMaxMessages(1)
                        .build());
        Future<PublishResponse> published = publishUnanswered();
        awaitLease();

        assertThat(pulled).isNotDone();
        answer();
        assertThat(pulled.get().getReceivedMessages(0).getMessage().getMessageId())
                .isEqualTo(published.get().getMessageIds(0));
    }

    @Test
    void aStreamGetsAMessageOnlyAfterItsPublisherHasTheId() throws Exception {
        serveWithMaxWait(FOR_EVER);
        stampNewMessagesAfterTheirPublish();
        var stream = SubscriberGrpc.newBlockingV2Stub(channel).streamingPull();
        stream.write(StreamingPullRequest.newBuilder()
                .setSubscription(SUBSCRIPTION)
                .setStreamAckDeadlineSeconds(600)
                .build());
        Future<PublishResponse> published = publishUnanswered();
        awaitLease();

        assertThatThrownBy(() -> stream.read(1, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
        answer();
        assertThat(stream.read().getReceivedMessages(0).getMessage().getMessageId())
                .isEqualTo(published.get().getMessageIds(0));
    }

    @Test
    void aMessageThatWaitedForAStreamThatHasEndedGoesToAnother() throws Exception {
        serveWithMaxWait(FOR_EVER);
        stampNewMessagesAfterTheirPublish();
        var stream = SubscriberGrpc.newBlockingV2Stub(channel).streamingPull();
        stream.write(StreamingPullRequest.newBuilder()
                .setSubscription(SUBSCRIPTION)
                .setStreamAckDeadlineSeconds(600)
                .build());
        var unused = publishUnanswered();
        awaitLease();

        stream.halfClose();
        assertThat(stream.read()).isNull();
        answer();

        assertThat(texts(pull(SUBSCRIPTION))).containsExactly("order");
    }

    @Test
    void aMessageStampedBeforeThePublishBeganDoesNotWait() {
        serveWithMaxWait(FOR_EVER);
        Future<PublishResponse> published = publishUnanswered();
        eventually().until(() -> status().backlogMessages() == 1);

        assertThat(texts(pull(SUBSCRIPTION))).containsExactly("order");
        assertThat(published).isNotDone();
    }

    @Test
    void anotherTopicDoesNotWait() {
        serveWithMaxWait(FOR_EVER);
        stampNewMessagesAfterTheirPublish();
        String other = publisher
                .createTopic(Topic.newBuilder().setName(TOPIC + "-other").build())
                .getName();
        String itsReader = subscribe(
                        settings -> settings.setName(SUBSCRIPTION + "-other").setTopic(other))
                .getName();
        Future<PublishResponse> published = publishUnanswered();
        eventually().until(() -> status().backlogMessages() == 1);
        await(broker.publish(other, List.of(text("elsewhere"))));

        assertThat(texts(pull(itsReader))).containsExactly("elsewhere");
        assertThat(published).isNotDone();
    }

    @Test
    void aDeliveryDoesNotWaitForEverForAResponse() {
        serveWithMaxWait(Duration.ofMillis(1));
        stampNewMessagesAfterTheirPublish();
        Future<PublishResponse> published = publishUnanswered();

        assertThat(texts(pull(SUBSCRIPTION))).containsExactly("order");
        assertThat(published).isNotDone();
    }

    private void serveWithMaxWait(Duration maxWait) {
        subscribe();
        Broker slowToAnswer = Reflection.newProxy(Broker.class, (proxy, method, arguments) -> {
            Object result = method.invoke(broker, arguments);
            return method.getName().equals("publish")
                    ? mayAnswer.thenCompose(now -> (CompletableFuture<?>) result)
                    : result;
        });
        serve(slowToAnswer, Access.loopback(), new ServerTimeouts(FOR_EVER, FOR_EVER, FOR_EVER, maxWait));
    }

    /** The server goes by the system's clock, and the fixture's is far behind that. */
    private void stampNewMessagesAfterTheirPublish() {
        clock.advance(Duration.between(
                Instant.ofEpochMilli(clock.wallMillis()), Instant.now().plus(FOR_EVER)));
    }

    private Future<PublishResponse> publishUnanswered() {
        return PublisherGrpc.newFutureStub(channel).publish(request(List.of(text("order"))));
    }

    /** The call at the end follows any delivery on the channel. */
    private void awaitLease() {
        eventually().until(() -> status().inFlight() == 1);
        publisher.createTopic(Topic.newBuilder().setName(TOPIC + "-later").build());
    }
}
