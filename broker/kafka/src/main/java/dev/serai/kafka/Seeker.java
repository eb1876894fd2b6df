package dev.serai.kafka;

import static dev.serai.broker.subscription.OffsetSet.NONE;

import com.google.common.primitives.ImmutableLongArray;
import com.google.pubsub.v1.SeekRequest;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.rules.ResourceRules;
import dev.serai.broker.rules.SnapshotRules;
import dev.serai.broker.subscription.Backlog;
import dev.serai.broker.subscription.OffsetSet;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Moves a subscription: it works out each partition's new backlog, and commits them as its next generation. It blocks. */
final class Seeker {

    private Seeker() {}

    static void seek(Node node, SeekRequest request) {
        ResourceRules.check(request);
        Inspector inspector = new Inspector(node);
        Catalog catalog = inspector.settledCatalog();
        Standing standing = inspector.look(catalog, request.getSubscription());
        standing.entry().checkAttached();
        List<Backlog> backlogs = request.hasTime()
                ? fromTime(node.cluster, standing, request)
                : fromSnapshot(node.truncations, catalog, standing, request);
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
            draft.catalog.put(entry.restartedAt(starts));
        }));
        node.loop.pass();
    }

    private static List<Backlog> fromSnapshot(
            Truncations truncations, Catalog catalog, Standing standing, SeekRequest request) {
        SnapshotEntry snapshot = catalog.snapshots.get(request.getSnapshot());
        if (snapshot.topicId() != standing.topic().id()) {
            throw SnapshotRules.ofAnotherTopic(request);
        }
        return standing.partitions().stream()
                .map(each -> snapshot.backlog(truncations, standing.topic(), each.slot.partition(), each.end()))
                .toList();
    }

    /** From this time on: what is unacked, and what was acked but is retained. */
    private static List<Backlog> fromTime(Cluster cluster, Standing standing, SeekRequest request) {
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
        return backlogs;
    }
}
