package dev.serai.kafka.record;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static dev.serai.broker.internal.delivery.state.SubscriptionState.NO_KEY;

import com.google.common.collect.Maps;
import com.google.common.primitives.ImmutableLongArray;
import com.google.protobuf.ByteString;
import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.partition.ClientLease;
import dev.serai.broker.internal.delivery.partition.Outcome;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.FailureSummary;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.spi.ProgressStore;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that the next owner of a subscription's partition needs. It is one record, and so is stored whole or not at all.
 * Its times, the deadlines of its client leases included, are wall times.
 *
 * @param lastCommand the offset, in the progress topic, of the last {@link PostedCommand} that this includes
 * @param clean whether its owner released the partition, as opposed to still running or having died
 * @param backlog as {@link Backlog#export} gives it
 * @param end how far the partition had been read
 * @param localLeases the offsets in flight in the owner's own process, as ranges
 * @param histories in the order of their offsets
 * @param longestDelayMillis the longest retry delay since there were last no histories. It bounds the waits that the next
 *     owner restores. A history has no room for its own delay, since nodes of 0.1.0 must be able to read it.
 * @param totals with no duplicates, since this backend does not deduplicate
 */
public record PartitionProgress(
        long lastCommand,
        boolean clean,
        ImmutableLongArray backlog,
        LogPosition end,
        ImmutableLongArray localLeases,
        List<ClientLease> clientLeases,
        List<HistoryPage> histories,
        long longestDelayMillis,
        Totals totals,
        Hints hints) {

    /**
     * Facts for reports that only a running owner knows.
     *
     * @param running the offset of the delivery that started first, if any has
     */
    public record Hints(FailureSummary.@Nullable BlockedKeys blocked, long running, long runningSince) {
        public static final Hints EMPTY = new Hints(null, NONE, 0);
    }

    /** The run behind the client lease of the offset {@code leader}. Runs are stored after all the fields of 0.1.0. */
    private record Run(long leader, long keyFingerprint, List<ClientLease.Waiting> waiting) {}

    public static PartitionProgress startingWith(
            Backlog backlog, LogPosition end, List<HistoryPage> histories, long longestDelayMillis, Totals totals) {
        return new PartitionProgress(
                NONE,
                true,
                ImmutableLongArray.copyOf(backlog.export()),
                end,
                ImmutableLongArray.of(),
                List.of(),
                histories,
                longestDelayMillis,
                totals,
                Hints.EMPTY);
    }

    /** The start of a backlog of the log as it was at {@code end}, from which nothing has been read. */
    public static PartitionProgress startingWith(Backlog backlog, LogPosition end, Totals totals) {
        return startingWith(backlog, end.at(backlog.cursor()), List.of(), 0, totals);
    }

    /** Reads {@link #lastCommand} alone. */
    public static long lastCommandIn(ByteString record) {
        return new RecordFormat.In(record).number();
    }

    public static PartitionProgress decode(ByteString record) {
        RecordFormat.In in = new RecordFormat.In(record);
        long lastCommand = in.number();
        boolean clean = in.flag();
        ImmutableLongArray backlog = in.numbers();
        long end = in.number();
        ImmutableLongArray localLeases = in.numbers();
        List<ClientLease> leases = in.list(each -> new ClientLease(
                each.deliveryId(), NO_KEY, ProgressStore.UNKNOWN_SIZE, each.number(), each.optionalText(), List.of()));
        List<HistoryPage> histories = HistoryPage.readAll(in);
        Totals totals = new Totals(in.number(), in.number(), in.number(), in.number(), 0);
        Hints hints = new Hints(
                in.flag() ? new FailureSummary.BlockedKeys(in.count(), in.number(), in.count()) : null,
                in.number(),
                in.number());
        List<Run> runs = in.isAtEnd()
                ? List.of()
                : in.list(each -> new Run(each.number(), each.number(), each.list(PartitionProgress::readWaiting)));
        int leaderEpoch = in.isAtEnd() ? LogPosition.UNKNOWN_EPOCH : in.count();
        long longestDelayMillis = in.isAtEnd() ? 0 : in.number();
        return new PartitionProgress(
                lastCommand,
                clean,
                backlog,
                new LogPosition(end, leaderEpoch),
                localLeases,
                withRuns(leases, runs),
                histories,
                longestDelayMillis,
                totals,
                hints);
    }

    public ByteString encode() {
        RecordFormat.Out out = new RecordFormat.Out()
                .number(lastCommand)
                .flag(clean)
                .numbers(backlog)
                .number(end.offset())
                .numbers(localLeases);
        out.list(clientLeases, (lease, to) -> to.deliveryId(lease.id())
                .number(lease.deadlineMillis())
                .text(lease.deadLetterReason()));
        HistoryPage.writeAll(histories, out);
        out.number(totals.deadLettered())
                .number(totals.expired())
                .number(totals.redriven())
                .number(totals.skipped());
        FailureSummary.BlockedKeys blocked = hints.blocked();
        out.flag(blocked != null);
        if (blocked != null) {
            out.number(blocked.keys()).number(blocked.oldest()).number(blocked.waiting());
        }
        out.number(hints.running()).number(hints.runningSince());
        out.list(clientLeases.stream().filter(lease -> !lease.run().isEmpty()).toList(), (lease, to) -> to.number(
                        lease.id().offset())
                .number(lease.keyFingerprint())
                .list(lease.run(), PartitionProgress::writeWaiting));
        out.number(end.leaderEpoch());
        return (longestDelayMillis == 0 ? out : out.number(longestDelayMillis)).done();
    }

    /** The lowest offset that is unacked, or that the next message will get. */
    public long floor() {
        return backlog.get(backlog.length() > 1 ? 1 : 0);
    }

    /** How much of the record its failing messages take. */
    public int historyBytes() {
        return histories.stream().mapToInt(page -> page.bytes().size()).sum();
    }

    /** A new backlog with the stored offsets. */
    public Backlog restoreBacklog() {
        OffsetSet gaps = new OffsetSet();
        gaps.addRanges(backlog.subArray(1, backlog.length()).toArray());
        return new Backlog(backlog.get(0), gaps, end.offset());
    }

    private static List<ClientLease> withRuns(List<ClientLease> leases, List<Run> runs) {
        Map<Long, Run> byLeader = Maps.uniqueIndex(runs, Run::leader);
        return leases.stream()
                .map(lease -> {
                    Run run = byLeader.get(lease.id().offset());
                    return run == null
                            ? lease
                            : new ClientLease(
                                    lease.id(),
                                    run.keyFingerprint(),
                                    lease.size(),
                                    lease.deadlineMillis(),
                                    lease.deadLetterReason(),
                                    run.waiting());
                })
                .toList();
    }

    private static ClientLease.Waiting readWaiting(RecordFormat.In in) {
        DeliveryId id = in.deliveryId();
        long deadline = in.number();
        String kind = in.optionalText();
        String reason = in.text();
        return new ClientLease.Waiting(
                id, deadline, kind == null ? null : new Outcome(Outcome.Kind.valueOf(kind), reason, 0));
    }

    private static void writeWaiting(ClientLease.Waiting waiting, RecordFormat.Out out) {
        Outcome outcome = waiting.outcome();
        out.deliveryId(waiting.id())
                .number(waiting.deadlineMillis())
                .text(outcome == null ? null : outcome.kind().name())
                .text(outcome == null ? "" : outcome.reason());
    }
}
