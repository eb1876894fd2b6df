package dev.serai.broker.internal.delivery.partition;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static dev.serai.broker.internal.delivery.state.SubscriptionState.NO_KEY;
import static java.util.Comparator.comparingLong;

import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.serai.broker.internal.delivery.state.Attempts;
import dev.serai.broker.internal.delivery.state.Lease;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.delivery.state.SubscriptionState;
import dev.serai.broker.spi.ProgressStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Puts stored leases and attempts back into a new partition. Call {@link #restoreAttempts} for each message that has any,
 * and then {@link #restoreLeases}. The static methods then deal with what the last owner had in flight in its own process.
 */
public final class PartitionRecovery {

    private static final Logger LOG = LoggerFactory.getLogger(PartitionRecovery.class);

    private final SubscriptionPartition partition;
    private final OffsetSet localLeases;
    private final Map<Long, ClientLease> clientLeases;
    private final Map<Long, Attempts> attemptsOfLeased = new HashMap<>();
    private final long now;

    /** The local leases are the offsets that consumers in the last owner's JVM had. */
    public PartitionRecovery(
            SubscriptionPartition partition, OffsetSet localLeases, List<ClientLease> clientLeases, long now) {
        this.partition = partition;
        this.localLeases = localLeases;
        this.clientLeases = Maps.uniqueIndex(clientLeases, lease -> lease.id().offset());
        this.now = now;
    }

    /** See {@link SubscriptionState#restore}. */
    public void restoreAttempts(long offset, Attempts attempts, long retryAtMillis, long longestDelayMillis) {
        if (localLeases.contains(offset) || clientLeases.containsKey(offset)) {
            attemptsOfLeased.put(offset, attempts);
        } else {
            partition.state().restore(offset, attempts, retryAtMillis, longestDelayMillis, now);
        }
    }

    public void restoreLeases() {
        for (long offset = localLeases.next(0); offset != NONE; offset = localLeases.next(offset + 1)) {
            // It ends before any key is blocked, so its message need not be read.
            restore(offset, NO_KEY, ProgressStore.UNKNOWN_SIZE);
        }
        clientLeases.values().forEach(this::restore);
    }

    /** For a new owner after a crash: what was in flight becomes suspect, and what ran alone has used an attempt. */
    public static void afterCrash(SubscriptionPartition partition, long now) {
        for (OutstandingMessage message : localLeasesOf(partition)) {
            if (message.lease().isolated()) {
                LOG.warn(
                        "The process died during attempt {} at message {} of {}, which was in flight at earlier crashes too.{}",
                        message.lease().attempt(),
                        partition.messageId(message.offset),
                        partition.settings().getName(),
                        partition.settings().hasDeadLetterPolicy()
                                ? ""
                                : " Only a dead-letter policy can take it out of the way.");
            }
        }
        afterCrashWithoutWarning(partition, now);
    }

    /** Like {@link #afterCrash}, for a passive copy, of which many may be made. */
    public static void afterCrashWithoutWarning(SubscriptionPartition partition, long now) {
        for (OutstandingMessage message : localLeasesOf(partition)) {
            Lease lease = message.lease();
            if (lease.isolated() && partition.isLastAttempt(lease.attempt())) {
                partition.giveUp(message, SubscriptionPartition.PROCESS_DIED, now);
            } else {
                partition.retryAsSuspect(message, now);
            }
        }
    }

    /** For a process that lives on and has only loaded its progress again: what was in flight is not to blame. */
    public static void afterReload(SubscriptionPartition partition, long now) {
        localLeasesOf(partition).forEach(message -> partition.settle(message, Outcome.TAKEN_BACK, now));
    }

    private static List<OutstandingMessage> localLeasesOf(SubscriptionPartition partition) {
        return partition.outstanding().stream()
                .filter(message -> !message.isClientLease())
                .sorted(comparingLong(message -> message.offset))
                .toList();
    }

    private void restore(ClientLease stored) {
        OutstandingMessage last = restore(stored.id().offset(), stored.keyFingerprint(), stored.size());
        last.deadLetterReason = stored.deadLetterReason();
        partition.identify(last, stored.id());
        partition.setClientDeadline(last, stored.deadlineMillis());
        for (ClientLease.Waiting waiting : stored.run()) {
            OutstandingMessage next = partition.add(waiting.id().offset(), ProgressStore.UNKNOWN_SIZE, null, now);
            partition.identify(next, waiting.id());
            next.deadlineMillis = waiting.deadlineMillis();
            Outcome outcome = waiting.outcome();
            // Its time was not stored, so any backoff counts from now.
            next.earlyOutcome = outcome == null ? null : new Outcome(outcome.kind(), outcome.reason(), now);
            last.nextInRun = next;
            last = next;
        }
    }

    @CanIgnoreReturnValue
    private OutstandingMessage restore(long offset, long keyFingerprint, int size) {
        Lease lease = partition.state().restoreLease(offset, keyFingerprint, attemptsOfLeased.get(offset), now);
        OutstandingMessage message = partition.add(offset, size, lease, now);
        message.restored = true;
        return message;
    }
}
