package dev.serai.broker.internal.delivery.partition;

import dev.serai.broker.internal.delivery.state.Lease;
import dev.serai.broker.internal.delivery.state.SubscriptionState;
import dev.serai.broker.spi.LogEntry;
import org.jspecify.annotations.Nullable;

/**
 * Lets a client in another process have several messages of one ordering key at a time, which spares it a round trip for
 * each. Such a <i>run</i> is a leased message, and the messages that wait behind it.
 *
 * <p>A waiting message gets its lease only when the one before it is acked, and its own ack or nack takes effect only then.
 * If one message of a run ends in any other way, the rest are delivered again, and use no attempt.
 */
public final class KeyRuns {

    private KeyRuns() {}

    /** Whether a message may lead a run. Behind one that has failed before, more would likely be sent in vain. */
    public static boolean mayLead(OutstandingMessage message) {
        Lease lease = message.lease();
        return lease.isOrdered()
                && lease.attempt() == 1
                && !lease.isolated()
                && !message.partition.settings().getEnableExactlyOnceDelivery();
    }

    /** The offsets of up to {@code max} messages that wait behind a leased one, in order. */
    public static long[] waitingBehind(OutstandingMessage leader, int max) {
        return leader.partition.state().waitingBehind(leader.lease(), max);
    }

    /** Reads one of those messages; null if the backend does not have it at hand. */
    public static @Nullable LogEntry read(OutstandingMessage leader, long offset) {
        return leader.partition.source().readWaiting(offset);
    }

    /** Adds the next of those messages behind the last one of the run, with the same deadline. */
    public static OutstandingMessage append(OutstandingMessage last, LogEntry entry, long now) {
        OutstandingMessage next = last.partition.add(entry.offset(), entry.size(), null, now);
        last.partition.setClientDeadline(next, last.deadlineMillis);
        last.nextInRun = next;
        return next;
    }

    /** Notes how the client settled a message that waits behind an earlier one. Only the first outcome counts. */
    static void settleEarly(OutstandingMessage waiting, Outcome outcome) {
        if (waiting.earlyOutcome == null) {
            waiting.earlyOutcome = outcome;
            waiting.releaseHolder(false);
        }
    }

    /** A lease has just ended. Returns the message of its run that has the lease now, or null if the run is over. */
    static @Nullable OutstandingMessage advance(OutstandingMessage ended, Outcome outcome, long now) {
        SubscriptionPartition partition = ended.partition;
        OutstandingMessage next = ended.nextInRun;
        ended.nextInRun = null;
        if (next != null
                && outcome.kind() == Outcome.Kind.ACK
                && partition.backlog().contains(next.offset)) {
            SubscriptionState state = partition.state();
            Lease lease = state.takeSuccessor(ended.lease(), next.offset, now);
            // A new owner of the partition may not have read as far as this message.
            next.lease = lease != null
                    ? lease
                    : state.restoreLease(next.offset, ended.lease().orderingKey(), null, now);
            partition.setClientDeadline(next, next.deadlineMillis);
            return next;
        }
        for (; next != null; next = next.nextInRun) {
            next.releaseHolder(false);
            partition.forget(next);
        }
        return null;
    }
}
