package dev.serai.remote;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.remote.TestSupport.BILLING;
import static dev.serai.remote.TestSupport.TOPIC;
import static dev.serai.remote.TestSupport.billing;
import static dev.serai.remote.TestSupport.eventually;
import static dev.serai.remote.TestSupport.failureOf;
import static dev.serai.remote.TestSupport.keyed;
import static dev.serai.remote.TestSupport.next;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.util.Durations;
import com.google.protobuf.util.FieldMaskUtil;
import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.ExpirationPolicy;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.StreamingPullResponse;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.broker.Delivery;
import dev.serai.broker.ManualClock;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.topology.Topology;
import io.grpc.InsecureServerCredentials;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * What {@code google:} sends, and how it handles responses that Google's documentation allows and Serai never
 * gives.
 */
class GoogleTest {

    private final ManualClock clock = new ManualClock(Instant.EPOCH);
    private ScriptedServer server;
    private Broker broker;
    private StreamObserver<StreamingPullResponse> stream;

    @BeforeEach
    void open() throws IOException {
        server = new ScriptedServer(InsecureServerCredentials.create());
        broker = server.openAsGoogle(BrokerOptions.DEFAULTS.withClock(clock));
    }

    @AfterEach
    void close() {
        server.close();
        broker.close();
    }

    @Test
    void neitherGoogleNorAnEmulatorHasTheAdminApi() {
        assertNoAdmin(broker);
        assertThat(server.methods).isEmpty();

        try (Broker emulator = Brokers.open("grpc://127.0.0.1:" + server.port())) {
            assertNoAdmin(emulator);
        }
    }

    private static void assertNoAdmin(Broker other) {
        assertThatThrownBy(() -> await(other.admin().pause("projects/shop/subscriptions/billing")))
                .hasMessageContaining("pause")
                .hasFieldOrPropertyWithValue("code", Code.UNIMPLEMENTED);
        assertThatThrownBy(() -> await(other.admin().overview("shop")))
                .hasMessageContaining("has no Admin API")
                .hasFieldOrPropertyWithValue("code", Code.UNIMPLEMENTED);
    }

    @Test
    void onlyReadsATopologyAndGoesOnIfThatIsDenied() {
        expecting(billing().setFilter("attributes:a"), "topic,filter")
                .withTopic(TOPIC)
                .applyTo(broker);

        assertThat(server.methods).containsExactly("GetTopic", "GetSubscription");
        assertThat(server.authorizations).containsExactly("Bearer dummy");
        assertThat(await(broker.keepsMessages(TOPIC))).isTrue();
    }

    @Test
    void acceptsASubscriptionThatAgreesInWhatIsGiven() {
        server.settings =
                billing().setAckDeadlineSeconds(30).setFilter("attributes:a").build();
        Subscription.Builder given =
                billing().setAckDeadlineSeconds(30).setMessageRetentionDuration(Durations.fromDays(7));

        expecting(given, "topic,ack_deadline_seconds,message_retention_duration,labels")
                .applyTo(broker);

        assertThat(server.methods).containsExactly("GetSubscription");
    }

    @Test
    void refusesASubscriptionThatDiffersOrIsMissing() {
        server.settings = billing().build();
        DeadLetterPolicy policy = DeadLetterPolicy.newBuilder()
                .setDeadLetterTopic(TOPIC + "-dead")
                .build();

        assertThatThrownBy(() -> expecting(billing().setEnableMessageOrdering(true), "enable_message_ordering")
                        .applyTo(broker))
                .hasMessageContaining(
                        "'billing' has enableMessageOrdering false, but the URI expects enableMessageOrdering true");
        assertThatThrownBy(() -> expecting(billing().setDeadLetterPolicy(policy), "topic")
                        .applyTo(broker))
                .hasMessageContaining("has no deadLetterPolicy");
        assertThatThrownBy(() ->
                        expecting(billing().setName(BILLING + "s"), "topic").applyTo(broker))
                .hasMessageContainingAll(BILLING + "s does not exist", "with topic '" + TOPIC, "declare");
        assertThat(server.methods).containsOnly("GetSubscription");
    }

    @Test
    void aSubscriptionThatItCreatesNeverExpires() {
        assertThat(await(broker.createSubscription(billing().build())))
                .isEqualTo(billing().build());

        assertThat(server.created)
                .containsExactly(billing()
                        .setExpirationPolicy(ExpirationPolicy.getDefaultInstance())
                        .build());
    }

    @Test
    void aPublishGoesAtOnceAndThoseBehindItGoTogether() throws InterruptedException {
        CompletableFuture<List<String>> first = publish("A1");
        ScriptedServer.Publish alone = server.publishes.take();
        CompletableFuture<List<String>> second = publish("A2", "B1", "A3");
        CompletableFuture<List<String>> third = publish("A4");

        assertThat(acceptNext()).containsExactly("B1");
        alone.accept();
        assertThat(acceptNext()).containsExactly("A2", "A3", "A4");
        assertThat(List.of(await(first), await(second), await(third)))
                .containsExactly(List.of("A1"), List.of("A2", "B1", "A3"), List.of("A4"));
    }

    @Test
    void aPublishIsRetriedAndOneThatFailsIsNotOvertaken() throws InterruptedException {
        CompletableFuture<List<String>> first = publish("A1");
        CompletableFuture<List<String>> second = publish("A2");

        server.publishes.take().answer().onError(Status.UNAVAILABLE.asException());
        ScriptedServer.Publish retry = server.publishes.take();
        retry.answer().onError(Status.PERMISSION_DENIED.asException());

        assertThat(retry.texts()).containsExactly("A1");
        assertThat(List.of(failureOf(first).code(), failureOf(second).code())).containsOnly(Code.PERMISSION_DENIED);
        assertThat(server.publishes).isEmpty();
    }

    @Test
    void aPublisherWaitsWhileTooMuchIsUnconfirmed() throws InterruptedException {
        List<PubsubMessage> large = List.of(PubsubMessage.newBuilder()
                .setData(ByteString.copyFrom(new byte[9_000_000]))
                .build());
        AtomicInteger admitted = new AtomicInteger();
        Thread publisher = new Thread(() -> {
            for (int i = 0; i < 4; i++) {
                var unused = broker.publish(TOPIC, large);
                admitted.incrementAndGet();
            }
        });
        publisher.start();
        eventually().until(() -> admitted.get() == 3 && publisher.getState() == Thread.State.TIMED_WAITING);

        server.publishes.take().answer().onError(Status.NOT_FOUND.asException());

        eventually().until(() -> admitted.get() == 4);
    }

    @Test
    void whatWasOnItsWayAtANackDoesNotOvertakeTheReplay() throws InterruptedException {
        Subscriber subscriber = subscribe();
        send("first", "A1", "A2");
        next(subscriber, "A1").nack("no");

        send("first", "A3", "B1");
        next(subscriber, "B1");
        send("again", "A1", "A2", "A3");

        for (String text : List.of("A1", "A2", "A3")) {
            next(subscriber, text).ack();
        }
        eventually().until(() -> List.copyOf(server.acked).equals(List.of("again A1", "again A2", "again A3")));
        // The acks and the nacks of one batch are two calls, which may arrive in either order.
        eventually().untilAsserted(() -> assertThat(server.nacked).containsExactly("first A1", "first A2", "first A3"));
    }

    @Test
    void aKeyGoesOnIfItsReplayWentElsewhere() throws InterruptedException {
        Subscriber subscriber = subscribe();
        send("first", "A1");
        next(subscriber, "A1").nack("no");
        send("first", "A2", "B1");
        next(subscriber, "B1");

        clock.advance(ofSeconds(10));
        eventually().until(() -> server.nacked.contains("first A2"));
        send("again", "A2");

        next(subscriber, "A2");
    }

    @Test
    void aReplayFromFurtherBackLeavesTheKeyOnItsLastMessage() throws InterruptedException {
        Subscriber subscriber = subscribe();
        send("first", "A1", "A2", "A3");
        next(subscriber, "A1").ack();
        Delivery running = next(subscriber, "A2");

        send("again", "A1", "A2", "B1");
        next(subscriber, "B1");
        running.ack();
        next(subscriber, "A1").ack();
        next(subscriber, "A2").ack();

        assertThat(subscriber.receive(1, Duration.ZERO)).isEmpty();
    }

    @Test
    void doesNotStartAMessageWhoseLeaseHasRunOut() throws InterruptedException {
        Subscriber subscriber = subscribe();
        send("first", "A1", "A2");
        Delivery running = next(subscriber, "A1");

        clock.advance(ofSeconds(61));
        failureOf(broker.getSubscription(BILLING));
        running.ack();

        assertThat(subscriber.receive(1, Duration.ZERO)).isEmpty();
    }

    @Test
    void opensAStreamAgainUnlessItIsDenied() throws InterruptedException {
        Subscriber subscriber = subscribe();

        stream.onError(Status.UNAVAILABLE.asException());
        server.streams
                .take()
                .onError(Status.PERMISSION_DENIED.withDescription("Not yours.").asException());

        assertThatThrownBy(() -> subscriber.receive(1, TestSupport.MAX_WAIT)).hasMessage("Not yours.");
    }

    private static Topology expecting(Subscription.Builder settings, String given) {
        return Topology.empty().withSubscription(settings.build(), FieldMaskUtil.fromString(given), "the URI");
    }

    private CompletableFuture<List<String>> publish(String... texts) {
        return broker.publish(TOPIC, Stream.of(texts).map(TestSupport::keyed).toList());
    }

    private List<String> acceptNext() throws InterruptedException {
        ScriptedServer.Publish publish = server.publishes.take();
        publish.accept();
        return publish.texts();
    }

    /** With credentials that may not read the subscription, so only the stream tells that it is ordered. */
    private Subscriber subscribe() throws InterruptedException {
        Subscriber subscriber = await(broker.subscribe(BILLING, SubscriberOptions.DEFAULTS));
        stream = server.streams.take();
        return subscriber;
    }

    private void send(String round, String... texts) {
        StreamingPullResponse.Builder response = StreamingPullResponse.newBuilder();
        response.getSubscriptionPropertiesBuilder().setMessageOrderingEnabled(true);
        for (String text : texts) {
            response.addReceivedMessagesBuilder()
                    .setAckId(round + " " + text)
                    .setMessage(keyed(text).toBuilder().setMessageId(text));
        }
        stream.onNext(response.build());
    }
}
