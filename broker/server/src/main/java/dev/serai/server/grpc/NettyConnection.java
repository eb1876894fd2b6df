package dev.serai.server.grpc;

import com.google.protobuf.ByteString;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.server.api.Limits;
import dev.serai.server.transport.Call;
import dev.serai.server.transport.HttpStream;
import io.grpc.netty.shaded.io.netty.buffer.ByteBuf;
import io.grpc.netty.shaded.io.netty.buffer.Unpooled;
import io.grpc.netty.shaded.io.netty.channel.Channel;
import io.grpc.netty.shaded.io.netty.channel.ChannelHandlerContext;
import io.grpc.netty.shaded.io.netty.channel.ChannelInboundHandlerAdapter;
import io.grpc.netty.shaded.io.netty.channel.ChannelPromise;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2Connection;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2ConnectionAdapter;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2ConnectionHandlerBuilder;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2Error;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2Exception;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2FrameAdapter;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2Headers;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2Settings;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2Stream;
import io.grpc.netty.shaded.io.netty.handler.flush.FlushConsolidationHandler;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** One HTTP/2 connection of a {@link GrpcServer}, which offers each of its streams as an {@link HttpStream}. */
final class NettyConnection extends Http2FrameAdapter {

    private static final Logger LOG = SummarizingLogger.of(NettyConnection.class);

    private final Channel channel;
    private final String id;
    private final Consumer<HttpStream> onRequest;
    private final Http2ConnectionHandler http2;
    private final Http2Connection.PropertyKey streamKey;

    /** All the streams share one ping at a time. */
    private CompletableFuture<Boolean> ping = CompletableFuture.completedFuture(true);

    private CompletableFuture<?> lastKeepAlive = ping;

    private NettyConnection(Channel channel, Duration closeTimeout, Consumer<HttpStream> onRequest) {
        this.channel = channel;
        this.onRequest = onRequest;
        id = channel.remoteAddress().toString();
        http2 = new Http2ConnectionHandlerBuilder()
                .server(true)
                .initialSettings(Http2Settings.defaultSettings()
                        .maxConcurrentStreams(Limits.MAX_CALLS_PER_CONNECTION)
                        .initialWindowSize(Limits.STREAM_WINDOW_BYTES))
                .decoderEnforceMaxRstFramesPerWindow(Limits.MAX_RESETS_PER_30_SECONDS, 30)
                .gracefulShutdownTimeoutMillis(closeTimeout.toMillis())
                .frameListener(this)
                .build();
        streamKey = http2.connection().newKey();
    }

    /** Serves a channel. Closing the channel lets its streams finish, for as long as the timeout allows. */
    static void serve(Channel channel, Duration closeTimeout, Consumer<HttpStream> onRequest) throws Http2Exception {
        new NettyConnection(channel, closeTimeout, onRequest).start();
    }

    @Override
    public void onHeadersRead(
            ChannelHandlerContext context,
            int streamId,
            Http2Headers headers,
            int dependency,
            short weight,
            boolean exclusive,
            int padding,
            boolean isLast) {
        Http2Stream state = http2.connection().stream(streamId);
        NettyStream stream = state.getProperty(streamKey);
        if (stream == null) {
            stream = new NettyStream(context, state, headers);
            state.setProperty(streamKey, stream);
            onRequest.accept(stream);
        }
        if (isLast) {
            stream.receive(Unpooled.EMPTY_BUFFER, true);
        }
    }

    @Override
    public int onDataRead(ChannelHandlerContext context, int streamId, ByteBuf data, int padding, boolean isLast) {
        NettyStream stream = http2.connection().stream(streamId).getProperty(streamKey);
        return padding + stream.receive(data, isLast);
    }

    @Override
    public void onPingAckRead(ChannelHandlerContext context, long data) {
        ping.complete(true);
    }

    private void start() throws Http2Exception {
        Http2Connection connection = http2.connection();
        connection.addListener(new Http2ConnectionAdapter() {
            @Override
            public void onStreamClosed(Http2Stream state) {
                if (state.getProperty(streamKey) instanceof NettyStream stream && stream.listener != null) {
                    stream.eventLoop().execute(stream.listener::onClosed);
                }
            }
        });
        FlushConsolidationHandler fewerFlushes =
                new FlushConsolidationHandler(FlushConsolidationHandler.DEFAULT_EXPLICIT_FLUSH_AFTER_FLUSHES, true);
        channel.pipeline().addLast(fewerFlushes, http2, new ChannelInboundHandlerAdapter() {
            @Override
            public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
                if (!(failure instanceof IOException)) {
                    LOG.error("The connection from {} failed.", id, failure);
                }
                closeAtOnce();
            }
        });
        connection
                .local()
                .flowController()
                .incrementWindowSize(connection.connectionStream(), Limits.CONNECTION_WINDOW_BYTES);
        channel.flush();
        long millis = Call.PING_INTERVAL.toMillis();
        Future<?> keepAlive =
                channel.eventLoop().scheduleWithFixedDelay(this::keepAlive, millis, millis, TimeUnit.MILLISECONDS);
        var unused = channel.closeFuture().addListener(closed -> keepAlive.cancel(false));
    }

    /** A client that vanished without closing its connection would otherwise keep one of the limited number for hours. */
    private void keepAlive() {
        if (lastKeepAlive.isDone()) {
            lastKeepAlive = sendPing();
        } else {
            closeAtOnce();
        }
    }

    private CompletableFuture<Boolean> sendPing() {
        if (ping.isDone()) {
            ping = new CompletableFuture<>();
            var unused = http2.encoder().writePing(channel.pipeline().context(http2), false, 0, channel.newPromise());
            channel.flush();
        }
        return ping;
    }

    /** Passes over the HTTP/2 handler, which would wait until the client had read its last frame. */
    private void closeAtOnce() {
        var unused = channel.pipeline().firstContext().close();
    }

    private final class NettyStream implements HttpStream {
        private final ChannelHandlerContext context;
        private final Http2Stream state;
        private final Http2Headers requestHeaders;
        private @Nullable Listener listener;
        private @Nullable Http2Headers unsentHead;
        private boolean paused;

        /** Bytes that came during a pause. The client's window grows by them only when the pause ends. */
        private int withheldBytes;

        NettyStream(ChannelHandlerContext context, Http2Stream state, Http2Headers requestHeaders) {
            this.context = context;
            this.state = state;
            this.requestHeaders = requestHeaders;
        }

        @Override
        public String connection() {
            return id;
        }

        @Override
        public @Nullable String header(String name) {
            return Objects.toString(requestHeaders.get(name), null);
        }

        @Override
        public Executor eventLoop() {
            return channel.eventLoop();
        }

        @Override
        public Executor afterReading() {
            return task -> {
                var unused = channel.eventLoop().schedule(task, 0, TimeUnit.NANOSECONDS);
            };
        }

        @Override
        public void listen(Listener listener) {
            this.listener = listener;
        }

        @Override
        public void setPaused(boolean paused) {
            this.paused = paused;
            if (!paused && withheldBytes > 0) {
                try {
                    http2.connection().local().flowController().consumeBytes(state, withheldBytes);
                } catch (Http2Exception e) {
                    http2.onError(context, true, e);
                }
                withheldBytes = 0;
                channel.flush();
            }
        }

        @Override
        public void setHead(int status, Map<String, String> headers) {
            unsentHead = toHttp2(headers).status(Integer.toString(status));
        }

        @Override
        public CompletionStage<?> write(ByteBuffer part) {
            return send(part, Map.of(), false);
        }

        @Override
        public CompletionStage<?> end(ByteBuffer part, Map<String, String> trailers) {
            return send(part, trailers, true);
        }

        @Override
        public CompletionStage<?> ping() {
            return sendPing();
        }

        @Override
        public void abort() {
            if (state.state() == Http2Stream.State.CLOSED) {
                return;
            }
            if (!channel.isWritable()) {
                closeAtOnce();
            } else {
                var unused =
                        http2.resetStream(context, state.id(), Http2Error.INTERNAL_ERROR.code(), context.newPromise());
                channel.flush();
            }
        }

        /** Returns by how much the client's window may grow now. */
        int receive(ByteBuf data, boolean isLast) {
            int size = data.readableBytes();
            if (listener != null && size > 0) {
                listener.onData(ByteString.copyFrom(data.nioBuffer()));
            }
            if (listener != null && isLast) {
                listener.onEnd();
            }
            withheldBytes += paused ? size : 0;
            return paused ? 0 : size;
        }

        private CompletionStage<?> send(ByteBuffer part, Map<String, String> trailers, boolean isLast) {
            if (state.state() == Http2Stream.State.CLOSED || state.isResetSent()) {
                return CompletableFuture.failedFuture(new ClosedChannelException());
            }
            CompletableFuture<Boolean> sent = new CompletableFuture<>();
            ChannelPromise last = context.newPromise().addListener(written -> {
                if (written.isSuccess()) {
                    sent.complete(true);
                } else {
                    sent.completeExceptionally(written.cause());
                }
            });
            boolean hasTrailers = !trailers.isEmpty();
            boolean hasData = part.hasRemaining() || (unsentHead == null && !hasTrailers);
            if (unsentHead != null) {
                boolean more = hasData || hasTrailers;
                writeHeaders(unsentHead, isLast && !more, more ? context.newPromise() : last);
                unsentHead = null;
            }
            if (hasData) {
                var unused = http2.encoder()
                        .writeData(
                                context,
                                state.id(),
                                Unpooled.wrappedBuffer(part),
                                0,
                                isLast && !hasTrailers,
                                hasTrailers ? context.newPromise() : last);
            }
            if (hasTrailers) {
                writeHeaders(toHttp2(trailers), true, last);
            }
            channel.flush();
            return sent;
        }

        private void writeHeaders(Http2Headers headers, boolean isLast, ChannelPromise written) {
            var unused = http2.encoder().writeHeaders(context, state.id(), headers, 0, isLast, written);
        }

        private static Http2Headers toHttp2(Map<String, String> fields) {
            Http2Headers headers = new DefaultHttp2Headers(false);
            fields.forEach(headers::add);
            return headers;
        }
    }
}
