package dev.serai.camel;

import dev.serai.camel.message.HeaderNames;
import org.apache.camel.spi.Metadata;

/** The names of the component's headers. None of them chooses a producer's topic. */
public final class PubsubConstants {

    /** The id of the message consumed, or of the one just published. */
    @Metadata(description = "The id of the message consumed, or of the one just published.", javaType = "String")
    public static final String MESSAGE_ID = HeaderNames.MESSAGE_ID;

    /** The ids of a batch just published, in order. */
    @Metadata(label = "producer", description = "The ids of a batch just published.", javaType = "List<String>")
    public static final String MESSAGE_IDS = HeaderNames.MESSAGE_IDS;

    /** When the message was published. */
    @Metadata(label = "consumer", description = "When the message was published.", javaType = "java.time.Instant")
    public static final String PUBLISH_TIME = HeaderNames.PUBLISH_TIME;

    /** One more than the number of attempts that have failed. */
    @Metadata(label = "consumer", description = "Which attempt this is, from 1.", javaType = "Integer")
    public static final String DELIVERY_ATTEMPT = HeaderNames.DELIVERY_ATTEMPT;

    /** The ordering key, which a route from one topic to another therefore keeps. */
    @Metadata(description = "The ordering key consumed, or the one to publish with.", javaType = "String")
    public static final String ORDERING_KEY = HeaderNames.ORDERING_KEY;

    /** Every attribute consumed, unfiltered and read-only; or a map of the route's own, to publish. */
    @Metadata(
            description = "Every attribute consumed, unfiltered and read-only. A map of your own is published.",
            javaType = "Map<String, String>")
    public static final String ATTRIBUTES = HeaderNames.ATTRIBUTES;

    /** The time before which no subscription delivers the message. A publish that succeeds removes the header. */
    @Metadata(
            label = "producer",
            description = "No subscription delivers the message before this time.",
            javaType = "java.time.Instant")
    public static final String DELIVER_AT = HeaderNames.DELIVER_AT;

    /**
     * An id that keeps a second publish to the topic, within a day, from being stored. A publish that succeeds removes
     * the header.
     */
    @Metadata(
            label = "producer",
            description = "A second publish to the topic with this id, within a day, stores nothing.",
            javaType = "String")
    public static final String DEDUPLICATION_ID = HeaderNames.DEDUPLICATION_ID;

    /** The id of the subscription that the message came from. */
    @Metadata(label = "consumer", description = "The subscription that the message came from.", javaType = "String")
    public static final String SUBSCRIPTION = HeaderNames.SUBSCRIPTION;

    /**
     * If the exchange fails, how long its message waits for the next attempt, in place of the subscription's backoff. It takes
     * seconds, a duration or a time, and so any value of HTTP's {@code Retry-After}. The wait is at most 24 hours.
     */
    @Metadata(
            label = "consumer",
            description =
                    "If the exchange fails, its next attempt comes after these seconds, this duration or this time.",
            javaType = "Object")
    public static final String RETRY_AFTER = HeaderNames.RETRY_AFTER;

    /** The {@link PubsubAcknowledge}, under {@code ackMode=NONE}. */
    @Metadata(
            label = "consumer",
            description = "Settles the message, when ackMode is NONE.",
            javaType = "dev.serai.camel.PubsubAcknowledge")
    public static final String ACKNOWLEDGE = HeaderNames.ACKNOWLEDGE;

    private PubsubConstants() {}
}
