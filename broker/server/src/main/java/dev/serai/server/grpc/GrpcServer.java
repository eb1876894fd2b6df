package dev.serai.server.grpc;

import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.rules.Names;
import dev.serai.server.api.Access;
import dev.serai.server.api.AdminApi;
import dev.serai.server.api.Limits;
import dev.serai.server.api.PendingPublishes;
import dev.serai.server.api.PubsubApi;
import dev.serai.server.api.ServerTimeouts;
import dev.serai.server.api.Statuses;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Serves a broker as Pub/Sub v1 and the Admin API, over plaintext gRPC on a port of its own. */
public final class GrpcServer implements AutoCloseable {

    private static final Metadata.Key<String> ORIGIN = Metadata.Key.of("origin", Metadata.ASCII_STRING_MARSHALLER);
    private static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

    private static final int STOP_SECONDS = 5;

    private final PubsubApi api;
    private final Server server;
    private final int port;

    private GrpcServer(PubsubApi api, Server server) {
        this.api = api;
        this.server = server;
        port = server.getPort();
    }

    /** Starts a server with no token on a loopback host. Port 0 takes a free one. */
    public static GrpcServer start(Broker broker, String host, int port) {
        return start(broker, Access.of(host, null, false, List.of()), port, ServerTimeouts.DEFAULT);
    }

    /** Starts a server whose project is the default one. */
    public static GrpcServer start(Broker broker, Access access, int port, ServerTimeouts timeouts) {
        return start(broker, Names.DEFAULT_PROJECT, access, port, timeouts);
    }

    /**
     * Starts a server. The caller must close the broker, after the server.
     *
     * @param project where the Admin API and the command line look for short names
     * @throws BrokerException if it cannot listen on the port
     */
    public static GrpcServer start(Broker broker, String project, Access access, int port, ServerTimeouts timeouts) {
        InetSocketAddress address = new InetSocketAddress(access.address(), port);
        PubsubApi api = new PubsubApi(broker, timeouts);
        NettyServerBuilder builder = NettyServerBuilder.forAddress(address)
                .directExecutor()
                .intercept(accessCheck(access))
                .maxConcurrentCallsPerConnection(Limits.MAX_CALLS_PER_CONNECTION)
                .flowControlWindow(Limits.STREAM_WINDOW_BYTES)
                .maxInboundMessageSize(Integer.MAX_VALUE)
                .addStreamTracerFactory(RequestSizeLimiter.FOR_EACH_CALL)
                // Detects clients that have gone without closing their connection.
                .keepAliveTime(1, TimeUnit.MINUTES)
                .permitKeepAliveTime(1, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true);
        api.services().forEach(builder::addService);
        builder.addService(new AdminApi(broker, project, access.isOpenToOtherMachines()));
        try {
            return new GrpcServer(api, builder.build().start());
        } catch (IOException e) {
            api.close();
            throw new BrokerException(
                    Code.UNAVAILABLE,
                    "Cannot listen on " + HostAndPort.fromParts(address.getHostString(), port) + ": "
                            + Throwables.getRootCause(e).getMessage() + ".",
                    e);
        }
    }

    /** The port that it listens on. */
    public int port() {
        return port;
    }

    /** The publishes whose responses a push must wait for. */
    public PendingPublishes pendingPublishes() {
        return api.pendingPublishes();
    }

    /** Ends streams with {@code UNAVAILABLE}, lets other calls finish, and frees the port. */
    @Override
    public void close() {
        api.close();
        server.shutdown();
        try {
            server.awaitTermination(STOP_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            server.shutdownNow();
        }
    }

    private static ServerInterceptor accessCheck(Access access) {
        return new ServerInterceptor() {
            @Override
            public <Q, R> ServerCall.Listener<Q> interceptCall(
                    ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
                try {
                    access.checkGrpc(headers.get(ORIGIN), headers.get(AUTHORIZATION));
                } catch (BrokerException refusal) {
                    Statuses.close(call, refusal);
                    return new ServerCall.Listener<>() {};
                }
                return next.startCall(call, headers);
            }
        };
    }
}
