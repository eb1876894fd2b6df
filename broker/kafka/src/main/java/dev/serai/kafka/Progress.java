package dev.serai.kafka;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.common.primitives.ImmutableLongArray;
import com.google.protobuf.ByteString;
import dev.serai.broker.internal.delivery.state.Attempts;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.FailureSummary;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that the next owner of a {@link Slot} needs, as one record, which is therefore stored whole or not at all. Times
 * are wall times.
 *
 * @param folded the ledger's offset of the last {@link Order} that this takes in
 * @param clean whether its owner let go of the slot, as opposed to being at work or having died at it
 * @param backlog as {@link Backlog#export} gives it
 * @param end how far the partition had been read
 * @param local the offsets in flight in the owner's own process, as ranges
 * @param away the leases that outlive an owner
 * @param runs the followers of those leases
 */
record Progress(
        long folded,
        boolean clean,
        ImmutableLongArray backlog,
        LogPosition end,
        ImmutableLongArray local,
        List<Away> away,
        List<History> histories,
        Totals totals,
        Hints hints,
        List<StoredRun> runs) {

    /** A lease that is settled by ticket. With {@code giveUp}, its message is on its way to the dead letters. */
    record Away(Ticket ticket, long deadline, @Nullable String giveUp) {}

    /** One of the {@link Runs}, behind the lease of the offset {@code leader}. */
    record StoredRun(long leader, long key, List<Waiting> followers) {

        private static StoredRun read(Wire.In in) {
            return new StoredRun(
                    in.number(),
                    in.number(),
                    in.list(each -> new Waiting(Ticket.read(each), each.number(), each.optionalText(), each.text())));
        }

        private void write(Wire.Out out) {
            out.number(leader).number(key).list(followers, (follower, to) -> {
                follower.ticket().write(to);
                to.number(follower.deadline()).text(follower.outcome()).text(follower.reason());
            });
        }
    }

    /** A {@link Follower}, with the kind and the reason of its outcome once its client has settled it. */
    record Waiting(Ticket ticket, long deadline, @Nullable String outcome, String reason) {}

    /** How a message has fared. */
    record History(
            long offset,
            Attempts attempts,
            long retryAt,
            @Nullable String lastError) {}

    /**
     * What only an owner at work can know, for reports.
     *
     * @param running the offset of the delivery that started first, if any has
     */
    record Hints(FailureSummary.@Nullable BlockedKeys blocked, long running, long runningSince) {
        static final Hints EMPTY = new Hints(null, NONE, 0);
    }

    static Progress startingWith(Backlog backlog, LogPosition end, List<History> histories, Totals totals) {
        return new Progress(
                NONE,
                true,
                ImmutableLongArray.copyOf(backlog.export()),
                end,
                ImmutableLongArray.of(),
                List.of(),
                histories,
                totals,
                Hints.EMPTY,
                List.of());
    }

    /** The start of a backlog of the log as it was at {@code end}, from which nothing has been read. */
    static Progress startingWith(Backlog backlog, LogPosition end, Totals totals) {
        return startingWith(backlog, end.at(backlog.cursor()), List.of(), totals);
    }

    static long foldedIn(ByteString record) {
        return new Wire.In(record).number();
    }

    static Progress decode(ByteString record) {
        Wire.In in = new Wire.In(record);
        long folded = in.number();
        boolean clean = in.flag();
        ImmutableLongArray backlog = in.numbers();
        long end = in.number();
        ImmutableLongArray local = in.numbers();
        List<Away> away = in.list(each -> new Away(Ticket.read(each), each.number(), each.optionalText()));
        List<History> histories = in.list(each -> new History(
                each.number(), new Attempts(each.count(), each.count()), each.number(), each.optionalText()));
        Totals totals = Totals.read(in);
        Hints hints = new Hints(
                in.flag() ? new FailureSummary.BlockedKeys(in.count(), in.number(), in.count()) : null,
                in.number(),
                in.number());
        List<StoredRun> runs = in.isAtEnd() ? List.of() : in.list(StoredRun::read);
        int leaderEpoch = in.isAtEnd() ? LogPosition.UNKNOWN_EPOCH : in.count();
        return new Progress(
                folded, clean, backlog, new LogPosition(end, leaderEpoch), local, away, histories, totals, hints, runs);
    }

    ByteString encode() {
        Wire.Out out = new Wire.Out()
                .number(folded)
                .flag(clean)
                .numbers(backlog)
                .number(end.offset())
                .numbers(local);
        out.list(away, (lease, to) -> {
            lease.ticket().write(to);
            to.number(lease.deadline()).text(lease.giveUp());
        });
        out.list(histories, (history, to) -> to.number(history.offset())
                .number(history.attempts().failures())
                .number(history.attempts().crashes())
                .number(history.retryAt())
                .text(history.lastError()));
        totals.write(out);
        FailureSummary.BlockedKeys blocked = hints.blocked();
        out.flag(blocked != null);
        if (blocked != null) {
            out.number(blocked.keys()).number(blocked.oldest()).number(blocked.waiting());
        }
        out.number(hints.running()).number(hints.runningSince());
        return out.list(runs, StoredRun::write).number(end.leaderEpoch()).done();
    }

    /** The lowest offset that is owed, or will be. */
    long floor() {
        return backlog.get(backlog.length() > 1 ? 1 : 0);
    }

    Backlog restoreBacklog() {
        OffsetSet gaps = new OffsetSet();
        gaps.addRanges(backlog.subArray(1, backlog.length()).toArray());
        return new Backlog(backlog.get(0), gaps, end.offset());
    }
}
