package dev.serai.broker;

import static com.google.common.base.Preconditions.checkArgument;

import java.time.Duration;

/**
 * How much a {@link Subscriber} holds, and for how long.
 *
 * @param maxOutstandingMessages the most deliveries held at once, prefetched or started
 * @param maxOutstandingBytes no more are handed over once this many bytes are held, so one message may overshoot
 * @param maxAckExtensionPeriod how long after its start a delivery's lease is still extended; with zero, a started
 *     delivery has just the subscription's ack deadline
 * @param push whether this subscriber is the one that serves a push subscription, which admits no other kind
 * @param depth 0, unless its caller waits for a message while it holds others, as in a poll from a route. Then it must be
 *     greater than the {@link Subscriber#heldDepth} of each subscriber that gave the caller one of those. Otherwise the
 *     caller could wait for ever for the memory that it holds itself.
 */
public record SubscriberOptions(
        int maxOutstandingMessages, long maxOutstandingBytes, Duration maxAckExtensionPeriod, boolean push, int depth) {

    /** 1,000 messages, 32 MiB and one hour. */
    public static final SubscriberOptions DEFAULTS = new SubscriberOptions(1_000, 32L << 20, Duration.ofHours(1));

    /** The options of a subscriber that pulls. */
    public SubscriberOptions(int maxOutstandingMessages, long maxOutstandingBytes, Duration maxAckExtensionPeriod) {
        this(maxOutstandingMessages, maxOutstandingBytes, maxAckExtensionPeriod, false);
    }

    /** The options of a subscriber at depth 0. */
    public SubscriberOptions(
            int maxOutstandingMessages, long maxOutstandingBytes, Duration maxAckExtensionPeriod, boolean push) {
        this(maxOutstandingMessages, maxOutstandingBytes, maxAckExtensionPeriod, push, 0);
    }

    /** Checks the limits. */
    public SubscriberOptions {
        checkArgument(maxOutstandingMessages > 0, "maxOutstandingMessages must be at least 1");
        checkArgument(maxOutstandingBytes > 0, "maxOutstandingBytes must be at least 1");
        checkArgument(!maxAckExtensionPeriod.isNegative(), "maxAckExtensionPeriod must not be negative");
        checkArgument(depth >= 0, "depth must not be negative");
    }
}
