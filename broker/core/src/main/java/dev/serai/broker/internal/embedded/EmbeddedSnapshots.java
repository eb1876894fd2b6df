package dev.serai.broker.internal.embedded;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.Snapshot;
import dev.serai.broker.Snapshots;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.ResourceRules;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** {@link Snapshots} on the embedded engine. */
final class EmbeddedSnapshots implements Snapshots {

    private final EngineClient client;

    EmbeddedSnapshots(EngineClient client) {
        this.client = client;
    }

    @Override
    public CompletableFuture<Snapshot> create(CreateSnapshotRequest request) {
        return client.changeBacklog(
                request.getSubscription(), () -> ResourceRules.check(request), engine -> engine.snapshots()
                        .create(request));
    }

    @Override
    public CompletableFuture<Snapshot> get(String snapshot) {
        return client.read(
                () -> Names.checkSnapshot(snapshot),
                engine -> engine.snapshots().get(snapshot).settings());
    }

    @Override
    public CompletableFuture<Snapshot> update(Snapshot snapshot, FieldMask mask) {
        requireNonNull(mask);
        return client.change(() -> Names.checkSnapshot(snapshot.getName()), engine -> engine.snapshots()
                .update(snapshot, mask));
    }

    @Override
    public CompletableFuture<Void> delete(String snapshot) {
        return client.run(() -> Names.checkSnapshot(snapshot), engine -> engine.snapshots()
                .delete(snapshot));
    }

    @Override
    public CompletableFuture<List<Snapshot>> list(String project) {
        return client.read(
                () -> Names.checkProject(project), engine -> engine.snapshots().in(project));
    }
}
