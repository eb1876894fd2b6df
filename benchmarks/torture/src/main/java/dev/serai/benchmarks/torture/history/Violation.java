package dev.serai.benchmarks.torture.history;

/** A guarantee that was broken, for one message on one subscription. */
public record Violation(Kind kind, String subscription, String message) {

    /** What went wrong. */
    public enum Kind {
        /** It was confirmed, or reached another subscription, but here it was neither acked nor dead-lettered. */
        LOST,
        /** It came before an earlier message of its key was done. */
        OUT_OF_ORDER,
        /** It came after its exactly-once ack was confirmed. */
        REDELIVERED_AFTER_ACK,
        /** It was never published, or its publish was refused. */
        NEVER_PUBLISHED,
        /** It came to a subscription that it was not for. */
        MISROUTED,
        /** It came with other content than it was published with. */
        ALTERED,
        /** It came under two ids. */
        STORED_TWICE,
        /** It came before the time for which it was published. */
        EARLY,
        /** It came again before its retry delay had ended. */
        RETRIED_EARLY,
        /** It came while its subscription was paused. */
        DELIVERED_WHILE_PAUSED
    }

    @Override
    public String toString() {
        return kind + " " + message + " on " + subscription;
    }
}
