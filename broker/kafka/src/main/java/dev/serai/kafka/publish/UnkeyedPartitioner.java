package dev.serai.kafka.publish;

import java.util.concurrent.ThreadLocalRandom;

/**
 * Spreads a topic's messages that have no key over its partitions, in turns.
 *
 * <p>Long turns make few, full requests. Short ones share a burst among the nodes that consume it. So a turn is a small
 * part of what has come lately: one message under a light load, and several batches under a steady heavy one.
 */
final class UnkeyedPartitioner {

    /** How long a publish counts as recent, roughly. */
    private static final double MEMORY_NANOS = 1e9;

    private static final int TURNS_IN_MEMORY = 32;

    /** A partition takes one batch at a time, so longer turns would leave the others idle. */
    private static final int MAX_BATCHES_IN_TURN = 4;

    private final int partitions;
    private final long maxTurnBytes;
    private int partition;
    private long turnBytes;
    private double recentBytes;
    private long lastNanos;

    UnkeyedPartitioner(int partitions, int batchBytes) {
        this.partitions = partitions;
        maxTurnBytes = (long) MAX_BATCHES_IN_TURN * batchBytes;
        // Or processes that publish once each would all choose the same.
        partition = ThreadLocalRandom.current().nextInt(partitions);
    }

    /** The partition for the next messages, which have this size together. */
    synchronized int next(long bytes, long nanos) {
        recentBytes *= Math.max(0, 1 - Math.abs(nanos - lastNanos) / MEMORY_NANOS);
        lastNanos = nanos;
        if (turnBytes >= Math.min(maxTurnBytes, (long) recentBytes / TURNS_IN_MEMORY)) {
            partition = (partition + 1) % partitions;
            turnBytes = 0;
        }
        turnBytes += bytes;
        recentBytes += bytes;
        return partition;
    }
}
