package dev.serai.kafka.progress;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.ImmutableLongArray;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.partition.ClientLease;
import dev.serai.broker.internal.delivery.partition.DeliveryCounters;
import dev.serai.broker.internal.delivery.partition.DeliveryIdIssuer;
import dev.serai.broker.internal.delivery.partition.PartitionRecovery;
import dev.serai.broker.internal.delivery.partition.RunningDelivery;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.message.MessageIds;
import dev.serai.broker.internal.status.Symptoms;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.broker.spi.ProgressStore;
import dev.serai.kafka.record.HistoryPage;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.PartitionProgress;
import dev.serai.kafka.record.PostedCommand;
import dev.serai.kafka.record.SubscriptionEntry;
import java.util.List;
import java.util.NavigableMap;

/**
 * A {@link SubscriptionPartition} that is loaded from a {@link PartitionProgress}, and can be stored as one. It does no
 * I/O. The owner delivers from one, and any node makes a passive copy to report on the partition or to apply its
 * waiting commands.
 */
public final class KafkaPartition {

    /** Each is part of the stored progress, whose size this bounds. */
    private static final int MAX_CLIENT_LEASES = 20_000;

    private final SubscriptionPartition leases;
    private final AttemptHistories histories;
    private final PartitionProgress.Hints storedHints;
    private final boolean wasClean;
    private long lastCommand;
    private LogPosition end;
    private Runnable onChange = () -> {};

    /**
     * Loads a partition.
     *
     * @param epoch that of this node's claim, or {@link DeliveryId#NO_EPOCH} for a copy
     */
    public KafkaPartition(
            PartitionId id,
            Subscription settings,
            long messageIdPrefix,
            PartitionProgress stored,
            long epoch,
            DeliveryCounters counters,
            ClockReading at) {
        histories = new AttemptHistories(stored.histories(), stored.longestDelayMillis());
        lastCommand = stored.lastCommand();
        end = stored.end();
        wasClean = stored.clean();
        storedHints = stored.hints();
        leases = new SubscriptionPartition(
                id,
                offset -> MessageIds.of(messageIdPrefix, offset),
                settings,
                stored.restoreBacklog(),
                stored.totals(),
                new DeliveryIdIssuer(epoch, 0, end.offset()),
                new Changes(),
                counters);
        restore(stored, at);
    }

    /** A passive copy of one partition of a subscription. */
    public static KafkaPartition copy(SubscriptionEntry entry, int number, PartitionProgress stored, ClockReading at) {
        return new KafkaPartition(
                entry.partitionId(number),
                entry.settings(),
                entry.messageIdPrefix(number),
                stored,
                DeliveryId.NO_EPOCH,
                new DeliveryCounters(),
                at);
    }

    /** The delivery runtime's side of it: its backlog, and what it has given out. */
    public SubscriptionPartition leases() {
        return leases;
    }

    public PartitionId id() {
        return leases.id();
    }

    public int number() {
        return id().number();
    }

    public Backlog backlog() {
        return leases.backlog();
    }

    public boolean isUnacked(long offset) {
        return backlog().contains(offset);
    }

    public Totals totals() {
        return leases.totals();
    }

    /** The end of the log, as far as this partition knows it. */
    public LogPosition end() {
        return end;
    }

    /** See {@link PartitionProgress#lastCommand}. */
    public long lastCommand() {
        return lastCommand;
    }

    /** Whether the last owner released it, and did not crash. */
    public boolean wasClean() {
        return wasClean;
    }

    /** The hints in the progress that this was loaded from. */
    public PartitionProgress.Hints storedHints() {
        return storedHints;
    }

    /** Has a listener called whenever there is something new to store. */
    public void onChange(Runnable listener) {
        onChange = listener;
    }

    /** Encodes the attempts that have changed. Until then, each change takes memory of its own. */
    public void collectChanges(ClockReading at) {
        histories.update(leases, at);
    }

    /** The attempts that a message has used, and its last error. */
    public Symptoms.Failing failing(long offset, ClockReading at) {
        collectChanges(at);
        return histories.failing(leases, offset, at);
    }

    /** Adds the offsets up to this position to the backlog, unless it has them already. */
    public void extendTo(LogPosition position) {
        if (position.offset() > end.offset()
                || (position.offset() == end.offset() && end.leaderEpoch() == LogPosition.UNKNOWN_EPOCH)) {
            end = position;
            backlog().extendTo(end.offset());
        }
    }

    /** Extends the backlog as far as the command's sender knew the log, and then applies the command. */
    public void apply(PostedCommand posted, long now) {
        extendTo(posted.provenEnd());
        leases.apply(posted.command(), now);
    }

    /** Applies those of the progress topic's commands, given by their offsets there, that it does not include yet. */
    public void applyNew(NavigableMap<Long, PostedCommand> commands, long now) {
        commands.tailMap(lastCommand, false).forEach((offset, posted) -> {
            apply(posted, now);
            lastCommand = offset;
        });
    }

    /** A command that takes messages out of this partition, which must have been extended to the end of its log. */
    public PostedCommand removal(PartitionCommand command) {
        return new PostedCommand(id(), command, end.leaderEpoch());
    }

    /** The hints as they are now, which only the partition's owner knows. */
    public PartitionProgress.Hints presentHints(ClockReading at) {
        RunningDelivery oldest = requireNonNullElse(leases.oldestRunning(), new RunningDelivery(NONE, at.elapsed()));
        return new PartitionProgress.Hints(
                leases.failures().blockedKeys(), oldest.offset(), at.toWall(oldest.startedAtMillis()));
    }

    /** Its progress as it would be stored now. See {@link PartitionProgress} for the arguments. */
    public PartitionProgress progress(ClockReading at, boolean clean, PartitionProgress.Hints hints) {
        collectChanges(at);
        return new PartitionProgress(
                lastCommand,
                clean,
                ImmutableLongArray.copyOf(backlog().export()),
                end,
                histories.localLeases(),
                ClientLease.allOf(leases, at.elapsed()).stream()
                        .map(lease -> lease.withDeadlines(at::toWall))
                        .toList(),
                histories.pages(),
                histories.longestDelayMillis(),
                totals(),
                hints);
    }

    /** The start of its next generation, on a log that is intact up to this position. Its leases are left behind. */
    PartitionProgress restartedAt(LogPosition intact, ClockReading at) {
        collectChanges(at);
        long kept = Math.min(intact.offset(), end.offset());
        return PartitionProgress.startingWith(
                backlog().truncatedAt(kept),
                intact.at(kept),
                HistoryPage.of(histories.pages().stream()
                        .flatMap(HistoryPage::histories)
                        .filter(each -> each.offset() < kept)),
                histories.longestDelayMillis(),
                totals());
    }

    private void restore(PartitionProgress stored, ClockReading at) {
        OffsetSet localLeases = new OffsetSet();
        localLeases.addRanges(stored.localLeases().toArray());
        List<ClientLease> clientLeases = stored.clientLeases().stream()
                .map(lease -> lease.withDeadlines(at::toLeaseDeadline))
                .toList();
        PartitionRecovery recovery = new PartitionRecovery(leases, localLeases, clientLeases, at.elapsed());
        stored.histories().stream()
                .flatMap(HistoryPage::histories)
                .forEach(each -> recovery.restoreAttempts(
                        each.offset(), each.attempts(), at.toElapsed(each.retryAt()), stored.longestDelayMillis()));
        recovery.restoreLeases();
    }

    /** The progress is stored whole, on a timer, so there is little to do for each change. */
    private final class Changes implements ProgressStore {
        @Override
        public int maxClientLeases() {
            return MAX_CLIENT_LEASES;
        }

        @Override
        public void changed() {
            onChange.run();
        }

        @Override
        public void failed(long offset, String reason) {
            histories.failed(offset, reason);
        }
    }
}
