package dev.serai.broker.internal.delivery.prefetch;

import com.google.common.math.LongMath;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Where the engine's thread meets one subscription's consumers. All its subscribers start deliveries from one queue, so
 * a slow one cannot sit on messages that another could process.
 *
 * <p>Its lock also guards the changing fields of its {@link LocalSubscriber}s and {@link LocalDelivery}s.
 */
public final class Prefetch {

    /**
     * How much may be in flight.
     *
     * @param wanted whether a consumer has asked for a message and found none
     */
    public record Room(long messages, long bytes, boolean wanted) {}

    /** The backend, which hears on a consumer's thread what that consumer did. It must not block. */
    public interface Owner {

        /** A subscriber came, went, paused or resumed. */
        void subscribersChanged();

        /** A consumer found nothing, and {@link #room} asked to be told. */
        void wanted();

        void settled(LocalDelivery delivery, Outcome outcome);

        /** See {@link Delivery#claim}. */
        CompletableFuture<Boolean> claim(LocalDelivery delivery, String key, Duration retention);
    }

    final Owner owner;
    final BrokerClock clock;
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
    private boolean wanted;
    private boolean reportWanted;

    public Prefetch(Owner owner, BrokerClock clock, Executor callbacks) {
        this.owner = owner;
        this.clock = clock;
        this.callbacks = callbacks;
    }

    public int subscriberCount() {
        return openSubscribers;
    }

    public Subscriber attach(SubscriberOptions options, Consumer<Subscriber> onClose) {
        LocalSubscriber subscriber = new LocalSubscriber(this, options, onClose);
        change(() -> subscribers.add(subscriber));
        return subscriber;
    }

    /** Changes a subscriber, and tells the receivers and the engine. */
    void change(Runnable change) {
        locked(() -> {
            change.run();
            wanted = false;
            subscribers.removeIf(LocalSubscriber::isFinished);
            openSubscribers =
                    (int) subscribers.stream().filter(LocalSubscriber::isOpen).count();
            available.signalAll();
            allowed.signalAll();
        });
        owner.subscribersChanged();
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
                if (mayStart && !queue.isEmpty()) {
                    return start(subscriber, max);
                }
                if (mayStart) {
                    want();
                }
                if (left <= 0) {
                    break;
                }
                passOn();
                left = (mayStart ? available : allowed).awaitNanos(left);
            }
            return List.of();
        } finally {
            passOn();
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
            if (subscriber.mayStart() && queue.isEmpty()) {
                want();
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
        while (started.size() < max && !queue.isEmpty() && subscriber.mayStart()) {
            LocalDelivery delivery = queue.remove();
            delivery.start(subscriber, now);
            started.add(delivery);
        }
        return started;
    }

    /** Receivers wake one another in a chain, so that one message does not wake them all. */
    private void passOn() {
        if (!queue.isEmpty()) {
            available.signal();
        }
    }

    private void want() {
        if (!wanted && reportWanted) {
            owner.wanted();
        }
        wanted = true;
    }

    /** Ends a started delivery, and tells whether this call was the one that did. */
    public boolean end(LocalDelivery delivery) {
        lock.lock();
        try {
            LocalSubscriber holder = delivery.holder();
            if (holder == null) {
                return false;
            }
            if (!holder.mayStart()) {
                allowed.signalAll();
            }
            delivery.end(holder);
            if (holder.isFinished()) {
                subscribers.remove(holder);
            }
            reportReadiness();
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** Ends a delivery, started or not. */
    public void revoke(LocalDelivery delivery) {
        locked(() -> {
            queue.remove(delivery);
            end(delivery);
        });
    }

    /** Those of these deliveries that a consumer is working on. */
    public List<Started> started(Collection<LocalDelivery> deliveries) {
        List<Started> started = new ArrayList<>();
        locked(() -> deliveries.stream()
                .filter(delivery -> delivery.holder() != null)
                .forEach(delivery -> started.add(new Started(delivery.lease().offset(), delivery.startedAtMillis()))));
        return started;
    }

    /** Whether any delivery waits for a consumer. */
    public boolean hasUnstarted() {
        lock.lock();
        try {
            return !queue.isEmpty();
        } finally {
            lock.unlock();
        }
    }

    /** Whether any subscriber is open and not paused. */
    public boolean isTaking() {
        lock.lock();
        try {
            return hasTakers();
        } finally {
            lock.unlock();
        }
    }

    /** A lease is due. Returns its new deadline; if that is not in the future, the delivery has been ended. */
    public long renewOrEnd(LocalDelivery delivery, long now, long ackDeadlineMillis) {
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
    public Room room(boolean reportWanted) {
        lock.lock();
        try {
            this.reportWanted = reportWanted;
            long messages = 0;
            long bytes = 0;
            if (hasTakers()) {
                for (LocalSubscriber subscriber : subscribers) {
                    messages += subscriber.shareOfMessages();
                    bytes = LongMath.saturatedAdd(bytes, subscriber.shareOfBytes());
                }
            }
            return new Room(messages, bytes, wanted);
        } finally {
            lock.unlock();
        }
    }

    public void handOver(List<LocalDelivery> deliveries) {
        locked(() -> {
            deliveries.forEach(queue::add);
            wanted = false;
            passOn();
        });
    }

    public List<LocalDelivery> takeBackIfUnwanted() {
        List<LocalDelivery> unstarted = new ArrayList<>();
        locked(() -> {
            if (!hasTakers()) {
                unstarted.addAll(queue.removeAll());
            }
        });
        return unstarted;
    }

    /** Takes back those of the deliveries that have not started. */
    public List<LocalDelivery> takeBack(Predicate<LocalDelivery> which) {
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

    /** The present subscribers will start nothing more, and their receivers are told why. */
    public void fail(BrokerException why) {
        locked(() -> {
            subscribers.forEach(subscriber -> subscriber.fail(why));
            available.signalAll();
            allowed.signalAll();
        });
    }

    /** Voids every delivery, because the engine that leased them is gone. */
    public void reset() {
        locked(() -> {
            queue.removeAll();
            subscribers.forEach(LocalSubscriber::forgetDeliveries);
            subscribers.removeIf(LocalSubscriber::isFinished);
            allowed.signalAll();
        });
    }

    private boolean hasTakers() {
        for (LocalSubscriber subscriber : subscribers) {
            if (subscriber.isActive()) {
                return true;
            }
        }
        return false;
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
