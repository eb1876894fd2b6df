package dev.serai.kafka.publish;

import java.time.Duration;

/**
 * Decides when a topic's publishes may wait for a batch to fill: while a whole batch of earlier ones is unconfirmed, or
 * has just been. Such callers do not wait for each answer, and as those answers come they will fill the next batch too.
 */
final class LingerPolicy {

    /** The longest that a publish waits for others. */
    static final Duration LINGER = Duration.ofMillis(5);

    private final int batchBytes;
    private long unconfirmedBytes;
    private long untilNanos;

    LingerPolicy(int batchBytes, long nanos) {
        this.batchBytes = batchBytes;
        untilNanos = nanos;
    }

    /** Counts a publish until it is {@link #answered}, and returns whether it may wait. */
    synchronized boolean join(long bytes, long nanos) {
        if (unconfirmedBytes >= batchBytes) {
            untilNanos = nanos + LINGER.toNanos();
        }
        unconfirmedBytes += bytes;
        return nanos - untilNanos < 0;
    }

    synchronized void answered(long bytes) {
        unconfirmedBytes -= bytes;
    }
}
