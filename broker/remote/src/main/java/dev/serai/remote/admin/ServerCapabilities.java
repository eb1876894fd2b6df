package dev.serai.remote.admin;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toUnmodifiableSet;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Capability;
import dev.serai.broker.internal.admin.AdminMethod;
import dev.serai.remote.connection.RemoteFailures;
import dev.serai.remote.connection.ServerConnection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Asks the server for the capabilities that depend on it. A server that lacks one would not refuse its use, but pass
 * over it. The answer holds until the next connection, which may lead to another server.
 */
public final class ServerCapabilities {

    private static final Set<Capability> OF_SERVER = Set.of(
            Capability.DELAYED_DELIVERY, Capability.DEDUPLICATION_IDS, Capability.RETRY_DELAY, Capability.OUTAGE_PAUSE);

    /** An emulator has no Admin API, and a gateway may let only Pub/Sub's calls pass. */
    private static final AdminMethod.Server NOT_SERAI = new AdminMethod.Server("", "", false, List.of());

    private final ServerConnection connection;

    private @Nullable CompletableFuture<AdminMethod.Server> answer;
    private long connectionsAtAnswer;

    public ServerCapabilities(ServerConnection connection) {
        this.connection = connection;
    }

    /**
     * Whether this client has a capability through its server. It waits for a server that is away, until the timeout.
     */
    public boolean has(Capability capability) {
        try {
            return OF_SERVER.contains(capability) && all().get().contains(capability);
        } catch (ExecutionException e) {
            throw RemoteFailures.of(connection.address(), requireNonNull(e.getCause()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BrokerException(Code.CANCELLED, "The wait for " + connection.address() + " was interrupted.", e);
        }
    }

    /** All the capabilities that this client has through its server. It waits as {@link #has} does. */
    public CompletableFuture<Set<Capability>> all() {
        return connection.address().isGoogle()
                ? completedFuture(Set.of())
                : server().thenApply(
                                server -> OF_SERVER.stream().filter(server::has).collect(toUnmodifiableSet()));
    }

    private synchronized CompletableFuture<AdminMethod.Server> server() {
        long connections = connection.connections();
        if (answer == null || answer.isCompletedExceptionally() || connections != connectionsAtAnswer) {
            connectionsAtAnswer = connections;
            CompletableFuture<AdminMethod.Server> call =
                    new AdminClient(connection).sendWhenReachable(AdminMethod.SERVER, new AdminMethod.Nothing());
            answer = RemoteFailures.recover(
                    RemoteFailures.recover(call, Code.UNIMPLEMENTED, NOT_SERAI), Code.PERMISSION_DENIED, NOT_SERAI);
        }
        return answer;
    }
}
