package dev.serai.broker.internal.delivery.partition;

/**
 * How a delivery ended.
 *
 * @param reason why it failed
 * @param atMillis the elapsed time at which it failed or was released, from which its backoff counts
 */
public record Outcome(Kind kind, String reason, long atMillis) {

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

    public static Outcome release(long now) {
        return new Outcome(Kind.RELEASE, "", now);
    }

    public static Outcome nack(String reason, long now) {
        return new Outcome(Kind.NACK, reason, now);
    }

    public static Outcome expired(long now) {
        return new Outcome(Kind.EXPIRED, "The lease ended before the message was acked.", now);
    }

    public static Outcome deadLetter(String reason, long now) {
        return new Outcome(Kind.DEAD_LETTER, reason, now);
    }
}
