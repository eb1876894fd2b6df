package dev.serai.remote.subscribe;

import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.internal.memory.Reservation;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One subscription's part of the memory budget. The lock of its {@link RemoteSubscription} guards it.
 *
 * <p>A server sends messages unasked, and leaving them unread would let their leases run out. So each stream tells the
 * server a limit, and what arrives is counted.
 */
final class SubscriptionMemory {

    /** Roughly what the objects of one leased message take on the heap, beyond its bytes. */
    private static final int OVERHEAD_BYTES = 768;

    private final MemoryBudget budget;
    private final AtomicInteger subscribersOfBroker;
    private final Reservation reservation;
    private int subscribers;

    /** All the subscriptions of a broker share the count of its subscribers. */
    SubscriptionMemory(MemoryBudget budget, AtomicInteger subscribersOfBroker) {
        this.budget = budget;
        this.subscribersOfBroker = subscribersOfBroker;
        reservation = budget.newAccount(MemoryUse.DELIVERY).newReservation();
    }

    void setSubscribers(int count) {
        subscribersOfBroker.addAndGet(count - subscribers);
        subscribers = count;
    }

    void count(LeasedMessages messages) {
        reservation.set(messages.bytes() + (long) OVERHEAD_BYTES * messages.count());
    }

    /** The most bytes that one subscriber should hold. */
    long maxBytes() {
        return budget.readAheadLimit(subscribersOfBroker.get());
    }

    /** The most messages that one subscriber should hold. */
    long maxMessages() {
        return maxBytes() / OVERHEAD_BYTES;
    }

    void close() {
        setSubscribers(0);
        reservation.close();
    }
}
