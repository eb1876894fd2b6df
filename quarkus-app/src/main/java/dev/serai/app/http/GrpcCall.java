package dev.serai.app.http;

import com.google.common.escape.Escaper;
import com.google.common.net.PercentEscaper;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.server.api.CallContext;
import dev.serai.server.api.Statuses;
import io.grpc.Attributes;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerMethodDefinition;
import io.grpc.Status;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.net.SocketAddress;
import io.vertx.ext.web.RoutingContext;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A gRPC call on a Vert.x request. Any thread may call its methods, which act on the request's event loop.
 *
 * <p>Vert.x has an adapter for gRPC of its own, which Quarkus uses. That one does not tell a service when the client's
 * connection is lost. It also answers an oversized request with a status on which Pub/Sub's clients send the request
 * again.
 */
final class GrpcCall<Q, R> extends ServerCall<Q, R> {

    static final String CONTENT_TYPE = "application/grpc";

    private static final Escaper STATUS_MESSAGE = new PercentEscaper("-_.,:;'\"/()[]{}=?!*@", false);
    private static final Metadata.Key<byte[]> DETAILS =
            Metadata.Key.of("grpc-status-details-bin", Metadata.BINARY_BYTE_MARSHALLER);

    private static final int READY_BELOW_BYTES = 32 << 10;
    private static final Duration PING_INTERVAL = Duration.ofMinutes(1);

    private final HttpServerRequest request;
    private final HttpServerResponse response;
    private final Context eventLoop;
    private final MethodDescriptor<Q, R> method;
    private final GrpcFrames frames;
    private final Attributes attributes;
    private final AtomicInteger unsentBytes = new AtomicInteger();

    private Listener<Q> listener = new Listener<>() {};
    private @Nullable Long pingTimer;
    private long demand;
    private boolean bodyEnded;
    private boolean halfClosed;
    private boolean finished;
    private volatile boolean cancelled;

    /** A unary call's response, which leaves in one write with its headers and status. */
    private volatile @Nullable Buffer unaryResponse;

    private GrpcCall(RoutingContext context, MethodDescriptor<Q, R> method) {
        this.method = method;
        request = context.request();
        response = request.response();
        eventLoop = context.vertx().getOrCreateContext();
        frames = new GrpcFrames(request.getHeader("grpc-encoding"));
        SocketAddress peer = request.connection().remoteAddress();
        attributes = Attributes.newBuilder()
                .set(Grpc.TRANSPORT_ATTR_REMOTE_ADDR, InetSocketAddress.createUnresolved(peer.host(), peer.port()))
                .build();
    }

    static <Q, R> void start(RoutingContext context, ServerMethodDefinition<Q, R> definition) {
        GrpcCall<Q, R> call = new GrpcCall<>(context, definition.getMethodDescriptor());
        call.response.putHeader(HttpHeaders.CONTENT_TYPE, CONTENT_TYPE).putHeader("grpc-accept-encoding", "gzip");
        call.request.pause().handler(call::onData).endHandler(ended -> call.onBodyEnd());
        context.addEndHandler(ended -> call.cancel());
        Metadata headers = new Metadata();
        String timeout = call.request.getHeader(CallContext.GRPC_TIMEOUT.name());
        if (timeout != null) {
            headers.put(CallContext.GRPC_TIMEOUT, timeout);
        }
        call.listener = definition.getServerCallHandler().startCall(call, headers);
        if (!call.isUnary()) {
            call.schedulePing(Future.succeededFuture());
        }
    }

    /** Ends a call with an error before it reaches a service. */
    static void refuse(HttpServerRequest request, Status status) {
        HttpServerResponse response = request.response().putHeader(HttpHeaders.CONTENT_TYPE, CONTENT_TYPE);
        writeStatus(status, new Metadata(), response.headers());
        response.end();
    }

    @Override
    public void request(int messages) {
        onEventLoop(() -> {
            demand += messages;
            deliver();
        });
    }

    @Override
    public void sendHeaders(Metadata headers) {
        if (!isUnary()) {
            onEventLoop(response::writeHead);
        }
    }

    @Override
    public void sendMessage(R message) {
        Buffer frame = frame(message);
        if (isUnary()) {
            unaryResponse = frame;
            return;
        }
        unsentBytes.addAndGet(frame.length());
        onEventLoop(() -> response.write(frame).onSuccess(sent -> {
            if (unsentBytes.addAndGet(-frame.length()) < READY_BELOW_BYTES && !finished) {
                listener.onReady();
            }
        }));
    }

    @Override
    public boolean isReady() {
        return unsentBytes.get() < READY_BELOW_BYTES;
    }

    @Override
    public void close(Status status, Metadata trailers) {
        onEventLoop(() -> {
            end(status, trailers);
            listener.onComplete();
        });
    }

    @Override
    public boolean isCancelled() {
        return cancelled;
    }

    @Override
    public Attributes getAttributes() {
        return attributes;
    }

    @Override
    public MethodDescriptor<Q, R> getMethodDescriptor() {
        return method;
    }

    private boolean isUnary() {
        return method.getType().serverSendsOneMessage();
    }

    private void onData(Buffer part) {
        if (!finished) {
            frames.add(part);
            deliver();
        }
    }

    private void onBodyEnd() {
        bodyEnded = true;
        if (!finished) {
            deliver();
        }
    }

    private void deliver() {
        try {
            InputStream message;
            while (demand > 0 && (message = frames.next()) != null) {
                demand--;
                listener.onMessage(method.parseRequest(message));
            }
            if (!bodyEnded) {
                // While it is paused, HTTP/2 lets the client send one window more, and no further.
                if (demand > 0) {
                    request.resume();
                } else {
                    request.pause();
                }
            } else if (!halfClosed && (demand > 0 || frames.isEmpty())) {
                halfClosed = true;
                listener.onHalfClose();
            }
        } catch (IOException | UncheckedIOException e) {
            abort(Statuses.invalid("The request says that it is compressed, but is not valid gzip."));
        } catch (RuntimeException e) {
            abort(e);
        }
    }

    /** Pings the client. One that vanished without closing its connection would otherwise go on leasing messages. */
    private void schedulePing(Future<?> lastPing) {
        pingTimer = eventLoop
                .owner()
                .setTimer(
                        PING_INTERVAL.toMillis(),
                        timer -> onEventLoop(() -> {
                            if (lastPing.succeeded()) {
                                schedulePing(request.connection().ping(Buffer.buffer(new byte[Long.BYTES])));
                            } else {
                                abort(new BrokerException(Code.UNAVAILABLE, "The client did not answer a ping."));
                            }
                        }));
    }

    private void abort(RuntimeException failure) {
        end(Statuses.toGrpc(failure), new Metadata());
        cancelled = true;
        listener.onCancel();
    }

    private void cancel() {
        if (!finished) {
            finish();
            cancelled = true;
            listener.onCancel();
        }
    }

    private void end(Status status, Metadata trailers) {
        finish();
        Buffer last = unaryResponse;
        writeStatus(
                status, trailers, last != null || response.headWritten() ? response.trailers() : response.headers());
        if (last == null) {
            response.end();
        } else {
            response.end(last);
        }
    }

    private void finish() {
        finished = true;
        if (pingTimer != null) {
            eventLoop.owner().cancelTimer(pingTimer);
        }
    }

    private void onEventLoop(Runnable action) {
        eventLoop.runOnContext(now -> {
            if (!finished) {
                action.run();
            }
        });
    }

    private Buffer frame(R message) {
        try {
            return GrpcFrames.frame(method.streamResponse(message));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void writeStatus(Status status, Metadata trailers, MultiMap target) {
        target.set("grpc-status", Integer.toString(status.getCode().value()));
        if (status.getDescription() != null) {
            target.set("grpc-message", STATUS_MESSAGE.escape(status.getDescription()));
        }
        byte[] details = trailers.get(DETAILS);
        if (details != null) {
            target.set(DETAILS.name(), Base64.getEncoder().withoutPadding().encodeToString(details));
        }
    }
}
