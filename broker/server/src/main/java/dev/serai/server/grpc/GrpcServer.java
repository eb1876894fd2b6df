package dev.serai.server.grpc;

import com.google.common.base.Strings;
import com.google.common.net.HostAndPort;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.rules.Names;
import dev.serai.server.api.Access;
import dev.serai.server.api.AdminApi;
import dev.serai.server.api.Limits;
import dev.serai.server.api.PendingPublishes;
import dev.serai.server.api.PubsubApi;
import dev.serai.server.api.ServerTimeouts;
import dev.serai.server.transport.CallRegistry;
import dev.serai.server.transport.HttpStream;
import io.grpc.netty.shaded.io.netty.bootstrap.ServerBootstrap;
import io.grpc.netty.shaded.io.netty.channel.Channel;
import io.grpc.netty.shaded.io.netty.channel.ChannelFuture;
import io.grpc.netty.shaded.io.netty.channel.ChannelInitializer;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.group.ChannelGroup;
import io.grpc.netty.shaded.io.netty.channel.group.DefaultChannelGroup;
import io.grpc.netty.shaded.io.netty.channel.nio.NioEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioServerSocketChannel;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2Exception;
import io.grpc.netty.shaded.io.netty.util.concurrent.DefaultThreadFactory;
import io.grpc.netty.shaded.io.netty.util.concurrent.ImmediateEventExecutor;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Serves a broker as Pub/Sub v1 and the Admin API, over plaintext gRPC on a port of its own. It uses the Netty that gRPC
 * shades, which cannot clash with the Netty of the application.
 */
public final class GrpcServer implements AutoCloseable {

    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(5);
    private static final int MAX_EVENT_LOOPS = 8;

    private final Access access;
    private final PubsubApi api;
    private final CallRegistry calls;
    private final GrpcApi grpc;
    private final EventLoopGroup eventLoops = newEventLoops();
    private final ChannelGroup connections = new DefaultChannelGroup(ImmediateEventExecutor.INSTANCE, true);
    private final Channel listener;
    private final int port;
    private final AtomicBoolean closed = new AtomicBoolean();

    private GrpcServer(
            Broker broker, String project, Access access, int port, ServerTimeouts timeouts, MemoryBudget budget) {
        this.access = access;
        api = new PubsubApi(broker, timeouts);
        calls = new CallRegistry(budget, timeouts);
        grpc = new GrpcApi(calls, new AdminApi(broker, project, access.isOpenToOtherMachines()), api);
        InetSocketAddress address = new InetSocketAddress(access.address(), port);
        ChannelFuture bound = new ServerBootstrap()
                .group(eventLoops)
                .channel(NioServerSocketChannel.class)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel connection) throws Http2Exception {
                        accept(connection);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        listener = bound.channel();
        if (!bound.isSuccess()) {
            close();
            throw new BrokerException(
                    Code.UNAVAILABLE,
                    "Cannot listen on " + HostAndPort.fromParts(address.getHostString(), port) + ": "
                            + bound.cause().getMessage() + ".",
                    bound.cause());
        }
        this.port = ((InetSocketAddress) listener.localAddress()).getPort();
    }

    /** Starts a server with no token on a loopback host. Port 0 takes a free one. */
    public static GrpcServer start(Broker broker, String host, int port) {
        return start(broker, Access.of(host, null, false, List.of()), port, ServerTimeouts.DEFAULT);
    }

    /** Starts a server whose project is the default one, on the memory budget of the process. */
    public static GrpcServer start(Broker broker, Access access, int port, ServerTimeouts timeouts) {
        return start(broker, Names.DEFAULT_PROJECT, access, port, timeouts, MemoryBudget.ofProcess());
    }

    /**
     * Starts a server. The caller must close the broker, after the server.
     *
     * @param project where the Admin API and the command line look for short names
     * @throws BrokerException if it cannot listen on the port
     */
    public static GrpcServer start(
            Broker broker, String project, Access access, int port, ServerTimeouts timeouts, MemoryBudget budget) {
        return new GrpcServer(broker, project, access, port, timeouts, budget);
    }

    /** The port that it listens on. */
    public int port() {
        return port;
    }

    /** The publishes whose responses a push must wait for. */
    public PendingPublishes pendingPublishes() {
        return api.pendingPublishes();
    }

    /** Why it refuses every call, if one of its threads has failed. */
    public @Nullable BrokerException failure() {
        return calls.failure();
    }

    /** Ends streams with {@code UNAVAILABLE}, lets other calls finish, and frees the port. */
    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            api.close();
            var unused = listener.close();
            connections.close().awaitUninterruptibly(STOP_TIMEOUT.toMillis());
            // The port is free only once its event loop has let go of it.
            eventLoops.shutdownGracefully(0, 0, TimeUnit.SECONDS).awaitUninterruptibly(STOP_TIMEOUT.toMillis());
            calls.close();
        }
    }

    private void accept(Channel connection) throws Http2Exception {
        if (connections.size() >= Limits.MAX_CONNECTIONS) {
            var unused = connection.close();
        } else {
            NettyConnection.serve(connection, STOP_TIMEOUT, this::serve);
            connections.add(connection);
        }
    }

    private void serve(HttpStream stream) {
        if (!Strings.nullToEmpty(stream.header("content-type")).startsWith(GrpcApi.CONTENT_TYPE)) {
            GrpcResponses.unsupportedMediaType().sendAtOnce(stream);
            return;
        }
        try {
            access.checkGrpc(stream.header("origin"), stream.header("authorization"));
            grpc.serve(stream, Strings.nullToEmpty(stream.header(":path")));
        } catch (BrokerException refusal) {
            GrpcApi.refuse(stream, refusal);
        }
    }

    @SuppressWarnings("deprecation") // Its successor is missing from the older gRPC that an application may have.
    private static EventLoopGroup newEventLoops() {
        return new NioEventLoopGroup(
                Math.min(MAX_EVENT_LOOPS, Runtime.getRuntime().availableProcessors()),
                new DefaultThreadFactory("serai-grpc", true));
    }
}
