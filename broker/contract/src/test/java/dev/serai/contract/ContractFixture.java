package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.protobuf.ByteString;
import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.RetryPolicy;
import com.google.pubsub.v1.SeekRequest;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Capability;
import dev.serai.broker.Delivery;
import dev.serai.broker.ManualClock;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.admin.PeekedMessage;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.broker.internal.rules.Names;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A backend on a manual clock, with the topic {@code orders}, and ways to drive it that do not depend on its speed. */
abstract class ContractFixture {

    static final Instant START = Instant.parse("2026-03-04T05:06:07.890Z");
    static final Duration TIMEOUT = ofSeconds(30);

    /** Less than half of a lease, so that whoever renews one gets the chance. */
    private static final Duration STEP = ofSeconds(2);

    final ManualClock clock = new ManualClock(START);
    Broker broker;

    private final Set<String> subscribed = new HashSet<>();
    private BrokerOptions openedWith;
    private Backend backend;

    abstract Backend open(BrokerOptions options);

    @BeforeEach
    final void start(@TempDir Path data) {
        openedWith = BrokerOptions.DEFAULTS.withClock(clock).withDataDirectory(data);
        backend = open(openedWith);
        broker = backend.broker();
        createTopic("orders");
    }

    @AfterEach
    final void stop() {
        backend.close();
    }

    /** Closes the backend, and opens it again. */
    final void restart() {
        backend.close();
        backend = open(openedWith);
        broker = backend.broker();
    }

    final boolean can(Capability capability) {
        return broker.supports(capability);
    }

    /** Waits until the backend has acted on every call so far, and on the time. */
    final void settle() {
        subscribed.forEach(name ->
                broker.getSubscription(name).exceptionally(deleted -> null).join());
    }

    final void advance(Duration duration) {
        for (Duration left = duration; left.toMillis() > 0; left = left.minus(STEP)) {
            settle();
            clock.advance(Collections.min(List.of(left, STEP)));
        }
        settle();
    }

    static String topic(String id) {
        return Names.topic("shop", id);
    }

    static String subscription(String id) {
        return Names.subscription("shop", id);
    }

    static Topic.Builder topicNamed(String id) {
        return Topic.newBuilder().setName(topic(id));
    }

    final void createTopic(String id) {
        await(broker.createTopic(topicNamed(id).build()));
    }

    /** The settings of a subscription to {@code orders}. */
    static Subscription.Builder named(String id) {
        return Subscription.newBuilder().setName(subscription(id)).setTopic(topic("orders"));
    }

    final void create(Subscription.Builder settings) {
        await(broker.createSubscription(settings.build()));
    }

    /** Creates a subscription, and subscribes to it. */
    final Subscriber consume(Subscription.Builder settings) {
        create(settings);
        return subscribe(Names.id(settings.getName()));
    }

    /** Creates the topic {@code dead}, and returns a policy that uses it. */
    final DeadLetterPolicy deadLetters() {
        createTopic("dead");
        return DeadLetterPolicy.newBuilder().setDeadLetterTopic(topic("dead")).build();
    }

    final Subscriber triage() {
        return consume(named("triage").setTopic(topic("dead")));
    }

    static RetryPolicy backoff(int minimumSeconds, int maximumSeconds) {
        return RetryPolicy.newBuilder()
                .setMinimumBackoff(Durations.fromSeconds(minimumSeconds))
                .setMaximumBackoff(Durations.fromSeconds(maximumSeconds))
                .build();
    }

    static PubsubMessage.Builder message(String text) {
        return PubsubMessage.newBuilder().setData(ByteString.copyFromUtf8(text));
    }

    static List<PubsubMessage> messages(String... texts) {
        return Stream.of(texts).map(text -> message(text).build()).toList();
    }

    final List<String> publish(String... texts) {
        return publish(messages(texts));
    }

    final List<String> publish(PubsubMessage.Builder message) {
        return publish(List.of(message.build()));
    }

    final List<String> publish(List<PubsubMessage> messages) {
        settle();
        return await(broker.publish(topic("orders"), messages));
    }

    /** Publishes each text with its first letter as its ordering key. */
    final void publishKeyed(String... texts) {
        publish(Stream.of(texts)
                .map(text -> message(text).setOrderingKey(text.substring(0, 1)).build())
                .toList());
    }

    final Subscriber subscribe(String id) {
        return subscribe(id, SubscriberOptions.DEFAULTS);
    }

    final Subscriber subscribe(String id, SubscriberOptions options) {
        subscribed.add(subscription(id));
        return await(broker.subscribe(subscription(id), options));
    }

    /** Waits for this many deliveries. */
    static List<Delivery> take(Subscriber subscriber, int count) {
        List<Delivery> taken = new ArrayList<>();
        while (taken.size() < count) {
            List<Delivery> more = receive(subscriber, count - taken.size(), TIMEOUT);
            assertThat(more).as("delivery %d of %d", taken.size() + 1, count).isNotEmpty();
            taken.addAll(more);
        }
        return taken;
    }

    /** Waits for these messages, in any order, and checks that the subscriber can have no more. */
    final List<Delivery> expect(Subscriber subscriber, String... expected) {
        List<Delivery> taken = take(subscriber, expected.length);
        settle();
        taken.addAll(receive(subscriber, 1, Duration.ZERO));
        assertThat(texts(taken)).containsExactlyInAnyOrder(expected);
        taken.sort(Comparator.comparing(delivery -> List.of(expected).indexOf(text(delivery))));
        return taken;
    }

    final Delivery only(Subscriber subscriber, String expected) {
        return expect(subscriber, expected).get(0);
    }

    static List<Delivery> receive(Subscriber subscriber, int max, Duration wait) {
        try {
            return subscriber.receive(max, wait);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static String text(Delivery delivery) {
        return delivery.message().getData().toStringUtf8();
    }

    static List<String> texts(List<Delivery> deliveries) {
        return deliveries.stream().map(ContractFixture::text).toList();
    }

    final SubscriptionStatus status(String id) {
        settle();
        return backend.status().apply(subscription(id));
    }

    final void seek(String id, SeekRequest.Builder request) {
        await(broker.seek(request.setSubscription(subscription(id)).build()));
    }

    final List<PubsubMessage> peek(String id) {
        return await(broker.admin().peek(subscription(id), 100)).stream()
                .map(PeekedMessage::message)
                .toList();
    }

    final List<String> backlog(String id) {
        return peek(id).stream()
                .map(message -> message.getData().toStringUtf8())
                .toList();
    }

    /** Asserts the status code of a failure, and returns its message. */
    static String refusal(Code code, CompletableFuture<?> answer) {
        assertThat(answer).failsWithin(TIMEOUT);
        BrokerException failure = catchThrowableOfType(BrokerException.class, () -> await(answer));
        assertThat(failure.code()).isEqualTo(code);
        return failure.getMessage();
    }
}
