package dev.serai.broker.delivery;

/**
 * How a delivery ended.
 *
 * @param reason why it failed
 * @param atMillis the elapsed time at which it failed, from which its backoff counts
 */
public record Outcome(Kind kind, String reason, long atMillis) {

    public enum Kind {
        ACK,
        DUPLICATE,
        RELEASE,
        NACK,
        EXPIRED,
        DEAD_LETTER
    }

    public static final Outcome ACK = new Outcome(Kind.ACK, "", 0);
    public static final Outcome DUPLICATE = new Outcome(Kind.DUPLICATE, "", 0);
    public static final Outcome RELEASE = new Outcome(Kind.RELEASE, "", 0);

    public static Outcome nack(String reason, long now) {
        return new Outcome(Kind.NACK, reason, now);
    }

    public static Outcome leaseEnded(long now) {
        return new Outcome(Kind.EXPIRED, "The lease ended before the message was acked.", now);
    }

    public static Outcome deadLetter(String reason, long now) {
        return new Outcome(Kind.DEAD_LETTER, reason, now);
    }
}
