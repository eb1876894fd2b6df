package dev.serai.broker.admin;

import java.util.List;

/**
 * What has happened to a subscription's deliveries since the broker was opened.
 *
 * @param nacked attempts that their consumer reported as failed
 * @param expiredDeadlines attempts whose lease ran out
 * @param ackLatencyMillis the time from delivery to ack, summed over all acks
 * @param acksWithin for each of {@link #LATENCY_BOUNDS_MILLIS}, how many acks took no longer
 */
public record Activity(long acked, long nacked, long expiredDeadlines, long ackLatencyMillis, List<Long> acksWithin) {

    /** The upper bounds of the latency histogram. */
    public static final List<Long> LATENCY_BOUNDS_MILLIS =
            List.of(1L, 5L, 10L, 50L, 100L, 500L, 1_000L, 5_000L, 10_000L, 60_000L, 600_000L);
}
