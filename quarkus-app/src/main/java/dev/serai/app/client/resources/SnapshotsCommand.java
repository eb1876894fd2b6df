package dev.serai.app.client.resources;

import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.DeleteSnapshotRequest;
import com.google.pubsub.v1.ListSnapshotsRequest;
import com.google.pubsub.v1.ListSnapshotsResponse;
import com.google.pubsub.v1.Snapshot;
import dev.serai.app.client.ClientCommand;
import dev.serai.app.client.CommandOutput;
import dev.serai.app.client.ServerClient;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code serai snapshots}. */
@Command(
        name = "snapshots",
        description = "Lists, creates and deletes snapshots.",
        subcommands = {SnapshotsCommand.Listing.class, SnapshotsCommand.Create.class, SnapshotsCommand.Delete.class})
public final class SnapshotsCommand {

    private SnapshotsCommand() {}

    @Command(name = "list", description = "Lists a project's snapshots.", footer = "  serai snapshots list")
    static final class Listing extends ListCommand<Snapshot> {
        @Override
        Page<Snapshot> page(ServerClient client, String parent, String token) {
            ListSnapshotsResponse page = client.subscriber()
                    .listSnapshots(ListSnapshotsRequest.newBuilder()
                            .setProject(parent)
                            .setPageToken(token)
                            .build());
            return new Page<>(page.getSnapshotsList(), page.getNextPageToken());
        }

        @Override
        String name(Snapshot snapshot) {
            return snapshot.getName();
        }
    }

    @Command(
            name = "create",
            description = "Keeps a subscription's backlog, and all that follows it, for seek.",
            footer = "  serai snapshots create before-deploy --subscription billing")
    static final class Create extends ClientCommand {

        @Parameters(paramLabel = "SNAPSHOT", description = "Its id, or its full name.")
        String name = "";

        @Option(names = "--subscription", required = true, paramLabel = "SUBSCRIPTION", description = "Required.")
        String subscription = "";

        @Override
        protected void run(ServerClient client, CommandOutput output) {
            Snapshot snapshot = client.subscriber()
                    .createSnapshot(CreateSnapshotRequest.newBuilder()
                            .setName(client.snapshot(name))
                            .setSubscription(client.subscription(subscription))
                            .build());
            output.line("Created " + snapshot.getName() + ", which lasts until "
                    + Timestamps.toString(snapshot.getExpireTime()) + ".");
        }
    }

    @Command(name = "delete", description = "Deletes a snapshot.", footer = "  serai snapshots delete before-deploy")
    static final class Delete extends ClientCommand {

        @Parameters(paramLabel = "SNAPSHOT", description = "Its id, or its full name.")
        String name = "";

        @Override
        protected void run(ServerClient client, CommandOutput output) {
            String snapshot = client.snapshot(name);
            var unused = client.subscriber()
                    .deleteSnapshot(DeleteSnapshotRequest.newBuilder()
                            .setSnapshot(snapshot)
                            .build());
            output.line("Deleted " + snapshot + ".");
        }
    }
}
