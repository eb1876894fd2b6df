package dev.serai.broker.engine;

/**
 * How a delivery ended.
 *
 * @param reason why it failed
 * @param atMillis the elapsed time at which it failed, from which its backoff counts
 */
record Outcome(Kind kind, String reason, long atMillis) {

    enum Kind {
        ACK,
        DUPLICATE,
        RELEASE,
        NACK,
        EXPIRED,
        DEAD_LETTER
    }

    static final Outcome ACK = new Outcome(Kind.ACK, "", 0);
    static final Outcome DUPLICATE = new Outcome(Kind.DUPLICATE, "", 0);
    static final Outcome RELEASE = new Outcome(Kind.RELEASE, "", 0);

    static Outcome nack(String reason, long now) {
        return new Outcome(Kind.NACK, reason, now);
    }

    static Outcome leaseEnded(long now) {
        return new Outcome(Kind.EXPIRED, "The lease ended before the message was acked.", now);
    }

    static Outcome deadLetter(String reason, long now) {
        return new Outcome(Kind.DEAD_LETTER, reason, now);
    }
}
