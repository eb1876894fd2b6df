package dev.serai.broker.internal.delivery.partition;

import dev.serai.broker.internal.rules.DeliveryPolicy;

/**
 * How a delivery ended.
 *
 * @param reason why it failed. A release has one only if its consumer has paused for an outage.
 * @param atMillis the elapsed time at which it failed or was released, from which its backoff counts
 * @param delayMillis the retry delay that a nack asks for, or {@link DeliveryPolicy#NO_DELAY}
 */
public record Outcome(Kind kind, String reason, long atMillis, long delayMillis) {

    public enum Kind {
        ACK,
        /** Its deduplication key had been processed already. */
        DUPLICATE,
        /** The broker took the message out of the backlog, whatever its consumer was doing. */
        REMOVED,
        /** The consumer did not try the message. */
        RELEASE,
        /** The broker ended the lease, through no act of a consumer. */
        TAKEN_BACK,
        NACK,
        EXPIRED,
        DEAD_LETTER
    }

    public static final Outcome ACK = new Outcome(Kind.ACK, "", 0);
    public static final Outcome DUPLICATE = new Outcome(Kind.DUPLICATE, "", 0);
    public static final Outcome REMOVED = new Outcome(Kind.REMOVED, "", 0);
    public static final Outcome TAKEN_BACK = new Outcome(Kind.TAKEN_BACK, "", 0);

    public Outcome(Kind kind, String reason, long atMillis) {
        this(kind, reason, atMillis, DeliveryPolicy.NO_DELAY);
    }

    public static Outcome release(long now) {
        return release("", now);
    }

    public static Outcome release(String pauseReason, long now) {
        return new Outcome(Kind.RELEASE, pauseReason, now);
    }

    public static Outcome nack(String reason, long now) {
        return new Outcome(Kind.NACK, reason, now);
    }

    public static Outcome nack(String reason, long delayMillis, long now) {
        return new Outcome(Kind.NACK, reason, now, delayMillis);
    }

    public static Outcome expired(long now) {
        return new Outcome(Kind.EXPIRED, "The lease ended before the message was acked.", now);
    }

    public static Outcome deadLetter(String reason, long now) {
        return new Outcome(Kind.DEAD_LETTER, reason, now);
    }

    /** Whether it is a release by a consumer that has paused for an outage. */
    public boolean isOutage() {
        return kind == Kind.RELEASE && !reason.isEmpty();
    }
}
