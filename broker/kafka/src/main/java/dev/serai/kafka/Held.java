package dev.serai.kafka;

import dev.serai.broker.delivery.LocalDelivery;
import dev.serai.broker.subscription.Lease;
import org.jspecify.annotations.Nullable;

/** A lease of a {@link Partition}, and who has it. For the {@link Loop}'s thread. */
final class Held {

    final Partition partition;
    final Ticket ticket;
    final Lease lease;

    /** Whether an earlier owner gave it, in which case its ordering key is not known. */
    boolean inherited;

    /** Whether it is settled by ticket, and so outlives its owner. */
    boolean away;

    /** When it ends, once it is away. */
    long deadline;

    long startedAt;
    int size;

    /** Why its message is to be dead-lettered. */
    @Nullable
    String giveUp;

    /** Whether this node is publishing its dead letter. */
    boolean moving;

    @Nullable
    LogRecord record;

    @Nullable
    LocalDelivery delivery;

    @Nullable
    PullStream stream;

    Held(Partition partition, Ticket ticket, Lease lease, long now) {
        this.partition = partition;
        this.ticket = ticket;
        this.lease = lease;
        startedAt = now;
    }
}
