package dev.serai.broker.internal.delivery.state;

import org.jspecify.annotations.Nullable;

/** One delivery of one message, from the moment it is taken until it is settled. Compared by identity. */
public final class Lease {

    final long offset;
    final long orderingKey;
    final Attempts attempts;
    long deadlineMillis;

    /** Its neighbours in {@link Deadlines}. */
    @Nullable
    Lease earlier;

    @Nullable
    Lease later;

    Lease(long offset, long orderingKey, Attempts attempts, long deadlineMillis) {
        this.offset = offset;
        this.orderingKey = orderingKey;
        this.attempts = attempts;
        this.deadlineMillis = deadlineMillis;
    }

    public long offset() {
        return offset;
    }

    /** The fingerprint of the message's ordering key, or {@link SubscriptionState#NO_KEY}. */
    public long orderingKey() {
        return orderingKey;
    }

    /** The number of this attempt, from 1. */
    public int attempt() {
        return attempts.failures() + 1;
    }

    /** Whether the message has an ordering key, whose later messages wait for it. */
    public boolean isOrdered() {
        return orderingKey != SubscriptionState.NO_KEY;
    }

    /** See {@link Attempts#isolated()}. */
    public boolean isolated() {
        return attempts.isolated();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other;
    }

    /** Neighbouring offsets land in neighbouring buckets, and an identity hash is slow to make. */
    @Override
    public int hashCode() {
        return Long.hashCode(offset);
    }
}
