package dev.serai.routes.migrate;

import static dev.serai.broker.BrokerException.await;

import com.google.common.collect.Comparators;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.table.SortedTable;
import dev.serai.broker.internal.text.Amounts;
import dev.serai.routes.bridge.WayBack;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Works out where the groups that were cut over can go on, once both sides hold everything up to the fence. */
final class Proposer {

    private static final int MAX_NAMED = 10;

    /** Takes one part's records in order. The first that the subscription has not processed is the place to restart. */
    private static final class Tally {
        private final List<Position> firstTwice = new ArrayList<>();
        private @Nullable Position next;
        private @Nullable Position lastProcessed;
        private long twice;
        private long copiesFound;

        void add(Position position, Unacked.Standing standing) {
            if (next == null) {
                if (standing == Unacked.Standing.HELD || standing == Unacked.Standing.UNFIT) {
                    next = position;
                } else {
                    lastProcessed = position;
                }
            } else if (standing == Unacked.Standing.ABSENT && ++twice <= MAX_NAMED) {
                firstTwice.add(position);
            }
        }

        String checkpoint(Span span, Position stopped) {
            if (next == null && List.of(Span.CLOSED, Span.GONE).contains(span.note())) {
                return "SHARD_END";
            }
            Position last = lastProcessed;
            if (last == null) {
                return PositionsFile.checkpointBefore(stopped);
            }
            boolean inAggregate =
                    last.index() > 0 || (next != null && next.offset().equals(last.offset()));
            return PositionsFile.checkpointBefore(
                    inAggregate ? new Position(last.offset(), last.index() + 1) : last.nextOffset());
        }
    }

    private Proposer() {}

    static Proposal propose(Leg leg, List<Leg> waysBack, Site site, Folder.Handover handover)
            throws IOException, InterruptedException {
        Folder folder = leg.folder(site);
        Subscription subscription = await(site.broker().getSubscription(handover.subscription()));
        try (Scratch scratch = Scratch.at(folder.resolve(BacklogCopy.temporaryId(subscription.getName())));
                BacklogCopy copy = new BacklogCopy(site, subscription)) {
            Unacked unacked = new Unacked(leg, site, subscription, scratch.table());
            List<WayBack> rules =
                    waysBack.stream().map(back -> back.asWayBack(site)).toList();
            copy.read(message -> unacked.add(message, rules.stream().anyMatch(back -> back.leavesOut(message)
                    .isEmpty())));
            unacked.finish();
            if (!unacked.caveat().isEmpty()) {
                throw Refusal.of("No positions can be proposed for '" + leg.name() + "'." + unacked.caveat());
            }
            List<Proposal.Restart> restarts = new ArrayList<>();
            for (Span span : folder.fence().spans()) {
                if (!leg.reaches(span, subscription, handover.next())) {
                    continue;
                }
                Position stopped = handover.next().getOrDefault(span.part(), Position.ZERO);
                Tally tally = new Tally();
                // The group may have consumed an echo before it stopped.
                Position from = unacked.hasOthers() ? span.from() : Comparators.max(stopped, span.from());
                leg.log().read(span.between(from, span.to()), record -> {
                    unacked.noteIfEcho(record);
                    if (!record.position().isBefore(stopped)) {
                        tally.add(record.position(), unacked.of(span, record));
                        tally.copiesFound += unacked.holdsCopyOf(span, record) ? 1 : 0;
                    }
                });
                requireRecords(unacked.copiesIn(span, stopped) - tally.copiesFound, span, subscription);
                Position next = Objects.requireNonNullElse(tally.next, span.to());
                String checkpoint = leg.log().hasOffsets() ? null : tally.checkpoint(span, stopped);
                restarts.add(new Proposal.Restart(span.name(), next, checkpoint, tally.twice, tally.firstTwice));
            }
            requireEchoes(unacked, subscription, waysBack, site, scratch.table());
            return new Proposal(leg.name(), handover.group(), subscription.getName(), restarts);
        }
    }

    /** No position leads a group to a record that the source has expired or compacted. */
    private static void requireRecords(long gone, Span span, Subscription subscription) {
        if (gone > 0) {
            throw Refusal.of(span.name() + " no longer has " + Amounts.count(gone, "record")
                    + " that the subscription '"
                    + Names.id(subscription.getName()) + "' has not acked, so no positions are proposed. Let the"
                    + " subscription's consumers process its oldest messages, and run the step again.");
        }
    }

    /** No position leads a group to a message that never reached the source. */
    private static void requireEchoes(
            Unacked unacked, Subscription subscription, List<Leg> waysBack, Site site, SortedTable table) {
        List<String> named = new ArrayList<>();
        LongAdder stranded = new LongAdder();
        unacked.forEachWithoutEcho(id -> {
            stranded.increment();
            if (named.isEmpty()) {
                named.add(id);
            }
        });
        if (!named.isEmpty()) {
            throw Refusal.of("The source lacks " + Amounts.count(stranded.sum(), "message") + " that the subscription '"
                    + Names.id(subscription.getName()) + "' has not acked, so no positions are proposed. "
                    + whyStranded(named.get(0), waysBack, site, table)
                    + " Let the subscription's consumers process what is lacking, and run the step again.");
        }
    }

    private static String whyStranded(String id, List<Leg> waysBack, Site site, SortedTable table) {
        for (Leg back : waysBack) {
            var unusedCaveat = Absences.load(back, site, table);
            Optional<ByteString> reason = table.get(TableKeys.QUARANTINED.of(id));
            if (reason.isPresent()) {
                return "The bridge '" + back.name() + "' quarantined message " + id + ": "
                        + Text.line(reason.get().toStringUtf8());
            }
        }
        return "Message " + id + " is older than the way back's subscription, is left out by its filter, was published"
                + " during the rollback, has expired from the source, or went back to a topic that the group does not read.";
    }
}
