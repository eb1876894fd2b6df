package dev.serai.broker.admin;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Which of a topic's scheduled messages to cancel. It needs a filter, a time or both, or else {@code damaged} alone.
 *
 * @param filter in Pub/Sub's filter syntax, over their attributes; empty for any
 * @param dueAfter only those that are due after this time; null for any
 * @param damaged whether to cancel those that cannot be read, and no others
 * @param dryRun whether only to count them
 */
public record Cancellation(
        String topic, String filter, @Nullable Instant dueAfter, boolean damaged, boolean dryRun) {

    /** All that a topic has scheduled. */
    public static Cancellation all(String topic) {
        return new Cancellation(topic, "", Instant.EPOCH, false, false);
    }

    /** Those of a topic's scheduled messages that cannot be read. */
    public static Cancellation ofDamaged(String topic) {
        return new Cancellation(topic, "", null, true, false);
    }

    /**
     * What a cancellation did, or would do.
     *
     * @param cancelled how many messages will never be delivered
     * @param remaining how many are still scheduled
     */
    public record Result(long cancelled, long remaining) {}
}
