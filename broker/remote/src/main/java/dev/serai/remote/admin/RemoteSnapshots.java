package dev.serai.remote.admin;

import com.google.cloud.pubsub.v1.stub.SubscriberStub;
import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.DeleteSnapshotRequest;
import com.google.pubsub.v1.GetSnapshotRequest;
import com.google.pubsub.v1.ListSnapshotsRequest;
import com.google.pubsub.v1.ListSnapshotsResponse;
import com.google.pubsub.v1.Snapshot;
import com.google.pubsub.v1.UpdateSnapshotRequest;
import dev.serai.broker.Snapshots;
import dev.serai.remote.connection.ServerConnection;
import dev.serai.remote.connection.UserCalls;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The server's calls for snapshots. */
public final class RemoteSnapshots implements Snapshots {

    private final ServerConnection connection;
    private final SubscriberStub stub;
    private final UserCalls userCalls;
    private final Function<String, CompletableFuture<?>> flushAcks;

    /** {@code flushAcks} completes once the server has a subscription's acks, which a new snapshot must include. */
    public RemoteSnapshots(
            ServerConnection connection,
            SubscriberStub stub,
            UserCalls userCalls,
            Function<String, CompletableFuture<?>> flushAcks) {
        this.connection = connection;
        this.stub = stub;
        this.userCalls = userCalls;
        this.flushAcks = flushAcks;
    }

    @Override
    public CompletableFuture<Snapshot> create(CreateSnapshotRequest request) {
        return userCalls.run(() -> flushAcks
                .apply(request.getSubscription())
                .thenCompose(done -> connection.call(stub.createSnapshotCallable(), request)));
    }

    @Override
    public CompletableFuture<Snapshot> get(String snapshot) {
        var request = GetSnapshotRequest.newBuilder().setSnapshot(snapshot).build();
        return userCalls.run(() -> connection.call(stub.getSnapshotCallable(), request));
    }

    @Override
    public CompletableFuture<Snapshot> update(Snapshot snapshot, FieldMask mask) {
        var request = UpdateSnapshotRequest.newBuilder()
                .setSnapshot(snapshot)
                .setUpdateMask(mask)
                .build();
        return userCalls.run(() -> connection.call(stub.updateSnapshotCallable(), request));
    }

    @Override
    public CompletableFuture<Void> delete(String snapshot) {
        var request = DeleteSnapshotRequest.newBuilder().setSnapshot(snapshot).build();
        return userCalls.runVoid(() -> connection.call(stub.deleteSnapshotCallable(), request));
    }

    @Override
    public CompletableFuture<List<Snapshot>> list(String project) {
        var request = ListSnapshotsRequest.newBuilder().setProject("projects/" + project);
        return userCalls.run(() -> connection.list(
                stub.listSnapshotsCallable(),
                (size, token) -> request.setPageSize(size).setPageToken(token).build(),
                ListSnapshotsResponse::getSnapshotsList,
                ListSnapshotsResponse::getNextPageToken));
    }
}
