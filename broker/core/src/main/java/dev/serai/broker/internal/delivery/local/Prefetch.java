package dev.serai.broker.internal.delivery.local;

import static java.util.Comparator.comparingLong;

import com.google.common.math.LongMath;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.delivery.partition.Outcome;
import dev.serai.broker.internal.outage.ConsumerPause;
import dev.serai.broker.internal.outage.Outage;
import dev.serai.broker.internal.outage.OutageReport;
import dev.serai.broker.internal.time.ClockReading;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The queue through which the delivery thread passes leased messages to one subscription's consumers in this JVM. All
 * subscribers start deliveries from it, so a slow one cannot sit on messages that another could process.
 *
 * <p>Its lock also guards the changing fields of its {@link LocalSubscriber}s and {@link LocalDelivery}s.
 */
final class Prefetch {

    /**
     * How much may be in flight.
     *
     * @param wanted whether a consumer has asked for a message and found none
     * @param depth the greatest {@linkplain SubscriberOptions#depth depth} of those consumers, or 0
     */
    record Room(long messages, long bytes, boolean wanted, int depth) {}

    /** Less than every depth. */
    private static final int NOBODY = -1;

    private final Runnable onSubscribersChanged;
    private final Runnable onWanted;
    private final BrokerClock clock;
    private final Executor callbacks;
    private final ReentrantLock lock = new ReentrantLock();

    /** For receivers that lack only a message. */
    private final Condition available = lock.newCondition();

    /** For receivers whose subscriber is paused or at its limits. */
    private final Condition allowed = lock.newCondition();

    private final PrefetchQueue queue = new PrefetchQueue();

    /** A closed subscriber stays until what it started is settled. */
    private final List<LocalSubscriber> subscribers = new ArrayList<>();

    private final Map<LocalSubscriber, CompletableFuture<@Nullable Void>> awaitingReadiness = new HashMap<>();

    private volatile int openSubscribers;

    /** The greatest depth at which a consumer has asked for a message and found none. */
    private int wantedAt = NOBODY;

    private boolean reportWanted;

    /**
     * The two listeners run on a consumer's thread, and must not block.
     *
     * @param onSubscribersChanged runs when a subscriber comes, goes, pauses, probes or resumes
     * @param onWanted runs when a consumer finds the queue empty, if {@link #room} asked for that
     */
    Prefetch(Runnable onSubscribersChanged, Runnable onWanted, BrokerClock clock, Executor callbacks) {
        this.onSubscribersChanged = onSubscribersChanged;
        this.onWanted = onWanted;
        this.clock = clock;
        this.callbacks = callbacks;
    }

    long now() {
        return clock.elapsedMillis();
    }

    int subscriberCount() {
        return openSubscribers;
    }

    Subscriber attach(SubscriberOptions options, ConsumerPause pause, Consumer<Subscriber> onClose) {
        LocalSubscriber subscriber = new LocalSubscriber(this, options, pause, onClose);
        change(() -> subscribers.add(subscriber));
        return subscriber;
    }

    /** Changes a subscriber, and tells the receivers and the delivery thread. */
    void change(Runnable change) {
        locked(() -> {
            change.run();
            wantedAt = NOBODY;
            subscribers.removeIf(LocalSubscriber::isFinished);
            openSubscribers =
                    (int) subscribers.stream().filter(LocalSubscriber::isOpen).count();
            available.signalAll();
            allowed.signalAll();
        });
        onSubscribersChanged.run();
    }

    List<Delivery> receive(LocalSubscriber subscriber, int max, long waitNanos) throws InterruptedException {
        lock.lockInterruptibly();
        try {
            for (long left = waitNanos; subscriber.isOpen(); ) {
                BrokerException failure = subscriber.failure();
                if (failure != null) {
                    throw new BrokerException(failure.code(), String.valueOf(failure.getMessage()));
                }
                boolean mayStart = subscriber.mayStart();
                if (mayStart && queue.hasAnyFor(subscriber.depth())) {
                    return start(subscriber, max);
                }
                if (mayStart) {
                    want(subscriber.depth());
                }
                if (left <= 0) {
                    break;
                }
                wakeNextReceiver();
                left = (mayStart ? available : allowed).awaitNanos(left);
            }
            return List.of();
        } finally {
            wakeNextReceiver();
            lock.unlock();
        }
    }

    CompletableFuture<Void> whenReady(LocalSubscriber subscriber) {
        lock.lock();
        try {
            CompletableFuture<@Nullable Void> ready =
                    awaitingReadiness.computeIfAbsent(subscriber, unused -> new CompletableFuture<>());
            reportReadiness();
            return ready;
        } finally {
            lock.unlock();
        }
    }

    private void reportReadiness() {
        if (awaitingReadiness.isEmpty()) {
            return;
        }
        awaitingReadiness.entrySet().removeIf(entry -> {
            LocalSubscriber subscriber = entry.getKey();
            if (subscriber.mayStart() && !queue.hasAnyFor(subscriber.depth())) {
                want(subscriber.depth());
                return false;
            }
            boolean ready = subscriber.mayStart() || !subscriber.isOpen() || subscriber.failure() != null;
            if (ready) {
                CompletableFuture<@Nullable Void> future = entry.getValue();
                callbacks.execute(() -> future.complete(null));
            }
            return ready;
        });
    }

    private List<Delivery> start(LocalSubscriber subscriber, int max) {
        List<Delivery> started = new ArrayList<>(Math.min(max, queue.size()));
        long now = clock.elapsedMillis();
        while (started.size() < max && queue.hasAnyFor(subscriber.depth()) && subscriber.mayStart()) {
            LocalDelivery delivery = queue.removeNextFor(subscriber.depth());
            delivery.start(subscriber, now);
            started.add(delivery);
        }
        if (subscriber.consumerPause().isPaused()) {
            outageChanged();
        }
        return started;
    }

    /** Receivers wake one another in a chain, so that one message does not wake them all. */
    private void wakeNextReceiver() {
        if (queue.hasAnyFor(0)) {
            available.signal();
        }
    }

    /** A poll is always reported, since the dispatch may be waiting for memory at a lesser depth. */
    private void want(int depth) {
        if (depth > wantedAt) {
            wantedAt = depth;
            if (reportWanted || depth > 0) {
                onWanted.run();
            }
        }
    }

    /** Ends a started delivery through no act of its consumer, and returns whether this call was the one that did. */
    boolean end(LocalDelivery delivery) {
        return end(delivery, Outcome.TAKEN_BACK) != null;
    }

    /** Ends a started delivery, and returns the outcome for its partition; null if it had ended already. */
    @Nullable
    Outcome end(LocalDelivery delivery, Outcome outcome) {
        lock.lock();
        try {
            LocalSubscriber subscriber = delivery.runningIn();
            if (subscriber == null) {
                return null;
            }
            if (!subscriber.mayStart()) {
                allowed.signalAll();
            }
            boolean wasPaused = subscriber.consumerPause().isPaused();
            Outcome settled = delivery.end(subscriber, outcome);
            if (wasPaused || subscriber.consumerPause().isPaused()) {
                outageChanged();
            }
            if (subscriber.isFinished()) {
                subscribers.remove(subscriber);
            }
            reportReadiness();
            return settled;
        } finally {
            lock.unlock();
        }
    }

    private void outageChanged() {
        // Each receiver must say again whether it wants a message.
        wantedAt = NOBODY;
        available.signalAll();
        allowed.signalAll();
        onSubscribersChanged.run();
    }

    /** Lets the probes start that are due, and returns when the next one will be. */
    long allowProbes() {
        lock.lock();
        try {
            long next = Long.MAX_VALUE;
            for (LocalSubscriber subscriber : subscribers) {
                if (subscriber.consumerPause().tick()) {
                    allowed.signalAll();
                    reportReadiness();
                }
                next = Math.min(next, subscriber.consumerPause().nextTickMillis());
            }
            return next;
        } finally {
            lock.unlock();
        }
    }

    /** The longest of the outages for which active subscribers have paused. */
    Optional<OutageReport> outage(ClockReading at) {
        lock.lock();
        try {
            return subscribers.stream()
                    .filter(LocalSubscriber::isActive)
                    .flatMap(subscriber ->
                            Stream.ofNullable(subscriber.consumerPause().outage()))
                    .min(comparingLong(Outage::sinceMillis))
                    .map(outage -> outage.report(at));
        } finally {
            lock.unlock();
        }
    }

    /** Ends a delivery, started or not. */
    void revoke(LocalDelivery delivery) {
        locked(() -> {
            queue.remove(delivery);
            end(delivery);
        });
    }

    /** When a consumer started a delivery; empty unless one is working on it. */
    OptionalLong startedAt(LocalDelivery delivery) {
        lock.lock();
        try {
            return delivery.runningIn() == null ? OptionalLong.empty() : OptionalLong.of(delivery.startedAtMillis());
        } finally {
            lock.unlock();
        }
    }

    /** Whether any delivery waits for a consumer. */
    boolean hasUnstarted() {
        lock.lock();
        try {
            return !queue.isEmpty();
        } finally {
            lock.unlock();
        }
    }

    /** Whether any subscriber is open and not paused. */
    boolean hasActiveSubscriber() {
        lock.lock();
        try {
            return anyActive();
        } finally {
            lock.unlock();
        }
    }

    /** A lease is due. Returns its new deadline; if that is not in the future, the delivery has been ended. */
    long renewOrEnd(LocalDelivery delivery, long now, long ackDeadlineMillis) {
        lock.lock();
        try {
            long until = Math.min(now + ackDeadlineMillis, delivery.leaseLimit(ackDeadlineMillis));
            if (until <= now) {
                end(delivery);
            }
            return until;
        } finally {
            lock.unlock();
        }
    }

    /** With {@code reportWanted}, the subscription is dispatched again when a consumer next finds nothing. */
    Room room(boolean reportWanted) {
        lock.lock();
        try {
            this.reportWanted = reportWanted;
            long messages = 0;
            long bytes = 0;
            if (anyActive()) {
                for (LocalSubscriber subscriber : subscribers) {
                    messages += subscriber.shareOfMessages();
                    bytes = LongMath.saturatedAdd(bytes, subscriber.shareOfBytes());
                }
            }
            return new Room(messages, bytes, wantedAt != NOBODY, Math.max(0, wantedAt));
        } finally {
            lock.unlock();
        }
    }

    void add(List<LocalDelivery> deliveries) {
        locked(() -> {
            deliveries.forEach(queue::add);
            wantedAt = NOBODY;
            if (greatestDepth(LocalSubscriber::isActive) > 0) {
                // Not every receiver may start these, and a poll that gets none must ask again.
                available.signalAll();
            } else {
                wakeNextReceiver();
            }
        });
    }

    List<LocalDelivery> takeBackIfUnwanted() {
        List<LocalDelivery> unstarted = new ArrayList<>();
        locked(() -> {
            int depth = greatestDepth(LocalSubscriber::wantsMessages);
            unstarted.addAll(depth == NOBODY ? queue.removeAll() : queue.removeDeeperThan(depth));
        });
        return unstarted;
    }

    /** Takes back those of the deliveries that have not started. */
    List<LocalDelivery> takeBack(Predicate<LocalDelivery> which) {
        List<LocalDelivery> unstarted = new ArrayList<>();
        locked(() -> {
            for (LocalDelivery delivery : queue.removeAll()) {
                if (which.test(delivery)) {
                    unstarted.add(delivery);
                } else {
                    queue.add(delivery);
                }
            }
        });
        return unstarted;
    }

    /** Takes back the deliveries that would start last, up to this much of the memory budget. At least {@code keep} stay. */
    List<LocalDelivery> takeBackLast(long memoryBytes, int keep) {
        List<LocalDelivery> unstarted = new ArrayList<>();
        locked(() -> {
            List<LocalDelivery> queued = queue.removeAll();
            int kept = queued.size();
            for (long left = memoryBytes; kept > keep; kept--) {
                LocalDelivery last = queued.get(kept - 1);
                if (last.depth > 0 || last.memoryBytes > left) {
                    break;
                }
                left -= last.memoryBytes;
            }
            queued.subList(0, kept).forEach(queue::add);
            unstarted.addAll(queued.subList(kept, queued.size()));
        });
        return unstarted;
    }

    /** The present subscribers will start nothing more, and their receivers are told why. */
    void fail(BrokerException why) {
        locked(() -> {
            subscribers.forEach(subscriber -> subscriber.fail(why));
            available.signalAll();
            allowed.signalAll();
        });
    }

    /** Voids every delivery, because the partitions that leased them are gone. */
    void reset() {
        locked(() -> {
            queue.removeAll();
            subscribers.forEach(LocalSubscriber::forgetDeliveries);
            subscribers.removeIf(LocalSubscriber::isFinished);
            allowed.signalAll();
        });
    }

    private boolean anyActive() {
        return greatestDepth(LocalSubscriber::isActive) != NOBODY;
    }

    private int greatestDepth(Predicate<LocalSubscriber> among) {
        int depth = NOBODY;
        for (LocalSubscriber subscriber : subscribers) {
            if (among.test(subscriber)) {
                depth = Math.max(depth, subscriber.depth());
            }
        }
        return depth;
    }

    private void locked(Runnable action) {
        lock.lock();
        try {
            action.run();
            reportReadiness();
        } finally {
            lock.unlock();
        }
    }
}
