package dev.serai.server.transport;

import com.google.common.io.ByteSource;
import com.google.protobuf.ByteString;
import dev.serai.server.api.ServerTimeouts;
import dev.serai.server.api.StallTimer;
import dev.serai.server.api.Statuses;
import dev.serai.server.api.Workers;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One call of a client, over gRPC or REST, from its first byte until its response has left or the client has gone. Any
 * thread may use it. Its state belongs to its stream's event loop.
 */
public final class Call {

    /** How often a client is pinged, and how long it has to answer. */
    public static final Duration PING_INTERVAL = Duration.ofMinutes(1);

    /** A request or response that takes no more than this is covered by the limit on open calls. */
    static final int NEGLIGIBLE_BYTES = 2 << 10;

    private final HttpStream stream;
    private final RequestFormat format;
    private final Workers workers;
    private final Consumer<Call> onClosed;
    private final RequestReader reader;
    private final ResponseWriter writer;
    private final StallTimer pingTimer;
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private CompletableFuture<?> lastPing = CompletableFuture.completedFuture(null);
    private boolean ending;
    private boolean streamClosed;
    private volatile boolean closed;
    private volatile boolean stoppedReading;

    Call(
            HttpStream stream,
            RequestFormat format,
            boolean hasPriority,
            RequestMemory memory,
            Workers workers,
            ServerTimeouts timeouts,
            Consumer<Call> onClosed) {
        this.stream = stream;
        this.format = format;
        this.workers = workers;
        this.onClosed = onClosed;
        reader = new RequestReader(stream, format, memory, timeouts, hasPriority);
        writer = new ResponseWriter(stream, timeouts, this::close);
        pingTimer = new StallTimer(timeouts.clock());
    }

    /** An id that all the calls of one connection share. */
    public String connection() {
        return stream.connection();
    }

    /** Completes at the end of the call, with whether its whole response has left. */
    public CompletableFuture<Boolean> ended() {
        return ended;
    }

    /** Whether the call was reset because its client did not read the response. */
    public boolean stoppedReading() {
        return stoppedReading;
    }

    /** Reads the one request of a unary call, and sends the method's response, or that for its failure. */
    public void serve(Function<Request, CompletableFuture<Response>> method, Function<Throwable, Response> onFailure) {
        var unused = reader.read()
                .thenCompose(request -> answer(
                        request.orElseThrow(() -> Statuses.invalid("The method takes one request, and got none.")),
                        method))
                .thenAccept(this::end)
                .whenComplete((done, failure) -> {
                    if (failure != null) {
                        end(onFailure.apply(failure));
                    }
                });
    }

    /**
     * Reads a stream's next request, and gives it to the handler. The request holds its memory until the handler's future
     * completes.
     *
     * @return false if the client has ended its side instead
     */
    public CompletableFuture<Boolean> readNext(Function<Request, CompletableFuture<Void>> handler) {
        return CompletableFuture.completedFuture(reader)
                .thenComposeAsync(RequestReader::read, stream.eventLoop())
                .thenCompose(request -> request.isEmpty()
                        ? CompletableFuture.completedFuture(false)
                        : handle(request.get(), handler)
                                .whenComplete((done, failure) -> request.get().close())
                                .thenApply(done -> true));
    }

    /** Makes a large response away from the thread that has its content, so that only a few are made at once. */
    public CompletableFuture<Response> encode(long expectedBytes, Supplier<Response> encoder) {
        return isBatch() || expectedBytes <= Workers.MAX_SMALL_BYTES
                ? CompletableFuture.completedFuture(encoder.get())
                : CompletableFuture.supplyAsync(encoder, workers.forSize(expectedBytes));
    }

    /** Sends the head of a streamed response. */
    public void writeHead(int status, Map<String, String> headers) {
        var unused = onEventLoop(sent -> {
            stream.setHead(status, headers);
            writer.write(ByteSource.empty(), 0, null, sent);
        });
    }

    /** Sends a part of a streamed response, and completes with whether all of it has left. */
    public CompletableFuture<Boolean> write(ByteSource bytes, long size) {
        return onEventLoop(sent -> writer.write(bytes, size, null, sent));
    }

    /** Ends the call after what it has written. A response without headers keeps the head that was sent. */
    public void end(Response response) {
        var unused = onEventLoop(sent -> {
            ending = true;
            reader.close();
            if (!response.headers().isEmpty()) {
                stream.setHead(response.status(), response.headers());
            }
            var unusedToo = sent.thenAccept(ended::complete).thenRun(this::closeIfFinished);
            writer.write(response.body(), response.size(), response.trailers(), sent);
        });
    }

    void start() {
        if (format.kind() == RequestFormat.Kind.STREAMING_PULL) {
            pingTimer.restart(PING_INTERVAL);
        }
        stream.listen(new HttpStream.Listener() {
            @Override
            public void onData(ByteString part) {
                reader.onData(part);
            }

            @Override
            public void onEnd() {
                reader.onEnd();
                closeIfFinished();
            }

            @Override
            public void onClosed() {
                streamClosed = true;
                // A stream also closes because its last write succeeded. Only that write's result tells.
                if (!ending || ended.isDone()) {
                    close();
                }
            }
        });
    }

    /** Acts on the timers that are due. */
    void checkTimers(long nowMillis) {
        if (reader.isOverdue(nowMillis) || writer.isOverdue(nowMillis) || pingTimer.isDue(nowMillis)) {
            try {
                stream.eventLoop().execute(() -> timeOut(nowMillis));
            } catch (RejectedExecutionException stopping) {
                // The HTTP server stops before the timer does, and has closed the connection.
            }
        }
    }

    private void timeOut(long nowMillis) {
        if (writer.isOverdue(nowMillis)) {
            stoppedReading = true;
            abort();
        } else if (reader.isOverdue(nowMillis) && !reader.timeOut()) {
            abort();
        } else if (pingTimer.isDue(nowMillis)) {
            ping();
        }
    }

    /** A client that vanished without closing its connection would otherwise go on leasing messages. */
    private void ping() {
        if (lastPing.isDone()) {
            lastPing = stream.ping().toCompletableFuture();
            pingTimer.restart(PING_INTERVAL);
        } else {
            abort();
        }
    }

    private CompletableFuture<Response> answer(Request request, Function<Request, CompletableFuture<Response>> method) {
        return handle(request, method)
                .thenApply(response -> withMemory(response, request))
                .whenComplete((response, failure) -> {
                    if (failure != null) {
                        request.close();
                    }
                });
    }

    private <T extends @Nullable Object> CompletableFuture<T> handle(
            Request request, Function<Request, CompletableFuture<T>> handler) {
        long size = request.expectedSize();
        if (request.heldBytes() <= NEGLIGIBLE_BYTES && format.kind() != RequestFormat.Kind.PUBLISH) {
            // A Pull or a backup takes long, and other requests of its connection must not wait for its few bytes.
            handler = handler.andThen(answer -> {
                request.close();
                return answer;
            });
        }
        boolean isQuick = format.protocol() == RequestFormat.Protocol.GRPC
                && size <= Workers.MAX_SMALL_BYTES
                && !request.isGzipped();
        CompletableFuture<Request> arrived = CompletableFuture.completedFuture(request);
        return isQuick ? arrived.thenCompose(handler) : arrived.thenComposeAsync(handler, workers.forSize(size));
    }

    /** Frees what the request holds, and holds what the response needs until the call ends. */
    private Response withMemory(Response response, Request request) {
        if (reservedForResponse()) {
            var unused = ended.thenRun(request::close);
        } else if (isBatch() || response.size() <= NEGLIGIBLE_BYTES) {
            request.close();
        } else {
            var unused = ended.thenRun(request.replaceWithResponse(response.size()));
        }
        return response;
    }

    private boolean reservedForResponse() {
        return format.extraBytes() > 0;
    }

    /** The broker counts a batch against the budget, with room for its encoding, until the call ends. */
    private boolean isBatch() {
        return format.kind() == RequestFormat.Kind.PULL;
    }

    private CompletableFuture<Boolean> onEventLoop(Consumer<CompletableFuture<Boolean>> write) {
        if (closed) {
            return CompletableFuture.completedFuture(false);
        }
        CompletableFuture<Boolean> sent = new CompletableFuture<>();
        stream.eventLoop().execute(() -> {
            if (closed || ending) {
                sent.complete(false);
            } else {
                write.accept(sent);
            }
        });
        return sent;
    }

    /** A client may read the response only once it has sent its whole body, so an early answer waits for that. */
    private void closeIfFinished() {
        if (ended.isDone() && (streamClosed || reader.hasBodyEnded())) {
            close();
        }
    }

    private void abort() {
        if (!closed) {
            close();
            stream.abort();
        }
    }

    void close() {
        if (!closed) {
            closed = true;
            onClosed.accept(this);
            ended.complete(false);
            reader.close();
            writer.discard();
        }
    }
}
