package dev.serai.broker.internal.delivery.state;

import org.jspecify.annotations.Nullable;

/**
 * What failures have done to a {@link SubscriptionState}. Messages are named by offset.
 *
 * @param suspect the message that runs alone or waits to, or {@link OffsetSet#NONE}
 */
public record FailureSummary(
        @Nullable Backoff backoff, @Nullable BlockedKeys blockedKeys, long suspect) {

    /** The unacked messages that have failed, and when the last backoff ends, which may be past. */
    public record Backoff(long messages, long oldest, long untilMillis) {}

    /**
     * The ordering keys that have messages waiting behind a failed one.
     *
     * @param oldest the oldest of those failed messages
     * @param waiting how many wait behind that one
     */
    public record BlockedKeys(int keys, long oldest, int waiting) {}
}
