package dev.serai.broker.admin;

/**
 * A topic's figures. The totals count from its creation, and survive restarts.
 *
 * @param subscriptions attached subscriptions
 * @param published total published; a scheduled message counts once it is due
 * @param unreceived total that were dropped, because no subscription received them and nothing retained them
 * @param storedBytes the size of the messages still stored, before compression, the scheduled ones included
 * @param scheduled messages that wait for their delivery time
 * @param duplicates total that were not stored, because their deduplication id was known
 */
public record TopicStatus(
        int subscriptions, long published, long unreceived, long storedBytes, long scheduled, long duplicates) {}
