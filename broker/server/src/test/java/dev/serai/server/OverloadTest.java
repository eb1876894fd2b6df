package dev.serai.server;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.broker.internal.memory.MemoryUse.REQUESTS;
import static dev.serai.broker.internal.memory.MemoryUse.SMALL_REQUESTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.reflect.Reflection;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.AcknowledgeRequest;
import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.GetTopicRequest;
import com.google.pubsub.v1.PublishRequest;
import com.google.pubsub.v1.PublishResponse;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.PullRequest;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.pubsub.v1.UpdateSubscriptionRequest;
import dev.serai.broker.Broker;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.internal.memory.Reservation;
import dev.serai.server.api.Access;
import dev.serai.server.api.ServerTimeouts;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server with too little memory for its clients, on a broker whose publishes to the topic can be held up. */
class OverloadTest extends ServerFixture {

    private static final String QUIET = TOPIC + "-quiet";
    private static final PublishRequest LARGE = request(List.of(zeros(3_000_000)));
    private static final StreamingPullRequest OPEN_STREAM = StreamingPullRequest.newBuilder()
            .setSubscription(SUBSCRIPTION)
            .setStreamAckDeadlineSeconds(600)
            .build();

    private final CountDownLatch mayPublish = new CountDownLatch(1);
    private final CompletableFuture<Metadata> headersCame = new CompletableFuture<>();

    @BeforeEach
    void serveWithLittleMemory() {
        subscribe(settings -> settings.setAckDeadlineSeconds(600));
        publisher.createTopic(Topic.newBuilder().setName(QUIET).build());
        subscribe(settings -> settings.setName(SUBSCRIPTION + "-quiet").setTopic(QUIET));
        // No large request fits, so they take turns with the overdraft.
        budget.setCapacity(4 << 20);
        Broker heldUp = Reflection.newProxy(Broker.class, (proxy, method, arguments) -> {
            if (method.getName().equals("publish") && arguments[0].equals(TOPIC)) {
                mayPublish.await();
            }
            return method.invoke(broker, arguments);
        });
        serve(heldUp, Access.loopback(), ServerTimeouts.DEFAULT.withClock(clock));
    }

    @AfterEach
    void letPublishesGo() {
        mayPublish.countDown();
    }

    @ParameterizedTest
    @ValueSource(strings = {"identity", "gzip"})
    void largeRequestsWaitForMemoryWhileSmallOnesOnTheirConnectionGoOn(String compression) throws Exception {
        var flood = publishAtOnce(5, LARGE, compression);
        eventually().until(() -> budget.usage(REQUESTS).waiting() == 4);

        assertThat(budget.usage(REQUESTS).bytes()).isBetween(3_000_000L, 4_100_000L);
        assertThatTheQuietTopicWorks();
        mayPublish.countDown();
        Futures.allAsList(flood).get();
        assertThat(status().backlogMessages()).isEqualTo(5);
    }

    @Test
    void aFloodOfSmallPublishesHoldsUpNoAckAndNoOtherConnection() throws Exception {
        // The connection's share is half of the budget.
        var flood = publishAtOnce(230, request(List.of(zeros(10_000))), "identity");
        eventually().until(() -> budget.usage(SMALL_REQUESTS).waiting() > 0);

        publisher = PublisherGrpc.newBlockingStub(newChannel());
        assertThatTheQuietTopicWorks();
        mayPublish.countDown();
        Futures.allAsList(flood).get();
        assertThat(status().backlogMessages()).isEqualTo(230);
    }

    @Test
    void whatCannotEvenWaitIsToldToTryAgain() throws Exception {
        var flood = publishAtOnce(40, request(List.of(zeros(1_000_000))), "identity");

        assertThatThrownBy(Futures.inCompletionOrder(flood).get(0)::get)
                .hasMessageContaining("UNAVAILABLE: Too many requests are waiting");
        assertThatTheQuietTopicWorks();
        mayPublish.countDown();
        long confirmed = Futures.successfulAsList(flood).get().stream()
                .filter(Objects::nonNull)
                .count();
        assertThat(status().backlogMessages()).isEqualTo(confirmed).isGreaterThan(15);
    }

    @Test
    void aPublishThatWasStoredIsAnsweredThoughThereIsNoMemoryForItsResponse() throws Exception {
        PublishRequest batch = request(Collections.nCopies(1_000, text("x")));
        Future<PublishResponse> answer = publishAtOnce(1, batch, "identity").get(0);
        // Its parser asks for more than the request came with.
        eventually().until(() -> budget.usage(REQUESTS).bytes() > 0);

        try (Reservation overdraft = budget.newAccount(REQUESTS).newReservation()) {
            budget.setCapacity(1);
            assertThat(overdraft.grow(1)).isDone();
            mayPublish.countDown();

            assertThat(answer.get().getMessageIdsCount()).isEqualTo(1_000);
        }
    }

    @Test
    void aLongWaitForMemoryEndsInUnavailableButASlowBrokerIsNoStall() throws Exception {
        Future<PublishResponse> first = publishAtOnce(1, LARGE, "identity").get(0);
        // It has been parsed once it holds no more than its size.
        eventually().until(() -> budget.usage(REQUESTS).bytes() / 100_000 == 30);
        Future<PublishResponse> second = publishAtOnce(1, LARGE, "identity").get(0);
        eventually().until(() -> budget.usage(REQUESTS).waiting() == 1);

        inTime(second::isDone);
        clock.advance(Duration.ofMinutes(5));

        assertThatThrownBy(second::get).hasMessageContaining("UNAVAILABLE: The server has no memory free");
        assertThatTheQuietTopicWorks();
        mayPublish.countDown();
        assertThat(first.get().getMessageIdsCount()).isOne();
    }

    @Test
    void aPublishThatItsClientGaveUpHoldsItsMemoryUntilTheBrokerHasIt() {
        Future<PublishResponse> first = publishAtOnce(1, LARGE, "identity").get(0);
        eventually().until(() -> budget.usage(REQUESTS).bytes() / 100_000 == 30);
        Future<PublishResponse> second = publishAtOnce(1, LARGE, "identity").get(0);
        eventually().until(() -> budget.usage(REQUESTS).waiting() == 1);

        first.cancel(true);
        second.cancel(true);

        eventually().until(() -> budget.usage(REQUESTS).waiting() == 0);
        assertThat(budget.usage(REQUESTS).bytes()).isGreaterThan(3_000_000);
    }

    @Test
    void aCallThatSendsNoRequestIsEnded() {
        // The client would keep the headers of a unary call until it had the request.
        var eager = PublisherGrpc.getPublishMethod().toBuilder()
                .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
                .build();
        CompletableFuture<Status> status = start(channel.newCall(eager, CallOptions.DEFAULT));

        inTime(status::isDone);

        assertThat(status.join().toString()).contains("UNAVAILABLE", "stopped arriving for 30 seconds");
    }

    @Test
    void theBatchOfAStreamThatIsNotReadGoesToAnotherAtNoCostInAttempts() {
        subscriber.updateSubscription(UpdateSubscriptionRequest.newBuilder()
                .setSubscription(Subscription.newBuilder()
                        .setName(SUBSCRIPTION)
                        .setDeadLetterPolicy(DeadLetterPolicy.newBuilder().setDeadLetterTopic(QUIET)))
                .setUpdateMask(FieldMask.newBuilder().addPaths("dead_letter_policy"))
                .build());
        await(broker.publish(TOPIC, LARGE.getMessagesList()));
        var unread = newChannel().newCall(SubscriberGrpc.getStreamingPullMethod(), CallOptions.DEFAULT);
        CompletableFuture<Status> status = start(unread);
        unread.sendMessage(OPEN_STREAM);
        eventually().until(() -> status().inFlight() == 1);

        inTime(() -> status().inFlight() == 0);
        unread.request(1);

        assertThat(status.join().getCode()).isEqualTo(Status.Code.INTERNAL);
        assertThat(pull(SUBSCRIPTION).get(0).getDeliveryAttempt()).isOne();
    }

    /** Google's clients stop reading while their handlers are busy, and see the reset only when they read again. */
    @Test
    void aStreamThatIsNotReadKeepsTheLeasesOfWhatItWasSent() {
        var noGrace = new ServerTimeouts(Duration.ofMillis(100), Duration.ZERO, Duration.ZERO, Duration.ZERO);
        serve(broker, Access.loopback(), noGrace.withClock(clock));
        publish("with a slow handler");
        var unread = newChannel().newCall(SubscriberGrpc.getStreamingPullMethod(), CallOptions.DEFAULT);
        var unused = start(unread);
        unread.sendMessage(OPEN_STREAM);
        eventually().until(() -> status().inFlight() == 1);
        publisher.publish(request(List.of(zeros(2_000_000))));
        eventually().until(() -> status().inFlight() == 2);

        inTime(() -> status().inFlight() < 2);

        assertThat(eventually().until(() -> pull(SUBSCRIPTION), received -> !received.isEmpty()))
                .extracting(received -> received.getMessage().getData().size())
                .containsExactly(2_000_000);
        assertThat(pull(SUBSCRIPTION)).isEmpty();
    }

    @Test
    void theBatchOfAPullThatIsNotReadGoesToAnother() {
        await(broker.publish(TOPIC, LARGE.getMessagesList()));
        var unread = newChannel().newCall(SubscriberGrpc.getPullMethod(), CallOptions.DEFAULT);
        CompletableFuture<Status> status = start(unread);
        unread.sendMessage(PullRequest.newBuilder()
                .setSubscription(SUBSCRIPTION)
                .setMaxMessages(1)
                .build());
        unread.halfClose();
        assertThat(headersCame).succeedsWithin(Duration.ofSeconds(30));
        assertThat(MemoryBudget.ofProcess().usage(MemoryUse.DELIVERY).bytes()).isGreaterThan(6_000_000);

        inTime(() -> status().inFlight() == 0);
        unread.request(1);

        assertThat(status.join().getCode()).isEqualTo(Status.Code.INTERNAL);
        assertThat(pull(SUBSCRIPTION)).hasSize(1);
    }

    @Test
    void callsBeyondTheLimitAreToldToTryAgainButAQuietClientGetsIn() {
        var method = SubscriberGrpc.getStreamingPullMethod();
        CompletableFuture<?>[] statuses = Stream.of(newChannel(), newChannel())
                .flatMap(busy -> Stream.generate(() -> start(busy.newCall(method, CallOptions.DEFAULT)))
                        .limit(751))
                .toArray(CompletableFuture<?>[]::new);

        assertThat(CompletableFuture.anyOf(statuses).join().toString()).contains("UNAVAILABLE", "too many open calls");
        assertThatTheQuietTopicWorks();
    }

    @Test
    void aSilentStreamIsNoStall() throws Exception {
        var stream = SubscriberGrpc.newBlockingV2Stub(channel).streamingPull();
        stream.write(OPEN_STREAM);

        // Past the stall and several pings.
        for (int round = 0; round < 10; round++) {
            await(broker.publish(TOPIC, List.of(text("in round " + round))));
            assertThat(texts(stream.read().getReceivedMessagesList())).containsExactly("in round " + round);
            publisher.getTopic(GetTopicRequest.newBuilder().setTopic(TOPIC).build());
            clock.advance(Duration.ofSeconds(20));
        }
    }

    private List<ListenableFuture<PublishResponse>> publishAtOnce(
            int calls, PublishRequest request, String compression) {
        var async = PublisherGrpc.newFutureStub(channel).withCompression(compression);
        return Stream.generate(() -> async.publish(request)).limit(calls).toList();
    }

    private void assertThatTheQuietTopicWorks() {
        publisher.publish(PublishRequest.newBuilder()
                .setTopic(QUIET)
                .addMessages(text("quiet"))
                .build());
        List<ReceivedMessage> received = pull(SUBSCRIPTION + "-quiet");
        subscriber.acknowledge(AcknowledgeRequest.newBuilder()
                .setSubscription(SUBSCRIPTION + "-quiet")
                .addAllAckIds(ackIds(received))
                .build());
        assertThat(texts(received)).containsExactly("quiet");
    }

    /** Runs the clock, but not as far as the end of a lease. */
    private void inTime(Callable<Boolean> condition) {
        long end = clock.elapsedMillis() + Duration.ofMinutes(9).toMillis();
        eventually().pollInterval(Duration.ofMillis(50)).until(() -> {
            clock.advance(Duration.ofSeconds(clock.elapsedMillis() < end ? 5 : 0));
            return condition.call();
        });
    }

    /** Starts a call that asks for no response. */
    private <R> CompletableFuture<Status> start(ClientCall<?, R> call) {
        CompletableFuture<Status> closed = new CompletableFuture<>();
        call.start(
                new ClientCall.Listener<R>() {
                    @Override
                    public void onHeaders(Metadata headers) {
                        headersCame.complete(headers);
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        closed.complete(status);
                    }
                },
                new Metadata());
        return closed;
    }
}
