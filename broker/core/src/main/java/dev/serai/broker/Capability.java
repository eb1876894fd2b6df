package dev.serai.broker;

/** Something that not every {@link Broker} can do. The embedded one can do it all. On {@code grpc://},
 * {@link #DEDUPLICATION_IDS}, {@link #DELAYED_DELIVERY}, {@link #RETRY_DELAY} and {@link #OUTAGE_PAUSE} depend on the server. */
public enum Capability {

    /** Applying a topology creates and updates resources. Without this, it only checks them. */
    DECLARING,

    /**
     * Other processes can be served through it, with {@link Broker#pulls}, {@link Broker#watchSubscriptions} and push
     * subscribers. Without this, those are refused with {@code UNIMPLEMENTED}.
     */
    SERVING,

    /**
     * {@link Broker#topicStatus} and {@link Broker#subscriptionStatus} work. Without this, they are refused with
     * {@code UNIMPLEMENTED}.
     */
    STATUS,

    /**
     * What a subscriber has not started goes back at once when it pauses or closes, and uses no attempt. Without this,
     * it is kept for any subscriber of this broker, and goes back after a few seconds or, with a dead-letter policy,
     * after the subscriber's extension period. That uses an attempt, unless the broker has {@link #OUTAGE_PAUSE}.
     */
    FREE_HAND_BACK,

    /**
     * A nack can have {@linkplain Delivery#nack(String, java.time.Duration) a delay}. Without this, that is refused
     * with {@code UNIMPLEMENTED}.
     */
    RETRY_DELAY,

    /**
     * A consumer can {@linkplain Delivery#releaseAndPause pause for an outage}. Without this, that is refused with
     * {@code UNIMPLEMENTED}.
     */
    OUTAGE_PAUSE,

    /** The reason of a last nack reaches the dead letter. That of {@link Delivery#deadLetter} always does. */
    NACK_REASONS,

    /** The dead letter of a last attempt is kept even if no subscription would receive it. Without this, it is lost. */
    KEEPS_DEAD_LETTERS,

    /**
     * A batch or a {@link Transaction} is stored whole or not at all, and state shares the write of its publish or ack.
     * Without this, a publish that failed may have stored some of its messages, a transaction holds only publishes, and
     * the state is in a store of its own.
     */
    ATOMIC_WRITES,

    /**
     * A delivery can {@linkplain Delivery#claim claim} a key. Without this, that is refused with {@code UNIMPLEMENTED}.
     */
    DEDUPLICATION,

    /**
     * A publish can carry {@link PublishAttributes#DEDUPLICATION_ID}. Without this, it is refused with
     * {@code UNIMPLEMENTED}.
     */
    DEDUPLICATION_IDS,

    /**
     * A publish can carry {@link PublishAttributes#DELIVER_AT}. Without this, it is refused with {@code UNIMPLEMENTED}.
     */
    DELAYED_DELIVERY,

    /**
     * A subscription can have exactly-once delivery. Without this, the setting is refused with {@code UNIMPLEMENTED}.
     */
    EXACTLY_ONCE,

    /** A subscription can expire when unused. Without this, a time to live is refused with {@code UNIMPLEMENTED}. */
    IDLE_EXPIRY
}
