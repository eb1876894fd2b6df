package dev.serai.app.http;

import com.google.protobuf.UnsafeByteOperations;
import dev.serai.server.transport.HttpStream;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http2.Http2Error;
import io.vertx.core.Context;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.impl.ConnectionBase;
import io.vertx.ext.web.RoutingContext;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A request of Vert.x, over HTTP/1.1 or HTTP/2, as the server's APIs take it. */
final class VertxStream implements HttpStream {

    /** Keeps a paused channel from being read. Netty's HTTP/2 handler would otherwise ask for more all the same. */
    private static final class ReadBlocker extends ChannelOutboundHandlerAdapter {
        @Override
        public void read(ChannelHandlerContext context) {
            if (context.channel().config().isAutoRead()) {
                context.read();
            }
        }
    }

    private final RoutingContext routing;
    private final HttpServerRequest request;
    private final HttpServerResponse response;
    private final Context eventLoop;
    private final Channel channel;
    private final String connection;
    private boolean pausedChannel;

    VertxStream(RoutingContext routing) {
        this.routing = routing;
        request = routing.request();
        response = request.response();
        eventLoop = routing.vertx().getOrCreateContext();
        channel = ((ConnectionBase) request.connection()).channel();
        connection = String.valueOf(request.connection().remoteAddress());
    }

    @Override
    public String connection() {
        return connection;
    }

    @Override
    public @Nullable String header(String name) {
        return request.getHeader(name);
    }

    @Override
    public Executor eventLoop() {
        return task -> eventLoop.runOnContext(now -> task.run());
    }

    @Override
    public Executor afterReading() {
        return task -> {
            var unused = channel.eventLoop().schedule(task, 0, TimeUnit.NANOSECONDS);
        };
    }

    @Override
    public void listen(Listener listener) {
        routing.addEndHandler(ended -> {
            if (ended.failed()) {
                listener.onClosed();
            }
        });
        request.handler(part -> listener.onData(UnsafeByteOperations.unsafeWrap(part.getBytes())))
                .endHandler(ended -> listener.onEnd())
                // This one also hears of a client that leaves after an early response.
                .exceptionHandler(closed -> listener.onClosed())
                .resume();
        // curl waits a second for this before it sends a large body.
        if (request.headers().contains(HttpHeaders.EXPECT, HttpHeaders.CONTINUE, true)) {
            response.writeContinue();
        }
    }

    @Override
    public void setPaused(boolean paused) {
        // The request that upgrades a connection to HTTP/2 still comes as HTTP/1.1, and Vert.x would buffer all of it.
        boolean isUpgrading = isHttp2() && channel.pipeline().get(HttpRequestDecoder.class) != null;
        if (paused && isUpgrading) {
            pausedChannel = true;
            // Vert.x removes it at the end of the upgrade, with the handlers of HTTP/1.1.
            channel.pipeline().addFirst(new ReadBlocker());
            channel.config().setAutoRead(false);
        } else if (pausedChannel) {
            pausedChannel = false;
            channel.config().setAutoRead(true);
        }
        if (paused) {
            request.pause();
        } else {
            request.resume();
        }
    }

    @Override
    public void setHead(int status, Map<String, String> headers) {
        response.setStatusCode(status).headers().addAll(headers);
    }

    @Override
    public CompletionStage<?> write(ByteBuffer part) {
        if (response.closed()) {
            return CompletableFuture.failedFuture(new ClosedChannelException());
        }
        if (!response.headWritten()) {
            response.setChunked(true);
        }
        return (part.hasRemaining() ? response.write(wrap(part)) : response.writeHead()).toCompletionStage();
    }

    @Override
    public CompletionStage<?> end(ByteBuffer part, Map<String, String> trailers) {
        if (response.closed()) {
            return CompletableFuture.failedFuture(new ClosedChannelException());
        }
        trailers.forEach(response::putTrailer);
        return (part.hasRemaining() ? response.end(wrap(part)) : response.end()).toCompletionStage();
    }

    @Override
    public CompletionStage<?> ping() {
        return request.connection().ping(Buffer.buffer(new byte[Long.BYTES])).toCompletionStage();
    }

    @Override
    public void abort() {
        if (response.closed()) {
            return;
        }
        // Vert.x does not reset a stream whose response has ended, although its last part may be unsent.
        if (isHttp2() && channel.isWritable() && (!response.ended() || !request.isEnded())) {
            response.reset(Http2Error.INTERNAL_ERROR.code());
        } else {
            // Its own close would wait until the client had read everything.
            var unused = channel.pipeline().firstContext().close();
        }
    }

    private boolean isHttp2() {
        return request.version() == HttpVersion.HTTP_2;
    }

    @SuppressWarnings("deprecation") // Vert.x has no other way to take bytes without a copy.
    private static Buffer wrap(ByteBuffer part) {
        return Buffer.buffer(Unpooled.wrappedBuffer(part));
    }
}
