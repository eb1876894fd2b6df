package dev.serai.broker.internal.delivery.state;

/**
 * Receives the changes that a {@link SubscriptionState} needs stored. All those of one call of
 * {@link SubscriptionState#drainChanges}, together with {@link Backlog#cursor()}, must be stored atomically. Ranges are
 * in {@link OffsetSet}'s exported form.
 */
public interface ProgressWriter {

    /** The unacked offsets of one page below the cursor; empty if there are no more. */
    void gaps(long page, long[] ranges);

    /** All of the offsets now in flight in this process. */
    void leases(long[] ranges);

    /**
     * A message's history, and when it may next be tried.
     *
     * @param delayMillis the wait that led to that time, if a consumer chose it; otherwise zero
     */
    void attempts(long offset, Attempts attempts, long retryAtMillis, long delayMillis);

    /** A message that had a history is gone. */
    void forget(long offset);
}
