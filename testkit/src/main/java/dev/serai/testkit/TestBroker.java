package dev.serai.testkit;

import static dev.serai.broker.BrokerException.await;

import com.google.common.reflect.AbstractInvocationHandler;
import com.google.common.reflect.Reflection;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.topology.Topology;
import dev.serai.broker.spi.Crashable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One test's {@code memory:} broker. It records what is published and acked, and lets a {@link DeliveryScheduler}
 * control its deliveries.
 */
final class TestBroker {

    private final PubsubTest settings;
    private final SteppedClock clock = new SteppedClock();
    private final Broker memory = Brokers.open("memory:", clock);
    private final Broker intercepted = Reflection.newProxy(Broker.class, new Interceptor());
    private final MessageRecorder recorder = new MessageRecorder();
    private final DeliveryScheduler scheduler;
    private final Crashes crashes;

    private volatile boolean reserved = true;

    TestBroker(PubsubTest settings, @Nullable ChaosRandom chaos) {
        this.settings = settings;
        scheduler = new DeliveryScheduler(
                memory, clock, Duration.ofSeconds(settings.timeoutSeconds()), this::describeCamelWork, chaos);
        crashes = new Crashes((Crashable) memory, scheduler);
    }

    PubsubTest settings() {
        return settings;
    }

    Broker broker() {
        return intercepted;
    }

    Crashes crashes() {
        return crashes;
    }

    /** What a test gets as its parameter. */
    TestPubsub newTestPubsub() {
        return new TestPubsub(intercepted, clock, scheduler, recorder, crashes, this::project);
    }

    /** The test's method has returned, so from now on deliveries are no longer held back. */
    void finishTest() {
        scheduler.finish();
    }

    private String project() {
        return contexts()
                .flatMap(ContextUnderTest::projects)
                .findFirst()
                .orElse(Topology.empty().project());
    }

    /** Outboxes come last, since an exchange that ends meanwhile may leave them work. */
    private Stream<String> describeCamelWork() {
        return Stream.concat(
                contexts().flatMap(ContextUnderTest::describeExchanges),
                contexts().flatMap(ContextUnderTest::describeOutboxes));
    }

    private Stream<ContextUnderTest> contexts() {
        return ContextUnderTest.running().filter(context -> context.isOn(this));
    }

    /** Whether a test still needs it. */
    boolean isReserved() {
        return reserved;
    }

    void release() {
        reserved = false;
        finishTest();
        closeIfUnused();
    }

    /** A context that outlives its test keeps this broker until the next test, and never returns to a real one. */
    void closeIfUnused() {
        if (!reserved && contexts().findAny().isEmpty()) {
            memory.close();
        }
    }

    private CompletableFuture<List<String>> publish(String topic, List<PubsubMessage> messages) {
        return memory.publish(topic, messages).thenApply(ids -> {
            recorder.published(topic, messages, ids);
            return ids;
        });
    }

    private CompletableFuture<Subscriber> subscribe(String subscription, SubscriberOptions options) {
        if (options.push()) {
            return memory.subscribe(subscription, options);
        }
        boolean acksManually = contexts().anyMatch(context -> context.acksManually(subscription));
        return memory.subscribe(subscription, options).thenApply(subscriber -> {
            ScheduledSubscriber scheduled = new ScheduledSubscriber(
                    subscriber, await(memory.getSubscription(subscription)), acksManually, scheduler, recorder);
            scheduler.add(scheduled);
            return scheduled;
        });
    }

    /** Intercepts publishes, subscribers and transactions, and passes all other calls on to the broker. */
    private final class Interceptor extends AbstractInvocationHandler {

        @Override
        @SuppressWarnings({"unchecked", "NullAway"}) // The arguments are those that Broker declares.
        protected @Nullable Object handleInvocation(Object proxy, Method method, @Nullable Object[] arguments)
                throws Throwable {
            try {
                return switch (method.getName()) {
                    case "publish" -> publish((String) arguments[0], (List<PubsubMessage>) arguments[1]);
                    case "subscribe" -> subscribe((String) arguments[0], (SubscriberOptions) arguments[1]);
                    case "newTransaction" -> new RecordedTransaction(memory.newTransaction(), scheduler, recorder);
                    default -> method.invoke(memory, arguments);
                };
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }
    }
}
