package dev.serai.broker.internal.delivery.partition;

import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.spi.ProgressStore;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A client lease in the form in which a backend stores and restores it. A partition takes and gives deadlines as
 * elapsed times.
 *
 * @param keyFingerprint that of the message's ordering key. It is needed only if there is a run.
 * @param size that of the encoded message, or {@link ProgressStore#UNKNOWN_SIZE}
 * @param deadLetterReason set if the message is on its way to the dead-letter topic
 * @param run the messages that the client got behind this one; see {@link KeyRuns}
 */
public record ClientLease(
        DeliveryId id,
        long keyFingerprint,
        int size,
        long deadlineMillis,
        @Nullable String deadLetterReason,
        List<Waiting> run) {

    /** A message of a run that waits behind an earlier one, with its outcome if the client has settled it already. */
    public record Waiting(
            DeliveryId id, long deadlineMillis, @Nullable Outcome outcome) {}

    /** All the client leases of a partition. */
    public static List<ClientLease> allOf(SubscriptionPartition partition, long now) {
        return partition.outstanding().stream()
                .filter(message -> message.isClientLease() && message.lease != null)
                .map(message -> of(message, now))
                .toList();
    }

    /** The same lease with each deadline converted, as between elapsed time and wall time. */
    public ClientLease withDeadlines(LongUnaryOperator convert) {
        return new ClientLease(
                id,
                keyFingerprint,
                size,
                convert.applyAsLong(deadlineMillis),
                deadLetterReason,
                run.stream()
                        .map(each -> new Waiting(each.id, convert.applyAsLong(each.deadlineMillis), each.outcome))
                        .toList());
    }

    private static ClientLease of(OutstandingMessage message, long now) {
        List<Waiting> run = new ArrayList<>();
        for (OutstandingMessage next = message.nextInRun; next != null; next = next.nextInRun) {
            run.add(new Waiting(next.id(), next.deadlineMillis, next.earlyOutcome));
        }
        // If this process dies, the next owner need not wait as long for the dead letter as this one would.
        long deadline = message.deadLetterSent ? now + message.partition.ackDeadlineMillis() : message.deadlineMillis;
        return new ClientLease(
                message.id(), message.lease().orderingKey(), message.size, deadline, message.deadLetterReason, run);
    }
}
