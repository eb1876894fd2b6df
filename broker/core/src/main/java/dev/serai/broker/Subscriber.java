package dev.serai.broker;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Receives the messages of a subscription for one consumer. It prefetches up to its flow-control limits, and keeps the
 * leases of what it holds alive. Any number of threads may share it.
 *
 * <p>A delivery counts as started once {@link #receive} has returned it. Until then it can use up no attempt.
 */
public interface Subscriber extends AutoCloseable {

    /**
     * Starts up to {@code max} deliveries, waiting up to {@code wait} for the first. The result is empty if none came,
     * and at once if the subscriber is closed.
     *
     * @throws BrokerException if the broker has closed, or the subscription was deleted, detached, or changed between
     *     push and pull
     */
    List<Delivery> receive(int max, Duration wait) throws InterruptedException;

    /**
     * For a consumer with no thread to spare: completes once {@link #receive} need not wait, because there is a message
     * that flow control allows it to start, or because the subscriber has ended. Another receiver may still get there
     * first.
     */
    CompletableFuture<Void> whenReady();

    /** Hands back what has not started, and starts no more. Leases of started deliveries are still extended. */
    void pause();

    /** Undoes {@link #pause}. */
    void resume();

    /** The number of started deliveries that are neither settled nor past their lease. */
    int unsettled();

    /**
     * The greatest {@linkplain SubscriberOptions#depth depth} at which it has started a delivery beyond the memory budget, since
     * it last had none unsettled. It is 0 if all were within the budget.
     */
    default int heldDepth() {
        return 0;
    }

    /**
     * Hands back what has not started, and stops extending leases. A started delivery can still be settled until its
     * lease ends.
     */
    @Override
    void close();
}
