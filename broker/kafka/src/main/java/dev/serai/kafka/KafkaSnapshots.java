package dev.serai.kafka;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.ImmutableLongArray;
import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.Snapshot;
import dev.serai.broker.Snapshots;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.ResourceRules;
import dev.serai.broker.internal.rules.SnapshotRules;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A snapshot is a copy of each partition's backlog, in the catalog, which the {@link Janitor} does not trim past. */
final class KafkaSnapshots implements Snapshots {

    private final Node node;

    KafkaSnapshots(Node node) {
        this.node = node;
    }

    @Override
    public CompletableFuture<Snapshot> create(CreateSnapshotRequest request) {
        return node.calls.supply(() -> {
            ResourceRules.check(request);
            Inspector inspector = new Inspector(node);
            Catalog catalog = inspector.settledCatalog();
            catalog.snapshots.checkFree(request.getName());
            Standing standing = inspector.look(catalog, request.getSubscription());
            standing.entry().checkAttached();
            long oldest = Census.of(node.readers, standing).oldestMillis();
            List<ImmutableLongArray> backlogs = standing.partitions().stream()
                    .map(each -> ImmutableLongArray.copyOf(each.backlog().export()))
                    .toList();
            return Failures.await(node.topology.change(draft -> {
                draft.catalog.snapshots.checkFree(request.getName());
                TopicEntry topic =
                        draft.catalog.topics.find(standing.topic().settings().getName());
                boolean deleted =
                        topic == null || topic.id() != standing.topic().id();
                Snapshot settings = SnapshotRules.taken(
                                request, deleted, oldest, standing.at().wall())
                        .toBuilder()
                        .setTopic(standing.topic().settings().getName())
                        .build();
                draft.catalog.put(new SnapshotEntry(
                        draft.catalog.newId(),
                        standing.topic().id(),
                        settings,
                        backlogs,
                        standing.ends(),
                        standing.entry().id(),
                        standing.entry().redriven()));
                return settings;
            }));
        });
    }

    @Override
    public CompletableFuture<Snapshot> get(String snapshot) {
        return node.calls.supply(() -> {
            Names.checkSnapshot(snapshot);
            return node.topology.current().snapshots.get(snapshot).settings();
        });
    }

    @Override
    public CompletableFuture<Snapshot> update(Snapshot snapshot, FieldMask mask) {
        requireNonNull(mask);
        return node.calls.start(() -> {
            Names.checkSnapshot(snapshot.getName());
            return node.topology.change(draft -> {
                SnapshotEntry old = draft.catalog.snapshots.get(snapshot.getName());
                Snapshot settings = ResourceRules.updated(old.settings(), snapshot, mask);
                draft.catalog.put(old.with(settings));
                return settings;
            });
        });
    }

    @Override
    public CompletableFuture<Void> delete(String snapshot) {
        return node.calls.start(() -> {
            Names.checkSnapshot(snapshot);
            return node.topology.edit(draft -> draft.catalog.removeSnapshot(snapshot));
        });
    }

    @Override
    public CompletableFuture<List<Snapshot>> list(String project) {
        return node.calls.supply(() -> {
            Names.checkProject(project);
            return node.topology
                    .current()
                    .snapshots
                    .in(project)
                    .map(SnapshotEntry::settings)
                    .toList();
        });
    }
}
