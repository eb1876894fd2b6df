package dev.serai.kafka.admin;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.common.primitives.ImmutableLongArray;
import com.google.pubsub.v1.SeekRequest;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.deadletter.DistinctMessages;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.rules.ResourceRules;
import dev.serai.broker.internal.rules.SnapshotRules;
import dev.serai.kafka.catalog.KafkaCatalog;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.fetch.LogReader;
import dev.serai.kafka.group.DeliveryLoop;
import dev.serai.kafka.progress.KafkaPartition;
import dev.serai.kafka.progress.LogTruncations;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.LogRecord;
import dev.serai.kafka.record.PartitionProgress;
import dev.serai.kafka.record.RedriveSelection;
import dev.serai.kafka.record.SnapshotEntry;
import dev.serai.kafka.record.SubscriptionEntry;
import dev.serai.kafka.record.TopicEntry;
import dev.serai.kafka.retention.RetainedOffsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.LongStream;

/**
 * Moves a subscription: it works out each partition's new backlog, and commits them as its next generation. It blocks.
 */
public final class Seeker {

    /**
     * What a subscription's backlog is to be after a seek.
     *
     * @param backlogs one for each partition
     * @param includes which of the redriven records in them the subscription is to have, unless it has their messages
     *     anyway
     * @param targets the other subscriptions that such records may have been redriven to
     */
    private record Destination(List<Backlog> backlogs, Predicate<LogRecord> includes, ImmutableLongArray targets) {}

    private final SubscriptionInspector inspector;
    private final KafkaCluster cluster;
    private final TopologyTopic topology;
    private final LogTruncations truncations;
    private final DeliveryLoop loop;

    public Seeker(
            SubscriptionInspector inspector,
            KafkaCluster cluster,
            TopologyTopic topology,
            LogTruncations truncations,
            DeliveryLoop loop) {
        this.inspector = inspector;
        this.cluster = cluster;
        this.topology = topology;
        this.truncations = truncations;
        this.loop = loop;
    }

    /** Returns once the seek is committed, and this node's consumers have followed it. */
    public void seek(SeekRequest request, LogReader reader) {
        ResourceRules.check(request);
        KafkaCatalog catalog = inspector.currentCatalog();
        SubscriptionView view = inspector.viewAttached(catalog, request.getSubscription());
        Destination destination = request.hasTime() ? fromTime(view, request) : fromSnapshot(catalog, view, request);
        List<Backlog> backlogs = destination.backlogs();
        view.partitions()
                .forEach(each -> backlogs.get(each.number()).extendTo(each.end().offset()));
        RedriveSelection redriven = select(view, destination, reader);
        List<PartitionProgress> starts = view.partitions().stream()
                .map(partition -> PartitionProgress.startingWith(
                        backlogs.get(partition.number()), partition.end(), partition.totals()))
                .toList();
        KafkaFailures.await(topology.edit(draft -> {
            SubscriptionEntry entry = draft.subscription(request.getSubscription());
            if (draft.isObsolete(view.entry().partitionId(0))) {
                throw new BrokerException(
                        Code.ABORTED, entry.name() + " was moved, detached or recreated meanwhile: seek again.");
            }
            draft.restart(entry.with(redriven), starts);
        }));
        loop.awaitRound();
    }

    private RedriveSelection select(SubscriptionView view, Destination destination, LogReader reader) {
        RedrivenRecords records = new RedrivenRecords(reader, view, destination.backlogs());
        ImmutableLongArray targets = ImmutableLongArray.copyOf(LongStream.concat(
                        destination.targets().stream(),
                        LongStream.of(view.entry().id()))
                .distinct());
        List<ImmutableRangeSet<Long>> omitted = new ArrayList<>();
        for (int p = 0; p < view.topic().partitions(); p++) {
            DistinctMessages distinct = new DistinctMessages(records::published, view.expiredUpToMillis());
            RangeSet<Long> offsets = TreeRangeSet.create();
            records.forEachRedriven(p, record -> {
                if (!destination.includes().test(record)
                        || !view.entry().passesFilter(record)
                        || !distinct.add(record.message().decodeUnderFirstId())) {
                    offsets.add(Range.closedOpen(record.offset(), record.offset() + 1));
                }
            });
            omitted.add(ImmutableRangeSet.copyOf(offsets));
        }
        return new RedriveSelection(targets, view.ends(), omitted);
    }

    private Destination fromSnapshot(KafkaCatalog catalog, SubscriptionView view, SeekRequest request) {
        SnapshotEntry snapshot = catalog.snapshot(request.getSnapshot());
        if (snapshot.topicId() != view.topic().id()) {
            throw SnapshotRules.ofAnotherTopic(request);
        }
        List<Backlog> backlogs = view.partitions().stream()
                .map(each -> truncations.backlogOf(snapshot, view.topic(), each.number(), each.end()))
                .toList();
        return new Destination(
                backlogs,
                record -> snapshot.includes(record, view.entry().id()),
                ImmutableLongArray.builder()
                        .addAll(snapshot.redriven().targets())
                        .add(snapshot.source())
                        .build());
    }

    /** From this time on: what is unacked, and what was acked but is retained. */
    private Destination fromTime(SubscriptionView view, SeekRequest request) {
        TopicEntry topic = view.topic();
        ImmutableLongArray ends = LogPosition.offsets(view.ends());
        long millis = Instant.ofEpochSecond(
                        request.getTime().getSeconds(), request.getTime().getNanos())
                .plusNanos(999_999)
                .toEpochMilli();
        ImmutableLongArray from = cluster.since(topic, millis, ends);
        ImmutableLongArray retained = RetainedOffsets.floors(
                cluster, topic, List.of(view.entry()), ends, view.at().wall());
        List<Backlog> backlogs = new ArrayList<>();
        for (KafkaPartition partition : view.partitions()) {
            int p = partition.number();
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
        SubscriptionEntry entry = view.entry();
        return new Destination(
                backlogs,
                record -> (record.target() == entry.id() && record.offset() >= retained.get(record.partition()))
                        || (view.partitions().get(record.partition()).isUnacked(record.offset())
                                && entry.receives(record)),
                entry.redriven().targets());
    }
}
