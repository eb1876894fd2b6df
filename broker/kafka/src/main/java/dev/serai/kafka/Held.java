package dev.serai.kafka;

import dev.serai.broker.internal.delivery.prefetch.LocalDelivery;
import dev.serai.broker.internal.delivery.state.Lease;
import org.jspecify.annotations.Nullable;

/** A lease of a {@link Partition}, and who has it. For the {@link Loop}'s thread. */
final class Held extends Loan {

    final Lease lease;

    /** Whether an earlier owner gave it, in which case its ordering key may not be known. */
    boolean inherited;

    /** Why its message is to be dead-lettered. */
    @Nullable
    String giveUp;

    /** Whether this node is publishing its dead letter. */
    boolean moving;

    @Nullable
    LogRecord record;

    @Nullable
    LocalDelivery delivery;

    Held(Partition partition, Ticket ticket, Lease lease, long now) {
        super(partition, ticket, now);
        this.lease = lease;
    }
}
