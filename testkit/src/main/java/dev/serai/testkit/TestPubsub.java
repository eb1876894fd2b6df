package dev.serai.testkit;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.serai.broker.BrokerException.await;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.internal.rules.Names;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The broker of one {@link PubsubTest}. Its clock stands still until the test advances it. A name is an id in the
 * component's project, or a full name such as {@code projects/shop/topics/orders}.
 */
public final class TestPubsub {

    private interface Wait {
        void run() throws InterruptedException, TimeoutException;
    }

    private final Broker broker;
    private final BrokerClock clock;
    private final DeliveryScheduler scheduler;
    private final MessageRecorder recorder;
    private final Crashes crashes;
    private final Supplier<String> project;

    TestPubsub(
            Broker broker,
            BrokerClock clock,
            DeliveryScheduler scheduler,
            MessageRecorder recorder,
            Crashes crashes,
            Supplier<String> project) {
        this.broker = broker;
        this.clock = clock;
        this.scheduler = scheduler;
        this.recorder = recorder;
        this.crashes = crashes;
        this.project = project;
    }

    /** Publishes a message for each of these bodies. */
    @CanIgnoreReturnValue
    public TestPubsub publish(String topic, String... bodies) {
        return publish(topic, Stream.of(bodies).map(body -> text(body).build()).toList());
    }

    /** Publishes a message with attributes. */
    @CanIgnoreReturnValue
    public TestPubsub publish(String topic, String body, Map<String, String> attributes) {
        return publish(topic, List.of(text(body).putAllAttributes(attributes).build()));
    }

    /** Publishes any messages. */
    @CanIgnoreReturnValue
    public TestPubsub publish(String topic, List<PubsubMessage> messages) {
        await(broker.publish(Names.topic(project.get(), topic), messages));
        return this;
    }

    /** Publishes a message for each of these bodies, all with one ordering key. */
    @CanIgnoreReturnValue
    public TestPubsub publishInOrder(String topic, String orderingKey, List<String> bodies) {
        return publish(
                topic,
                bodies.stream()
                        .map(body -> text(body).setOrderingKey(orderingKey).build())
                        .toList());
    }

    /**
     * Waits until the routes have done all that they can without time passing, through any chain of topics. What is then
     * still pending is in backoff, has no consumer, or waits to be acked by hand.
     *
     * @throws AssertionError if that takes longer than {@link PubsubTest#timeoutSeconds}
     */
    @CanIgnoreReturnValue
    public TestPubsub awaitIdle() {
        return waitFor(scheduler::awaitIdle);
    }

    /**
     * Lets time pass for the broker. Each retry and each delayed message that falls due on the way comes at its time,
     * and is awaited.
     */
    @CanIgnoreReturnValue
    public TestPubsub advance(Duration duration) {
        checkArgument(!duration.isNegative(), "Time cannot pass backwards, so it cannot advance by %s.", duration);
        return waitFor(() -> scheduler.advance(duration));
    }

    /**
     * Crashes the process and starts it again, as far as the broker and the routes can tell. The broker recovers from what it
     * had stored, as after {@code kill -9}, and delivers again what was in flight. Each exchange that is running fails
     * when its present step ends, with no error handling, and can neither ack nor commit. The routes then go on.
     *
     * <p>It does not wait for the routes, so a step of a route may call it too. The clock, the history for assertions and
     * the state of the application's beans carry over.
     */
    @CanIgnoreReturnValue
    public TestPubsub crash() {
        crashes.crash();
        return this;
    }

    /**
     * Has the process {@linkplain #crash crash} once, when an exchange next finishes the step that has this {@code id()}.
     * Each call plans one more crash. The test fails if it ends before they have all happened.
     */
    @CanIgnoreReturnValue
    public TestPubsub crashAfter(String stepId) {
        crashes.planAfter(stepId);
        return this;
    }

    /** The broker's time, which starts at 2030-01-01T00:00:00Z. */
    public Instant now() {
        return Instant.ofEpochMilli(clock.wallMillis());
    }

    /** Waits until the routes are idle, and starts assertions on a subscription. */
    public SubscriptionAssert assertThatSubscription(String subscription) {
        awaitIdle();
        return new SubscriptionAssert(
                new SubscriptionInspector(broker, recorder, Names.subscription(project.get(), subscription)));
    }

    /** Waits until the routes are idle, and starts assertions on a topic. */
    public TopicAssert assertThatTopic(String topic) {
        awaitIdle();
        // A misspelt name must not pass for a topic that has received nothing.
        String name = await(broker.getTopic(Names.topic(project.get(), topic))).getName();
        return new TopicAssert(broker, recorder, name);
    }

    /** The broker itself, for all else: seeking, redriving, creating resources. Do not close it. */
    public Broker broker() {
        return broker;
    }

    private TestPubsub waitFor(Wait wait) {
        try {
            wait.run();
            return this;
        } catch (TimeoutException e) {
            throw new AssertionError(e.getMessage() + SubscriptionInspector.explainBacklogs(broker), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError("Interrupted while waiting for the routes.", e);
        }
    }

    private static PubsubMessage.Builder text(String body) {
        return PubsubMessage.newBuilder().setData(ByteString.copyFromUtf8(body));
    }
}
