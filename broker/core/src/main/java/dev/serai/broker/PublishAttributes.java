package dev.serai.broker;

import java.time.Duration;

/**
 * The attributes by which a publisher asks for something that Pub/Sub's API has no field for. The broker removes them
 * when it accepts the message, and they do not count toward the limit on attributes.
 */
public final class PublishAttributes {

    /**
     * A time in RFC 3339, such as {@code 2026-03-04T05:06:07Z}. The message waits in its topic until then, and joins
     * the backlogs as if it were published at that moment. It needs {@link Capability#DELAYED_DELIVERY}.
     */
    public static final String DELIVER_AT = "serai.deliverAt";

    /** How far ahead {@link #DELIVER_AT} may lie. */
    public static final Duration MAX_DELAY = Duration.ofDays(366);

    /**
     * Any text that is not blank. A later publish to the topic with the same text stores nothing, and returns the first
     * message's id. It needs {@link Capability#DEDUPLICATION_IDS}.
     */
    public static final String DEDUPLICATION_ID = "serai.deduplicationId";

    /** How long a {@link #DEDUPLICATION_ID} is remembered after its first publish. */
    public static final Duration DEDUPLICATION_WINDOW = Duration.ofDays(1);

    private PublishAttributes() {}
}
