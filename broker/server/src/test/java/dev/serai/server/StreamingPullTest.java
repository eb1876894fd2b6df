package dev.serai.server;

import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.pubsub.v1.AcknowledgeRequest;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.StreamingPullResponse;
import com.google.pubsub.v1.SubscriberGrpc;
import dev.serai.server.api.Access;
import dev.serai.server.api.ServerTimeouts;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class StreamingPullTest extends ServerFixture {

    private static final StreamingPullRequest PING = StreamingPullRequest.getDefaultInstance();

    /** A stream that reads a response only when asked to. */
    private static final class Client extends ClientCall.Listener<StreamingPullResponse> {
        final ClientCall<StreamingPullRequest, StreamingPullResponse> call;
        final CompletableFuture<Status> end = new CompletableFuture<>();
        private final BlockingQueue<StreamingPullResponse> responses = new LinkedBlockingQueue<>();

        Client(Channel channel, StreamingPullRequest.Builder first) {
            call = channel.newCall(SubscriberGrpc.getStreamingPullMethod(), CallOptions.DEFAULT);
            call.start(this, new Metadata());
            call.sendMessage(first.build());
        }

        @Override
        public void onMessage(StreamingPullResponse response) {
            responses.add(response);
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            end.complete(status);
        }

        StreamingPullResponse next() throws InterruptedException {
            call.request(1);
            return responses.take();
        }

        List<ReceivedMessage> nextMessages() throws InterruptedException {
            return next().getReceivedMessagesList();
        }

        /** Shows that the stream is open, and had nothing else to say. */
        Client ping() throws InterruptedException {
            call.sendMessage(PING);
            assertThat(nextMessages()).isEmpty();
            return this;
        }
    }

    @Test
    void everyPingIsAnsweredAndDeliveryGoesOn() throws Exception {
        subscribe(settings -> settings.setEnableMessageOrdering(true));
        Client client = new Client(channel, first());

        for (int i = 0; i < 10; i++) {
            client.call.sendMessage(PING);
            assertThat(client.next().getSubscriptionProperties().getMessageOrderingEnabled())
                    .isTrue();
            clock.advance(Duration.ofSeconds(30));
        }
        publish("still here");

        assertThat(texts(client.nextMessages())).containsExactly("still here");
    }

    @Test
    void anOlderClientGetsNoAnswerToItsPings() throws Exception {
        subscribe();
        publish("first");
        Client client = new Client(channel, first().clearProtocolVersion());
        List<String> ids = ackIds(client.nextMessages());

        client.call.sendMessage(PING);
        client.call.sendMessage(StreamingPullRequest.newBuilder()
                .addAllModifyDeadlineAckIds(ids)
                .addModifyDeadlineSeconds(0)
                .build());

        assertThat(texts(client.nextMessages())).containsExactly("first");
    }

    @Test
    void flowControlHoldsUntilAnAckByEitherWay() throws Exception {
        subscribe();
        publish("a", "b", "c", "d");
        Client client = new Client(channel, first().setMaxOutstandingMessages(2));
        List<String> ids = ackIds(client.nextMessages());
        client.ping();

        subscriber.acknowledge(AcknowledgeRequest.newBuilder()
                .setSubscription(SUBSCRIPTION)
                .addAckIds(ids.get(0))
                .build());
        assertThat(texts(client.nextMessages())).containsExactly("c");
        client.call.sendMessage(
                StreamingPullRequest.newBuilder().addAckIds(ids.get(1)).build());
        assertThat(texts(client.nextMessages())).containsExactly("d");
    }

    @Test
    void streamsShareTheMessages() throws Exception {
        subscribe();
        Client one = new Client(channel, first()).ping();
        Client other = new Client(channel, first()).ping();

        publisher.publish(request(Collections.nCopies(10, text("any"))));

        assertThat(one.nextMessages()).hasSize(5);
        assertThat(other.nextMessages()).hasSize(5);
    }

    @Test
    void aClientThatDoesNotReadIsLeasedOnlyWhatTheTransportHolds() throws Exception {
        subscribe();
        Client stuck = new Client(newChannel(), first()).ping();
        for (int i = 0; i < 40; i++) {
            publisher.publish(request(List.of(zeros(1_000_000))));
        }

        // The client's own window grows to 8 MiB at most.
        assertThat(status().inFlight()).isBetween(1, 12);
        for (int i = 0; i < 40; i++) {
            assertThat(stuck.nextMessages()).hasSize(1);
        }
    }

    @Test
    void exactlyOnceConfirmsEachIdOnTheStream() throws Exception {
        subscribe(settings -> settings.setEnableExactlyOnceDelivery(true));
        publish("acked", "extended");
        Client client = new Client(channel, first());
        List<String> ids = ackIds(client.nextMessages());

        client.call.sendMessage(StreamingPullRequest.newBuilder()
                .addAllAckIds(List.of(ids.get(0), "stale"))
                .addAllModifyDeadlineAckIds(List.of(ids.get(1), "stale too"))
                .addAllModifyDeadlineSeconds(List.of(60, 30))
                .build());

        StreamingPullResponse response = client.next();
        assertThat(response.getSubscriptionProperties().getExactlyOnceDeliveryEnabled())
                .isTrue();
        assertThat(response.getAcknowledgeConfirmation().getAckIdsList()).containsExactly(ids.get(0));
        assertThat(response.getAcknowledgeConfirmation().getInvalidAckIdsList()).containsExactly("stale");
        assertThat(response.getModifyAckDeadlineConfirmation().getAckIdsList()).containsExactly(ids.get(1));
        assertThat(response.getModifyAckDeadlineConfirmation().getInvalidAckIdsList())
                .containsExactly("stale too");
    }

    static List<Arguments> wrongLaterRequests() {
        return List.of(
                arguments(PING.toBuilder().setSubscription(SUBSCRIPTION), "subscription"),
                arguments(PING.toBuilder().setMaxOutstandingMessages(1), "max_outstanding_messages"),
                arguments(PING.toBuilder().setMaxOutstandingBytes(1), "max_outstanding_bytes"),
                arguments(PING.toBuilder().setProtocolVersion(1), "protocol_version"),
                arguments(PING.toBuilder().setStreamAckDeadlineSeconds(601), "stream_ack_deadline_seconds"),
                arguments(PING.toBuilder().addModifyDeadlineAckIds("id"), "differ in length"),
                arguments(PING.toBuilder().addModifyDeadlineAckIds("id").addModifyDeadlineSeconds(-1), "is -1"),
                arguments(PING.toBuilder().addAckIds("made-up"), "ack_ids"));
    }

    @ParameterizedTest
    @MethodSource("wrongLaterRequests")
    void aWrongRequestEndsTheStream(StreamingPullRequest.Builder wrong, String named) throws Exception {
        subscribe();
        Client client = new Client(channel, first());

        client.call.sendMessage(wrong.build());

        assertThat(client.end.get().getCode()).isEqualTo(INVALID_ARGUMENT);
        assertThat(client.end.get().getDescription()).contains(named);
    }

    @Test
    void aStreamNeedsADeadlineAndASubscriptionThatGoesOnExisting() throws Exception {
        assertThat(new Client(channel, first()).end.get().getCode()).isEqualTo(NOT_FOUND);
        subscribe();
        assertThat(new Client(channel, first().clearStreamAckDeadlineSeconds())
                        .end
                        .get()
                        .getCode())
                .isEqualTo(INVALID_ARGUMENT);
        Client client = new Client(channel, first()).ping();

        broker.deleteSubscription(SUBSCRIPTION).join();

        assertThat(client.end.get().getCode()).isEqualTo(NOT_FOUND);
    }

    @Test
    void aHalfCloseEndsTheStreamAfterItsLastAck() throws Exception {
        subscribe();
        publish("last");
        Client client = new Client(channel, first());

        client.call.sendMessage(
                PING.toBuilder().addAllAckIds(ackIds(client.nextMessages())).build());
        client.call.halfClose();

        assertThat(client.end.get().isOk()).isTrue();
        assertThat(status().backlogMessages()).isZero();
    }

    @Test
    void whatAClientHeldComesBackOnlyIfTheClientDoesNot() throws Exception {
        subscribe();
        serve(
                broker,
                Access.loopback(),
                new ServerTimeouts(Duration.ofMinutes(1), Duration.ofSeconds(2), Duration.ZERO, Duration.ZERO));
        ManagedChannel dying = newChannel();
        ManagedChannel faulty = newChannel();
        Client unnamed = holding("held by an unnamed client", channel, "");
        holding("held by a named client", faulty, "worker-1");
        holding("held by the dead", dying, "worker-2");

        // Each reopened stream is filled at once, so that what returns goes to the Pull.
        publish("one more", "and another");
        unnamed.call.cancel("routine", null);
        new Client(channel, first().setMaxOutstandingMessages(1)).next();
        faulty.shutdownNow();
        new Client(channel, first().setMaxOutstandingMessages(1).setClientId("worker-1")).next();
        dying.shutdownNow();

        // The dead client's wait began last, so the others would have returned first.
        assertThat(texts(pull(SUBSCRIPTION))).containsExactly("held by the dead");
    }

    @Test
    void aStopEndsStreamsWithUnavailableAndLeavesTheirLeases() throws Exception {
        subscribe();
        serve(
                broker,
                Access.loopback(),
                new ServerTimeouts(Duration.ofMinutes(1), Duration.ZERO, Duration.ZERO, Duration.ZERO));
        Client client = holding("in hand", channel, "");

        server.close();

        assertThat(client.end.get().getCode()).isEqualTo(UNAVAILABLE);
        assertThat(client.end.get().getDescription()).contains("stopping");
        assertThat(status().inFlight()).isOne();
    }

    private Client holding(String text, Channel connection, String clientId) throws InterruptedException {
        publish(text);
        Client client = new Client(connection, first().setClientId(clientId).setMaxOutstandingMessages(1));
        assertThat(texts(client.nextMessages())).containsExactly(text);
        return client;
    }

    private static StreamingPullRequest.Builder first() {
        return StreamingPullRequest.newBuilder()
                .setSubscription(SUBSCRIPTION)
                .setStreamAckDeadlineSeconds(600)
                .setProtocolVersion(1);
    }
}
