package dev.serai.broker.internal.embedded.catalog;

import static java.util.Objects.requireNonNull;

import com.google.rpc.Code;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.SubscriptionRuntime;
import dev.serai.broker.internal.delivery.local.IsolationSlot;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.spi.SubscriptionHost;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.LongPredicate;

/** The delivery runtime of each subscription, kept from one engine to the next. For the engine's thread. */
public final class SubscriptionRuntimes {

    /** Gets a subscription's command to the engine's thread, from any thread. */
    public interface Submitter {
        /** See {@link SubscriptionHost#submit(Runnable, Consumer)}. */
        void submit(String subscription, Runnable command, Consumer<BrokerException> onFailure);
    }

    private record Entry(EmbeddedHost host, SubscriptionRuntime runtime) {}

    private final Submitter submitter;
    private final MemoryBudget budget;
    private final BrokerClock clock;
    private final Executor callbacks;
    private final IsolationSlot isolation = new IsolationSlot();
    private final Map<Long, Entry> bySubscription = new HashMap<>();

    public SubscriptionRuntimes(Submitter submitter, MemoryBudget budget, BrokerClock clock, Executor callbacks) {
        this.submitter = submitter;
        this.budget = budget;
        this.clock = clock;
        this.callbacks = callbacks;
    }

    /** Runs an action on each runtime. */
    public void forEach(Consumer<SubscriptionRuntime> action) {
        bySubscription.values().forEach(entry -> action.accept(entry.runtime()));
    }

    /**
     * Removes the runtimes of subscriptions that a reopened store lacks. A deletion or creation whose write failed may
     * or may not have reached the disk.
     */
    void retainOnly(LongPredicate exists) {
        for (long id : List.copyOf(bySubscription.keySet())) {
            if (!exists.test(id)) {
                remove(id, new BrokerException(Code.NOT_FOUND, "The subscription was deleted."));
            }
        }
    }

    /** The runtime of a subscription that an engine has just created or loaded. */
    SubscriptionRuntime of(LiveSubscription subscription, Round round) {
        Entry entry = bySubscription.computeIfAbsent(subscription.id(), id -> {
            EmbeddedHost host = new EmbeddedHost(submitter, subscription, round);
            return new Entry(host, new SubscriptionRuntime(host, isolation, budget, clock, callbacks));
        });
        entry.host().moveTo(subscription, round);
        return entry.runtime();
    }

    void remove(long subscriptionId, BrokerException why) {
        requireNonNull(bySubscription.remove(subscriptionId)).runtime().failConsumers(why);
    }
}
