package dev.serai.server;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PublishRequest;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.PullRequest;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.ManualClock;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.internal.rules.Names;
import dev.serai.server.api.Access;
import dev.serai.server.api.ServerTimeouts;
import dev.serai.server.grpc.GrpcServer;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.assertj.core.api.AbstractStringAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A server on loopback with one topic, and a plain channel to it, which has gRPC's default limits. */
abstract class ServerFixture {

    static final String PROJECT = "projects/shop";
    static final String TOPIC = PROJECT + "/topics/orders";
    static final String SUBSCRIPTION = PROJECT + "/subscriptions/billing";

    final ManualClock clock = new ManualClock(Instant.parse("2026-01-01T00:00:00Z"));

    final MemoryBudget budget = new MemoryBudget(64 << 20);
    Broker broker;
    GrpcServer server;
    ManagedChannel channel;
    PublisherGrpc.PublisherBlockingStub publisher;
    SubscriberGrpc.SubscriberBlockingStub subscriber;

    private final List<ManagedChannel> channels = new ArrayList<>();

    @BeforeEach
    void start() {
        open("memory:", 0);
        publisher.createTopic(Topic.newBuilder().setName(TOPIC).build());
    }

    @AfterEach
    void stop() {
        channels.forEach(ManagedChannel::shutdownNow);
        server.close();
        broker.close();
        eventually().pollDelay(Duration.ZERO).untilAsserted(() -> assertThat(MemoryUse.values())
                .allMatch(use -> budget.usage(use).bytes() == 0));
    }

    /** Starts afresh on a data directory, which {@link #restart} then keeps. */
    void moveTo(Path data) {
        stop();
        open("file:" + data, 0);
        publisher.createTopic(Topic.newBuilder().setName(TOPIC).build());
    }

    void restart(Path data) {
        server.close();
        broker.close();
        open("file:" + data, server.port());
    }

    /** Replaces the server, and keeps the broker. */
    void serve(Broker served, Access access, ServerTimeouts timeouts) {
        server.close();
        listen(served, access, timeouts, 0);
    }

    ManagedChannel newChannel() {
        ManagedChannel opened = ManagedChannelBuilder.forAddress("127.0.0.1", server.port())
                .usePlaintext()
                .build();
        channels.add(opened);
        return opened;
    }

    Subscription subscribe(UnaryOperator<Subscription.Builder> settings) {
        return subscriber.createSubscription(
                settings.apply(Subscription.newBuilder().setName(SUBSCRIPTION).setTopic(TOPIC))
                        .build());
    }

    void subscribe() {
        subscribe(UnaryOperator.identity());
    }

    void publish(String... texts) {
        publisher.publish(request(Arrays.stream(texts).map(ServerFixture::text).toList()));
    }

    List<ReceivedMessage> pull(String subscription) {
        return subscriber
                .pull(PullRequest.newBuilder()
                        .setSubscription(subscription)
                        .setMaxMessages(5_000)
                        .build())
                .getReceivedMessagesList();
    }

    SubscriptionStatus status() {
        return await(broker.subscriptionStatus(SUBSCRIPTION));
    }

    static PublishRequest request(List<PubsubMessage> messages) {
        return PublishRequest.newBuilder()
                .setTopic(TOPIC)
                .addAllMessages(messages)
                .build();
    }

    static PubsubMessage text(String text) {
        return PubsubMessage.newBuilder().setData(ByteString.copyFromUtf8(text)).build();
    }

    static PubsubMessage zeros(int bytes) {
        return PubsubMessage.newBuilder()
                .setData(ByteString.copyFrom(new byte[bytes]))
                .build();
    }

    static List<String> texts(List<ReceivedMessage> received) {
        return received.stream()
                .map(one -> one.getMessage().getData().toStringUtf8())
                .toList();
    }

    static List<String> ackIds(List<ReceivedMessage> received) {
        return received.stream().map(ReceivedMessage::getAckId).toList();
    }

    /** Asserts the status of a failing call, and goes on with its message. */
    static AbstractStringAssert<?> assertRefused(Status.Code code, ThrowingCallable call) {
        Status status = catchThrowableOfType(StatusRuntimeException.class, call).getStatus();
        assertThat(status.getCode()).as(status.toString()).isEqualTo(code);
        return assertThat(status.getDescription());
    }

    static ConditionFactory eventually() {
        return Awaitility.await().atMost(Duration.ofSeconds(60)).pollInterval(Duration.ofMillis(10));
    }

    private void open(String uri, int port) {
        broker = Brokers.open(uri, clock);
        listen(broker, Access.loopback(), ServerTimeouts.DEFAULT, port);
    }

    private void listen(Broker served, Access access, ServerTimeouts timeouts, int port) {
        server = GrpcServer.start(served, Names.DEFAULT_PROJECT, access, port, timeouts, budget);
        channel = newChannel();
        publisher = PublisherGrpc.newBlockingStub(channel);
        subscriber = SubscriberGrpc.newBlockingStub(channel);
    }
}
