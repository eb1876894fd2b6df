package dev.serai.broker.admin;

/**
 * A topic's figures. The totals count from its creation, and survive restarts.
 *
 * @param subscriptions attached subscriptions
 * @param published total published
 * @param unreceived total that were dropped, because no subscription received them and nothing retained them
 * @param storedBytes the size of the messages still stored, before compression
 */
public record TopicStatus(int subscriptions, long published, long unreceived, long storedBytes) {}
