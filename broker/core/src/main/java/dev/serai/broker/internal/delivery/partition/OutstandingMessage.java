package dev.serai.broker.internal.delivery.partition;

import static java.util.Objects.requireNonNull;

import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.delivery.state.Lease;
import dev.serai.broker.internal.message.StoredMessage;
import org.jspecify.annotations.Nullable;

/**
 * A message that has been given out, and is not settled yet. For the delivery thread.
 *
 * <p>A consumer in this JVM settles it through its delivery. Once it has an {@link #id}, it is a <i>client lease</i>
 * instead: it is settled by {@link PartitionCommand}, lasts until a fixed deadline, and is no suspect after a crash.
 */
public final class OutstandingMessage {

    final SubscriptionPartition partition;
    final long offset;
    final int size;
    long startedAtMillis;

    /** Null while it waits behind an earlier message of its {@linkplain KeyRuns run}. */
    @Nullable
    Lease lease;

    @Nullable
    LeaseHolder holder;

    /** The copy that a consumer in this JVM has, which can spare the backend a read. */
    @Nullable
    StoredMessage copy;

    /** This and the deadline are set only for a client lease. */
    @Nullable
    DeliveryId id;

    long deadlineMillis;

    /** The next message of its ordering key that the same client has. */
    @Nullable
    OutstandingMessage nextInRun;

    /** How the client settled it while it still waited behind an earlier message. */
    @Nullable
    Outcome earlyOutcome;

    /** Set once the subscription has given up on it. The lease then lasts until the dead letter is stored. */
    @Nullable
    String deadLetterReason;

    /** Whether this process is publishing that dead letter. */
    boolean deadLetterSent;

    /** Whether it was loaded from stored progress, in which case its ordering key may not be known. */
    boolean restored;

    OutstandingMessage(SubscriptionPartition partition, long offset, int size, @Nullable Lease lease, long now) {
        this.partition = partition;
        this.offset = offset;
        this.size = size;
        this.lease = lease;
        startedAtMillis = now;
    }

    public SubscriptionPartition partition() {
        return partition;
    }

    public int size() {
        return size;
    }

    /** The lease, which a message has unless it waits in a run. */
    public Lease lease() {
        return requireNonNull(lease);
    }

    /** The id of a client lease. */
    public DeliveryId id() {
        return requireNonNull(id);
    }

    public boolean isClientLease() {
        return id != null;
    }

    /** Whether it is a client lease with this id, whose deadline lies ahead. */
    public boolean isRunningAs(DeliveryId delivery, long now) {
        return delivery.equals(id) && deadlineMillis > now;
    }

    public boolean isWaitingInRun() {
        return lease == null;
    }

    /** When a client lease ends. */
    public long deadlineMillis() {
        return deadlineMillis;
    }

    public @Nullable LeaseHolder holder() {
        return holder;
    }

    /** Names the consumer that has it. One in this JVM also gives its copy of the message. */
    public void holdBy(LeaseHolder consumer, @Nullable StoredMessage consumersCopy) {
        holder = consumer;
        copy = consumersCopy;
    }

    /** A prefetched message starts later than it is leased. The latency of its ack counts from the start. */
    public void setStartedAtMillis(long millis) {
        startedAtMillis = millis;
    }

    /** Tells the holder, if there still is one, that it has the message no longer. */
    public void releaseHolder(boolean acked) {
        LeaseHolder former = holder;
        if (former != null) {
            holder = null;
            former.leaseEnded(this, acked);
        }
    }
}
