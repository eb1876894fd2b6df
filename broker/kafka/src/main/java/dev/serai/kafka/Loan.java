package dev.serai.kafka;

import org.jspecify.annotations.Nullable;

/** A message of a {@link Partition} that some consumer has. For the {@link Loop}'s thread. */
abstract sealed class Loan permits Held, Follower {

    final Partition partition;
    final Ticket ticket;

    /** Whether it is settled by ticket, and so outlives its owner. */
    boolean away;

    /** When it ends, once it is away. */
    long deadline;

    long startedAt;
    int size;

    /** The stream whose flow control it counts against. */
    @Nullable
    PullStream stream;

    Loan(Partition partition, Ticket ticket, long now) {
        this.partition = partition;
        this.ticket = ticket;
        startedAt = now;
    }

    void leaveStream() {
        if (stream != null) {
            stream.forget(this);
        }
    }
}
