package dev.serai.broker.admin;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A subscription's figures. The totals count from its creation, and survive restarts.
 *
 * @param backlogMessages messages not yet acked, those in flight included
 * @param backlogBytes their encoded size
 * @param oldestUnackedAge the time since the first of them was published; zero if there is none
 * @param inFlight messages on lease, prefetched or started
 * @param subscribers attached subscribers and pull streams
 * @param deadLettered total moved to the dead-letter topic
 * @param expired total dropped at the end of their retention
 * @param duplicates total acked unprocessed because their key had been processed
 * @param scheduledMessages those of its topic that wait for their delivery time, whatever its filter; no other figure counts them
 * @param nextScheduled when the first of those is due; null if there is none
 * @param pausedSince when it was paused; null if it is not
 */
public record SubscriptionStatus(
        long backlogMessages,
        long backlogBytes,
        Duration oldestUnackedAge,
        int inFlight,
        int subscribers,
        long deadLettered,
        long expired,
        long duplicates,
        long scheduledMessages,
        @Nullable Instant nextScheduled,
        @Nullable Instant pausedSince) {}
