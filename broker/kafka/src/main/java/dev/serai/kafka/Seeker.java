package dev.serai.kafka;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.common.primitives.ImmutableLongArray;
import com.google.pubsub.v1.SeekRequest;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.rules.DistinctMessages;
import dev.serai.broker.internal.rules.ResourceRules;
import dev.serai.broker.internal.rules.SnapshotRules;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.LongStream;

/** Moves a subscription: it works out each partition's new backlog, and commits them as its next generation. It blocks. */
final class Seeker {

    /**
     * Where a seek leads.
     *
     * @param backlogs one for each partition
     * @param gives which of the redriven records in them the subscription is to have, unless it has their messages anyway
     * @param targets the other subscriptions that such records may have been redriven to
     */
    private record Destination(List<Backlog> backlogs, Predicate<LogRecord> gives, ImmutableLongArray targets) {}

    private Seeker() {}

    static void seek(Node node, SeekRequest request) {
        ResourceRules.check(request);
        Inspector inspector = new Inspector(node);
        Catalog catalog = inspector.settledCatalog();
        Standing standing = inspector.look(catalog, request.getSubscription());
        standing.entry().checkAttached();
        Destination destination = request.hasTime()
                ? fromTime(node.cluster, standing, request)
                : fromSnapshot(node.truncations, catalog, standing, request);
        List<Backlog> backlogs = destination.backlogs();
        standing.partitions().forEach(each -> backlogs.get(each.slot.partition())
                .extendTo(each.end().offset()));
        RedriveSelection redriven = select(node.readers, standing, destination);
        List<Progress> starts = standing.partitions().stream()
                .map(partition -> Progress.startingWith(
                        backlogs.get(partition.slot.partition()), partition.end(), partition.totals()))
                .toList();
        Failures.await(node.topology.edit(draft -> {
            SubscriptionEntry entry = draft.catalog.subscriptions.get(request.getSubscription());
            if (draft.catalog.hasRetired(standing.entry().slot(0))) {
                throw new BrokerException(
                        Code.ABORTED, entry.name() + " was moved, detached or recreated meanwhile: seek again.");
            }
            draft.catalog.put(entry.with(redriven).restartedAt(starts));
        }));
        node.loop.pass();
    }

    private static RedriveSelection select(Readers readers, Standing standing, Destination destination) {
        BacklogReader reader = new BacklogReader(readers, standing, destination.backlogs());
        ImmutableLongArray targets = ImmutableLongArray.copyOf(LongStream.concat(
                        destination.targets().stream(),
                        LongStream.of(standing.entry().id()))
                .distinct());
        List<ImmutableRangeSet<Long>> omitted = new ArrayList<>();
        for (int p = 0; p < standing.topic().partitions(); p++) {
            DistinctMessages distinct = new DistinctMessages(reader::published, standing.expiredUpToMillis());
            RangeSet<Long> offsets = TreeRangeSet.create();
            reader.forEachRedriven(p, record -> {
                if (!destination.gives().test(record)
                        || !standing.entry().passesFilter(record)
                        || !distinct.add(record.message().decodeUnderFirstId())) {
                    offsets.add(Range.closedOpen(record.offset(), record.offset() + 1));
                }
            });
            omitted.add(ImmutableRangeSet.copyOf(offsets));
        }
        return new RedriveSelection(targets, standing.ends(), omitted);
    }

    private static Destination fromSnapshot(
            Truncations truncations, Catalog catalog, Standing standing, SeekRequest request) {
        SnapshotEntry snapshot = catalog.snapshots.get(request.getSnapshot());
        if (snapshot.topicId() != standing.topic().id()) {
            throw SnapshotRules.ofAnotherTopic(request);
        }
        List<Backlog> backlogs = standing.partitions().stream()
                .map(each -> snapshot.backlog(truncations, standing.topic(), each.slot.partition(), each.end()))
                .toList();
        return new Destination(
                backlogs,
                record -> snapshot.gives(record, standing.entry().id()),
                ImmutableLongArray.builder()
                        .addAll(snapshot.redriven().targets())
                        .add(snapshot.source())
                        .build());
    }

    /** From this time on: what is unacked, and what was acked but is retained. */
    private static Destination fromTime(Cluster cluster, Standing standing, SeekRequest request) {
        TopicEntry topic = standing.topic();
        ImmutableLongArray ends = LogPosition.offsets(standing.ends());
        long millis = Instant.ofEpochSecond(
                        request.getTime().getSeconds(), request.getTime().getNanos())
                .plusNanos(999_999)
                .toEpochMilli();
        ImmutableLongArray from = cluster.since(topic, millis, ends);
        ImmutableLongArray retained = Retention.floors(
                cluster, topic, List.of(standing.entry()), ends, standing.at().wall());
        List<Backlog> backlogs = new ArrayList<>();
        for (Partition partition : standing.partitions()) {
            int p = partition.slot.partition();
            Backlog old = partition.backlog();
            long cursor = Math.max(from.get(p), Math.min(old.cursor(), retained.get(p)));
            OffsetSet gaps = new OffsetSet();
            for (long offset = old.next(from.get(p));
                    offset != NONE && offset < cursor;
                    offset = old.next(offset + 1)) {
                gaps.add(offset);
            }
            backlogs.add(new Backlog(cursor, gaps, cursor));
        }
        SubscriptionEntry entry = standing.entry();
        return new Destination(
                backlogs,
                record -> (record.target() == entry.id() && record.offset() >= retained.get(record.partition()))
                        || (standing.partitions().get(record.partition()).owes(record.offset())
                                && entry.receives(record)),
                entry.redriven().targets());
    }
}
