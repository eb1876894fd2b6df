package dev.serai.remote;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.remote.TestSupport.BILLING;
import static dev.serai.remote.TestSupport.MAX_WAIT;
import static dev.serai.remote.TestSupport.TOPIC;
import static dev.serai.remote.TestSupport.billing;
import static dev.serai.remote.TestSupport.eventually;
import static dev.serai.remote.TestSupport.failureOf;
import static dev.serai.remote.TestSupport.keyed;
import static dev.serai.remote.TestSupport.next;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.broker.Capability;
import dev.serai.broker.Delivery;
import dev.serai.broker.ManualClock;
import dev.serai.broker.PublishAttributes;
import dev.serai.broker.StateStore;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.server.api.Access;
import dev.serai.server.api.ServerTimeouts;
import dev.serai.server.grpc.GrpcServer;
import io.grpc.InsecureServerCredentials;
import io.grpc.Status;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** What is particular to a client of another Serai: outages, its token, and the state that stays behind. */
@Isolated("A server restarts on its old port, which another test must not take meanwhile")
class SecondSeraiTest {

    private static final String TOKEN = "let-me-in-please";
    private static final String DEAD = "projects/shop/topics/dead";

    private final ManualClock clock = new ManualClock(Instant.EPOCH);
    private final List<Broker> clients = new ArrayList<>();

    @TempDir
    Path folder;

    private BrokerOptions options;
    private Broker served;
    private GrpcServer server;
    private int port;

    @BeforeEach
    void serveOrders() {
        options = BrokerOptions.DEFAULTS
                .withClock(clock)
                .withDataDirectory(folder.resolve("client"))
                .withToken(TOKEN + "\n");
        startServer();
        List.of(TOPIC, DEAD)
                .forEach(name -> await(
                        served.createTopic(Topic.newBuilder().setName(name).build())));
        await(served.createSubscription(billing()
                .setEnableMessageOrdering(true)
                .setDeadLetterPolicy(DeadLetterPolicy.newBuilder().setDeadLetterTopic(DEAD))
                .build()));
    }

    @AfterEach
    void stopAll() {
        clients.forEach(Broker::close);
        stopServer();
    }

    @Test
    void aCallWaitsForAServerThatIsNotUpYet() {
        stopServer();
        Broker broker = connect("");
        CompletableFuture<Topic> topic = broker.getTopic(TOPIC);
        eventually().until(() -> broker.health().detail().contains("127.0.0.1:" + port + " cannot be reached"));
        assertThat(broker.health().state()).isEqualTo(BrokerHealth.State.DOWN);

        startServer();

        assertThat(topic).succeedsWithin(MAX_WAIT);
        assertThat(broker.health().state()).isEqualTo(BrokerHealth.State.UP);
    }

    @Test
    void aQuestionAboutTheServerWaitsForItToo() {
        stopServer();
        Broker broker = connect("");
        CompletableFuture<Boolean> delays =
                CompletableFuture.supplyAsync(() -> broker.supports(Capability.DELAYED_DELIVERY));
        eventually().until(() -> broker.health().detail().contains("cannot be reached"));
        assertThat(broker.supports(Capability.SERVING))
                .as("one that needs no server")
                .isFalse();

        startServer();

        assertThat(delays).succeedsWithin(MAX_WAIT).isEqualTo(true);
    }

    @Test
    void aServerThatWouldPassOverADelayIsNotSentOne() throws IOException {
        PubsubMessage delayed = keyed("A1").toBuilder()
                .putAttributes(PublishAttributes.DELIVER_AT, "1970-01-02T00:00:00Z")
                .build();
        Broker broker = connect("");
        await(broker.publish(TOPIC, List.of(delayed)));
        stopServer();
        eventually().until(() -> broker.health().state() == BrokerHealth.State.DOWN);

        try (ScriptedServer emulator = new ScriptedServer(InsecureServerCredentials.create(), port)) {
            eventually().until(() -> !broker.supports(Capability.DELAYED_DELIVERY));

            assertThat(failureOf(broker.publish(TOPIC, List.of(delayed))))
                    .hasMessageContaining(PublishAttributes.DELIVER_AT);
            assertThat(emulator.publishes).isEmpty();
        }
    }

    @Test
    void aConsumerNeedsNoRightToTheAdminApi() throws IOException {
        stopServer();
        try (ScriptedServer gateway = new ScriptedServer(InsecureServerCredentials.create(), port)) {
            gateway.refusalOfOtherMethods = Status.PERMISSION_DENIED;
            Broker broker = connect("");

            subscribe(broker);

            eventually().until(() -> !gateway.streams.isEmpty());
            assertThat(broker.supports(Capability.OUTAGE_PAUSE)).isFalse();
        }
    }

    @Test
    void aCallGivesUpAtTheTimeoutAndNamesTheServer() {
        stopServer();

        assertThat(failureOf(connect("?timeout=200ms").publish(TOPIC, List.of(keyed("A1")))))
                .hasMessageStartingWith("The broker at grpc://127.0.0.1:" + port + " is not available");
    }

    @Test
    void closingDoesNotWaitForAServerThatIsDown() {
        stopServer();
        Broker broker = connect("?timeout=600s");
        CompletableFuture<List<String>> waiting = broker.publish(TOPIC, List.of(keyed("A1")));

        broker.close();

        assertThat(failureOf(waiting)).hasMessage("The broker is closed.");
    }

    @Test
    void publishersAndConsumersCarryOnInOrderAcrossARestart() throws InterruptedException {
        Broker broker = connect("");
        publish("A1", "A2", "A3");
        Subscriber subscriber = subscribe(broker);
        next(subscriber, "A1").ack();
        Delivery running = next(subscriber, "A2");
        assertThat(backlog(broker)).isEqualTo(2);

        stopServer();
        eventually().until(() -> broker.health().state() == BrokerHealth.State.DOWN);
        CompletableFuture<List<String>> meanwhile = broker.publish(TOPIC, List.of(keyed("A4"), keyed("B1")));
        startServer();

        assertThat(meanwhile).succeedsWithin(MAX_WAIT);
        // The server has sent A2 again by now, but it is still running here.
        next(subscriber, "B1").ack();
        assertThat(running.ack()).isTrue();
        next(subscriber, "A3").ack();
        next(subscriber, "A4").ack();
        assertThat(backlog(broker)).isZero();
    }

    @Test
    void aSubscriberHearsThatSomeoneElseDeletedItsSubscription() throws InterruptedException {
        Subscriber subscriber = subscribe(connect(""));
        publish("A1");
        Delivery running = next(subscriber, "A1");

        await(served.deleteSubscription(BILLING));

        assertThatThrownBy(() -> subscriber.receive(1, MAX_WAIT)).hasMessageContaining("deleted");
        assertThat(running.ack()).isFalse();
    }

    @Test
    void closingSendsItsAcksAndHandsBackWhatWasPrefetched() throws InterruptedException {
        Broker broker = connect("");
        publish("A1", "B1");
        next(subscribe(broker), "A1").ack();

        broker.close();

        assertThat(await(served.subscriptionStatus(BILLING)).backlogMessages()).isEqualTo(1);
        assertThat(next(subscribe(served), "B1").attempt()).isEqualTo(1);
    }

    @Test
    void whatAClosedSubscriberPrefetchedSoonGoesToAnotherProcess() throws InterruptedException {
        Broker broker = connect("");
        publish("A1");
        Subscriber subscriber = subscribe(broker);
        assertThat(subscriber.whenReady()).succeedsWithin(MAX_WAIT);

        subscriber.close();
        for (int seconds = 0; seconds < 10; seconds += 2) {
            // The first waits for the stream to end, and the second for the renewal that follows.
            assertThat(backlog(broker) + backlog(broker)).isEqualTo(2);
            assertThat(await(served.subscriptionStatus(BILLING)).inFlight()).isEqualTo(1);
            clock.advance(Duration.ofSeconds(2));
        }

        next(subscribe(served), "A1");
    }

    @Test
    void aWrongTokenIsRefusedAtOnceAndNotShown() {
        options = options.withToken("not-the-right-one");

        BrokerException refusal = failureOf(connect("").getTopic(TOPIC));

        assertThat(refusal.code()).isEqualTo(Code.UNAUTHENTICATED);
        assertThat(refusal.getMessage() + options).contains("wants its token").doesNotContain("not-the-right-one");
    }

    @Test
    void withoutDeclaringADeadLetterThatNoneWouldReceiveIsLeftToTheServer() throws InterruptedException {
        options = options.withDeclare(false);
        Subscriber subscriber = subscribe(connect(""));
        publish("A1");

        next(subscriber, "A1").deadLetter("no");

        assertThat(next(subscriber, "A1").attempt()).isEqualTo(2);
        assertThat(await(served.listSubscriptions("shop"))).hasSize(1);
    }

    @Test
    void keepsNothingOnDiskUntilThereIsStateAndThenKeepsItAcrossARestart() throws InterruptedException {
        Broker first = connect("");
        publish("A1");
        Delivery delivery = next(subscribe(first), "A1");
        assertThat(options.dataDirectory()).doesNotExist();
        assertThat(await(delivery.claim("order-7", ofDays(1)))).isTrue();
        delivery.ack();
        first.close();

        Broker second = connect("");
        publish("A2");

        assertThat(await(next(subscribe(second), "A2").claim("order-7", ofDays(1))))
                .isFalse();
        assertThat(backlog(second)).isZero();
        // Release 0.1.0 stores the same names: the SHA-256 of the subscription and the key, and the expiry in hex.
        String digest = "41d3336516b50051fbe91e6e43be6729ebff4f7a164040ffd89f592b25a8e663";
        assertThat(await(second.state().list("processed/", "", 9)))
                .extracting(StateStore.Entry::key)
                .containsExactly(
                        "processed/expiries/0000000005265c00/" + digest,
                        "processed/keys/" + digest + "/0000000005265c00");
    }

    @Test
    void aDeliveryCanClaimOnlyOneKey() throws InterruptedException {
        publish("A1");
        Delivery delivery = next(subscribe(connect("")), "A1");
        assertThat(await(delivery.claim("order-7", ofDays(1)))).isTrue();

        assertThat(failureOf(delivery.claim("order-8", ofDays(1))).code()).isEqualTo(Code.FAILED_PRECONDITION);
    }

    @Test
    void expiredKeysLeaveTheDisk() throws InterruptedException {
        Broker broker = connect("");
        Subscriber subscriber = subscribe(broker);
        for (String text : List.of("A1", "A2")) {
            assertThat(backlog(broker)).isZero();
            clock.advance(ofMinutes(2));
            publish(text);
            Delivery delivery = next(subscriber, text);
            await(delivery.claim(text, ofMinutes(1)));
            delivery.ack();
        }

        eventually().until(() -> await(broker.state().list("processed/", "", 9)).size() == 2);
    }

    @Test
    void whatIsRunningKeepsItsLeaseWhenAPauseEndsTheStream() throws InterruptedException {
        server.close();
        ServerTimeouts shortTimeouts =
                new ServerTimeouts(Duration.ZERO, Duration.ZERO, Duration.ofSeconds(3), Duration.ZERO);
        server = GrpcServer.start(served, Access.of("127.0.0.1", TOKEN, false, List.of()), port, shortTimeouts);
        Broker broker = connect("");
        publish("A1");
        Subscriber subscriber = subscribe(broker);
        next(subscriber, "A1");
        assertThat(backlog(broker)).isEqualTo(1);

        subscriber.pause();
        // The first waits for the stream to end, and the second for the renewal that follows.
        assertThat(backlog(broker) + backlog(broker)).isEqualTo(2);
        clock.advance(Duration.ofSeconds(4));

        assertThat(await(served.subscriptionStatus(BILLING)).inFlight()).isEqualTo(1);
    }

    @Test
    void anExactlyOnceMessageIsConfirmedStartedAndAcked() throws InterruptedException {
        await(served.deleteSubscription(BILLING));
        await(served.createSubscription(
                billing().setEnableExactlyOnceDelivery(true).build()));
        Broker broker = connect("");
        publish("A1");

        next(subscribe(broker), "A1").ack();

        assertThat(backlog(broker)).isZero();
    }

    private void startServer() {
        served = Brokers.open("file:" + folder.resolve("server"), clock);
        server =
                GrpcServer.start(served, Access.of("127.0.0.1", TOKEN, false, List.of()), port, ServerTimeouts.DEFAULT);
        port = server.port();
    }

    private void stopServer() {
        server.close();
        served.close();
    }

    private Broker connect(String query) {
        Broker client = Brokers.open("grpc://127.0.0.1:" + port + query, options);
        clients.add(client);
        return client;
    }

    private void publish(String... texts) {
        await(served.publish(TOPIC, Stream.of(texts).map(TestSupport::keyed).toList()));
    }

    private static Subscriber subscribe(Broker broker) {
        return await(broker.subscribe(BILLING, SubscriberOptions.DEFAULTS));
    }

    /** The backlog, once the server has this client's acks. */
    private long backlog(Broker client) {
        await(client.getSubscription(BILLING));
        return await(served.subscriptionStatus(BILLING)).backlogMessages();
    }
}
