package dev.serai.kafka.admin;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.ImmutableLongArray;
import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.Snapshot;
import dev.serai.broker.Snapshots;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.ResourceRules;
import dev.serai.broker.internal.rules.SnapshotRules;
import dev.serai.kafka.catalog.KafkaCatalog;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.concurrent.OpenCalls;
import dev.serai.kafka.record.SnapshotEntry;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * {@link Snapshots} on Kafka. A snapshot is a copy of each partition's backlog, in the catalog. The clean-up keeps the
 * records that it needs.
 */
public final class KafkaSnapshots implements Snapshots {

    private final OpenCalls calls;
    private final AdminCalls readingCalls;
    private final SubscriptionInspector inspector;
    private final TopologyTopic topology;

    public KafkaSnapshots(
            OpenCalls calls, AdminCalls readingCalls, SubscriptionInspector inspector, TopologyTopic topology) {
        this.calls = calls;
        this.readingCalls = readingCalls;
        this.inspector = inspector;
        this.topology = topology;
    }

    @Override
    public CompletableFuture<Snapshot> create(CreateSnapshotRequest request) {
        return readingCalls.supply(reader -> {
            ResourceRules.check(request);
            KafkaCatalog catalog = inspector.currentCatalog();
            catalog.checkSnapshotNameIsFree(request.getName());
            SubscriptionView view = inspector.viewAttached(catalog, request.getSubscription());
            long oldest = BacklogEstimate.of(reader, view).oldestMillis();
            List<ImmutableLongArray> backlogs = view.partitions().stream()
                    .map(each -> ImmutableLongArray.copyOf(each.backlog().export()))
                    .toList();
            return KafkaFailures.await(topology.change(draft -> {
                draft.checkSnapshotNameIsFree(request.getName());
                Snapshot settings =
                        SnapshotRules.taken(
                                        request,
                                        !draft.hasTopic(view.topic()),
                                        oldest,
                                        view.at().wall())
                                .toBuilder()
                                .setTopic(view.topic().settings().getName())
                                .build();
                draft.createSnapshot(settings, view.entry(), backlogs, view.ends());
                return settings;
            }));
        });
    }

    @Override
    public CompletableFuture<Snapshot> get(String snapshot) {
        return calls.supply(() -> {
            Names.checkSnapshot(snapshot);
            return topology.current().snapshot(snapshot).settings();
        });
    }

    @Override
    public CompletableFuture<Snapshot> update(Snapshot snapshot, FieldMask mask) {
        requireNonNull(mask);
        return calls.start(() -> {
            Names.checkSnapshot(snapshot.getName());
            return topology.change(draft -> draft.updateSnapshot(snapshot, mask));
        });
    }

    @Override
    public CompletableFuture<Void> delete(String snapshot) {
        return calls.start(() -> {
            Names.checkSnapshot(snapshot);
            return topology.edit(draft -> draft.deleteSnapshot(snapshot));
        });
    }

    @Override
    public CompletableFuture<List<Snapshot>> list(String project) {
        return calls.supply(() -> {
            Names.checkProject(project);
            return topology.current()
                    .snapshotsIn(project)
                    .map(SnapshotEntry::settings)
                    .toList();
        });
    }
}
