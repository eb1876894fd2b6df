package dev.serai.camel.testing;

import static dev.serai.broker.BrokerException.await;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.base.Throwables;
import com.google.common.collect.Comparators;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.Capability;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.Delivery;
import dev.serai.broker.ManualClock;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.topology.Topology;
import dev.serai.camel.PubsubComponent;
import dev.serai.camel.PubsubConstants;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.seda.SedaComponent;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/**
 * A Camel context on a broker whose clock the test moves. The broker is {@code memory:}, unless the test is a
 * {@link BackendTest}. Tests run in parallel, so each must keep to its own context and broker.
 */
public abstract class RouteTestSupport {

    public static final String BILLING = "pubsub:billing?topic=orders";
    public static final Instant START = Instant.parse("2026-03-04T05:06:07Z");
    public static final int TIMEOUT_SECONDS = 30;

    /** Held here, or its level would be collected with it. */
    private static final Logger CAMEL_LOG = Logger.getLogger("org.apache.camel");

    static {
        // Each start and stop would log a dozen lines.
        CAMEL_LOG.setLevel(Level.WARNING);
    }

    public final ManualClock clock = new ManualClock(START);
    public final BlockingQueue<Exchange> seen = new LinkedBlockingQueue<>();
    /** Puts a copy of each exchange in {@link #seen}. */
    public final Processor record = exchange -> seen.add(exchange.copy());

    public final CountDownLatch release = new CountDownLatch(1);
    /** Blocks each exchange until the test counts {@link #release} down. */
    public final Processor blockUntilReleased = exchange -> release.await();

    public Broker broker;
    /** The broker that holds the messages, and so has their figures, if that is not {@link #broker} itself. */
    Broker statusSource;

    public CamelContext camel;
    private ProducerTemplate template;

    /** Opens the empty broker of a test that is no {@link BackendTest}. */
    protected Broker openBroker() {
        return Brokers.open("memory:", clock);
    }

    @BeforeEach
    final void open() {
        if (broker == null) {
            broker = openBroker();
        }
        newContext();
    }

    @AfterEach
    final void close() {
        release.countDown();
        giveUpOnShutdownAtOnce();
        camel.stop();
        broker.close();
    }

    public final void newContext() {
        camel = new QuickStartContext();
        template = null;
        PubsubComponent component = new PubsubComponent();
        component.setBrokerInstance(broker);
        camel.addComponent("pubsub", component);
        // A queue's consumer stops only when its poll returns.
        camel.getComponent("seda", SedaComponent.class).setDefaultPollTimeout(10);
    }

    public final void giveUpOnShutdownAtOnce() {
        camel.getShutdownStrategy().setTimeUnit(MILLISECONDS);
        camel.getShutdownStrategy().setTimeout(100);
    }

    public final PubsubComponent component() {
        return camel.getComponent("pubsub", PubsubComponent.class);
    }

    /** Adds routes, and starts the context if it is not running. */
    public final void start(LambdaRouteBuilder routes) throws Exception {
        RouteBuilder.addRoutes(camel, routes);
        camel.start();
    }

    public final ProducerTemplate template() {
        if (template == null) {
            template = camel.createProducerTemplate();
        }
        return template;
    }

    public static String topic(String id) {
        return Names.topic(Names.DEFAULT_PROJECT, id);
    }

    public static String subscription(String id) {
        return Names.subscription(Names.DEFAULT_PROJECT, id);
    }

    public static PubsubMessage.Builder message(String text) {
        return PubsubMessage.newBuilder().setData(ByteString.copyFromUtf8(text));
    }

    public static String[] numbers(int count) {
        return IntStream.range(0, count).mapToObj(Integer::toString).toArray(String[]::new);
    }

    public static String body(Exchange exchange) {
        return exchange.getMessage().getBody(String.class);
    }

    public static int attempt(Exchange exchange) {
        return exchange.getMessage().getHeader(PubsubConstants.DELIVERY_ATTEMPT, Integer.class);
    }

    public static String reason(PubsubMessage deadLetter) {
        return deadLetter.getAttributesOrThrow(DeadLetterAttributes.ERROR_MESSAGE);
    }

    /** Makes a subscription, and its topic, for the test itself to read. */
    public final void subscribe(String id, String topic) {
        Topology.empty().withTopic(topic(topic)).applyTo(broker);
        await(broker.createSubscription(Subscription.newBuilder()
                .setName(subscription(id))
                .setTopic(topic(topic))
                .build()));
    }

    /** Publishes to {@code orders}, all at once. */
    public final void publish(String... texts) {
        publish(Arrays.stream(texts).map(RouteTestSupport::message).toArray(PubsubMessage.Builder[]::new));
    }

    public final List<String> publish(PubsubMessage.Builder... messages) {
        awaitRequestsSent("billing");
        return await(broker.publish(
                topic("orders"),
                Arrays.stream(messages).map(PubsubMessage.Builder::build).toList()));
    }

    public final void publishWith(Map<String, String> attributes) {
        publish(message("order").putAllAttributes(attributes));
    }

    public final SubscriptionStatus status(String id) {
        awaitRequestsSent(id);
        return await((statusSource == null ? broker : statusSource).subscriptionStatus(subscription(id)));
    }

    /** Waits until a remote broker has received every request that its client has made. */
    private void awaitRequestsSent(String id) {
        if (statusSource != null) {
            broker.getSubscription(subscription(id))
                    .exceptionally(missing -> null)
                    .join();
        }
    }

    /** Lets time pass in steps shorter than a lease of {@code billing}, so that whoever renews one gets the chance. */
    public final void advanceClock(Duration duration) {
        Duration step = Duration.ofSeconds(2);
        for (Duration left = duration; left.toMillis() > 0; left = left.minus(step)) {
            awaitRequestsSent("billing");
            clock.advance(Comparators.min(left, step));
        }
        awaitRequestsSent("billing");
    }

    public final boolean can(Capability capability) {
        return broker.supports(capability);
    }

    /** What a dead letter says of a last nack with this reason. */
    public final String ofLastNack(String reason) {
        return can(Capability.NACK_REASONS) ? reason : "The client nacked the message.";
    }

    /** Lets a backend that keeps prefetched messages for a while hand them back. */
    public final void awaitInFlight(int count) {
        eventually(() -> {
            if (!can(Capability.FREE_HAND_BACK)) {
                advanceClock(Duration.ofSeconds(1));
            }
            return status("billing").inFlight() == count;
        });
    }

    public final Subscription stored(String id) {
        return await(broker.getSubscription(subscription(id)));
    }

    public final Exchange next() throws InterruptedException {
        Exchange exchange = seen.poll(TIMEOUT_SECONDS, SECONDS);
        assertThat(exchange).as("the next exchange").isNotNull();
        return exchange;
    }

    public final List<String> bodiesSeen() {
        return seen.stream().map(RouteTestSupport::body).toList();
    }

    public final List<Integer> attemptsSeen() {
        return seen.stream().map(RouteTestSupport::attempt).toList();
    }

    /** Publishes one message, waits until billing has let go of it, and checks the attempts that were recorded. */
    public void publishAndAssertAttempts(String text, Integer... attempts) {
        publish(text);
        awaitEmpty("billing");
        assertThat(attemptsSeen()).containsExactly(attempts);
    }

    /** Takes and acks this many deliveries. */
    public final List<Delivery> take(String id, int count) throws InterruptedException {
        List<Delivery> taken = new ArrayList<>();
        try (Subscriber subscriber = await(broker.subscribe(subscription(id), SubscriberOptions.DEFAULTS))) {
            while (taken.size() < count) {
                List<Delivery> more = subscriber.receive(count - taken.size(), Duration.ofSeconds(TIMEOUT_SECONDS));
                assertThat(more).as("delivery %s of %s", taken.size() + 1, id).isNotEmpty();
                more.forEach(Delivery::ack);
                taken.addAll(more);
            }
        }
        return taken;
    }

    public final PubsubMessage takeOne(String id) throws InterruptedException {
        return take(id, 1).get(0).message();
    }

    public static void eventually(Callable<Boolean> condition) {
        Awaitility.await()
                .atMost(TIMEOUT_SECONDS, SECONDS)
                // Otherwise it would fail for an exception on any thread, including those of other tests.
                .dontCatchUncaughtExceptions()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval((polls, last) -> Duration.ofMillis(Math.min(polls, 25)))
                .until(condition);
    }

    /** Waits until a subscription is empty, and lets time pass whenever all that is left is in backoff. */
    public final void awaitEmpty(String id) {
        eventually(() -> {
            SubscriptionStatus status = status(id);
            if (status.backlogMessages() > 0 && status.inFlight() == 0 && !holdsRemoteLease()) {
                clock.advance(Duration.ofSeconds(5));
            }
            return status.backlogMessages() == 0;
        });
    }

    /** Whether a client has a message leased. It could not extend that lease across a jump of the clock. */
    private boolean holdsRemoteLease() {
        return statusSource != null
                && await(statusSource.listSubscriptions(Names.DEFAULT_PROJECT)).stream()
                        .anyMatch(other -> await(statusSource.subscriptionStatus(other.getName()))
                                        .inFlight()
                                > 0);
    }

    /** Waits until the route has no exchange, so that whatever it does on completion has been done. */
    public final void awaitIdle(String routeId) {
        eventually(() -> camel.getInflightRepository().size(routeId) == 0);
    }

    /** The message of the exception at the root of what the code throws. */
    public static String refusal(ThrowingCallable code) {
        Throwable thrown = catchThrowable(code);
        assertThat(thrown).as("a refusal").isNotNull();
        return Throwables.getRootCause(thrown).getMessage();
    }

    /** Throws during a message's first attempt. */
    public static void failFirstAttempt(Exchange exchange) {
        if (attempt(exchange) == 1) {
            throw new IllegalStateException("first attempt");
        }
    }
}
