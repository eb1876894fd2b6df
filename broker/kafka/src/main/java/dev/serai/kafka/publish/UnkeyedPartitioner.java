package dev.serai.kafka.publish;

import java.util.concurrent.ThreadLocalRandom;

/**
 * Spreads a topic's messages that have no key over its partitions. It stays on one partition for some bytes, and then
 * switches to the next.
 *
 * <p>Rare switches make few, full requests. Frequent ones share a burst among the nodes that consume it. So a partition
 * gets a small part of what has come lately: one message under a light load, and several batches under a steady heavy
 * one.
 */
final class UnkeyedPartitioner {

    /** How long a publish counts as recent, roughly. */
    private static final double WINDOW_NANOS = 1e9;

    private static final int SWITCHES_PER_WINDOW = 32;

    /** A partition takes one batch at a time, so staying longer would leave the others idle. */
    private static final int MAX_BATCHES_BEFORE_SWITCH = 4;

    private final int partitions;
    private final long maxBytesBeforeSwitch;
    private int partition;
    private long bytesSinceSwitch;
    private double recentBytes;
    private long lastNanos;

    UnkeyedPartitioner(int partitions, int batchBytes) {
        this.partitions = partitions;
        maxBytesBeforeSwitch = (long) MAX_BATCHES_BEFORE_SWITCH * batchBytes;
        // Otherwise processes that publish once each would all choose the same.
        partition = ThreadLocalRandom.current().nextInt(partitions);
    }

    /** The partition for the next messages, which have this size together. */
    synchronized int next(long bytes, long nanos) {
        recentBytes *= Math.max(0, 1 - Math.abs(nanos - lastNanos) / WINDOW_NANOS);
        lastNanos = nanos;
        if (bytesSinceSwitch >= Math.min(maxBytesBeforeSwitch, (long) recentBytes / SWITCHES_PER_WINDOW)) {
            partition = (partition + 1) % partitions;
            bytesSinceSwitch = 0;
        }
        bytesSinceSwitch += bytes;
        recentBytes += bytes;
        return partition;
    }
}
