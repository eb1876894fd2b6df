package dev.serai.broker.internal.delivery;

import dev.serai.broker.internal.outage.OutageReport;
import org.jspecify.annotations.Nullable;

/**
 * One process's consumers of one subscription, and what they have done since the process opened its broker.
 *
 * @param consumers the open subscribers and pull streams
 * @param active whether any of them is not paused
 * @param full whether the active ones hold all that their flow control allows
 * @param waitsForMemory whether one stands idle because the process's memory budget has no room
 * @param lastAckMillis a wall time, or zero if there has been none; so is {@code lastExpiredDeadlineMillis}
 * @param outage the one for which a consumer has paused itself
 */
public record ConsumerSummary(
        int consumers,
        boolean active,
        boolean full,
        boolean waitsForMemory,
        long acked,
        long nacked,
        long expiredDeadlines,
        long lastAckMillis,
        long lastExpiredDeadlineMillis,
        @Nullable OutageReport outage) {

    /** The same, with {@link #waitsForMemory} set. */
    public ConsumerSummary waitingForMemory() {
        return new ConsumerSummary(
                consumers,
                active,
                full,
                true,
                acked,
                nacked,
                expiredDeadlines,
                lastAckMillis,
                lastExpiredDeadlineMillis,
                outage);
    }

    /** The same, with an {@link #outage}. */
    public ConsumerSummary pausedFor(OutageReport report) {
        return new ConsumerSummary(
                consumers,
                active,
                full,
                waitsForMemory,
                acked,
                nacked,
                expiredDeadlines,
                lastAckMillis,
                lastExpiredDeadlineMillis,
                report);
    }
}
