package dev.serai.testkit;

import static dev.serai.broker.BrokerException.await;

import com.google.common.reflect.AbstractInvocationHandler;
import com.google.common.reflect.Reflection;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One test's {@code memory:} broker, with the instruments that watch it. */
final class Bench {

    private final PubsubTest settings;
    private final SteppedClock clock = new SteppedClock();
    private final Broker memory = Brokers.open("memory:", clock);
    private final Broker watched = Reflection.newProxy(Broker.class, new Tap());
    private final Ledger ledger = new Ledger();
    private final Traffic traffic;

    private volatile boolean reserved = true;

    Bench(PubsubTest settings, @Nullable Dice dice) {
        this.settings = settings;
        traffic = new Traffic(
                memory,
                clock,
                Duration.ofSeconds(settings.timeoutSeconds()),
                () -> applications().flatMap(Application::exchanges),
                dice);
    }

    PubsubTest settings() {
        return settings;
    }

    Broker broker() {
        return watched;
    }

    SteppedClock clock() {
        return clock;
    }

    Ledger ledger() {
        return ledger;
    }

    Traffic traffic() {
        return traffic;
    }

    Stream<Application> applications() {
        return Application.running().filter(application -> application.isOn(this));
    }

    /** Whether a test still needs it. */
    boolean isReserved() {
        return reserved;
    }

    void release() {
        reserved = false;
        traffic.finish();
        closeIfUnused();
    }

    /** An application that outlives its test stays here until the next test, rather than go back to a real broker. */
    void closeIfUnused() {
        if (!reserved && applications().findAny().isEmpty()) {
            memory.close();
        }
    }

    private CompletableFuture<List<String>> publish(String topic, List<PubsubMessage> messages) {
        return memory.publish(topic, messages).thenApply(ids -> {
            ledger.published(topic, messages, ids);
            return ids;
        });
    }

    private CompletableFuture<Subscriber> subscribe(String subscription, SubscriberOptions options) {
        if (options.push()) {
            return memory.subscribe(subscription, options);
        }
        boolean acksByHand = applications().anyMatch(application -> application.acksByHand(subscription));
        return memory.subscribe(subscription, options).thenApply(subscriber -> {
            Gate gate = new Gate(subscriber, await(memory.getSubscription(subscription)), acksByHand, traffic, ledger);
            traffic.add(gate);
            return gate;
        });
    }

    /** Watches two of the broker's methods, and passes the others on. */
    private final class Tap extends AbstractInvocationHandler {

        @Override
        @SuppressWarnings({"unchecked", "NullAway"}) // The arguments are those that Broker declares.
        protected @Nullable Object handleInvocation(Object proxy, Method method, @Nullable Object[] arguments)
                throws Throwable {
            try {
                return switch (method.getName()) {
                    case "publish" -> publish((String) arguments[0], (List<PubsubMessage>) arguments[1]);
                    case "subscribe" -> subscribe((String) arguments[0], (SubscriberOptions) arguments[1]);
                    default -> method.invoke(memory, arguments);
                };
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }
    }
}
