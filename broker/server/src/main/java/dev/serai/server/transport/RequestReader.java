package dev.serai.server.transport;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import com.google.common.primitives.Longs;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.memory.Reservation;
import dev.serai.server.api.ServerTimeouts;
import dev.serai.server.api.StallTimer;
import dev.serai.server.api.Statuses;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Reads the requests of one call, one at a time. A small request is read whole, and then waits for memory. A large one
 * waits for memory first, while its client is paused. It lives on the call's event loop.
 *
 * <p>gRPC puts each request in a frame: one byte that says whether it is compressed, four that give its length, and the
 * request. For REST, the body is the request.
 */
final class RequestReader {

    private static final int FRAME_HEADER_BYTES = 5;
    private static final long UNKNOWN = -1;

    private enum State {
        /** Nobody has asked for a request. */
        IDLE,
        /** Reading until a small request is whole, or is known to be large. */
        COLLECTING,
        AWAITING_MEMORY,
        /** Reading into the memory that was granted. */
        FILLING,
        /** After a failure or the response, the rest of the body is dropped. */
        DISCARDING
    }

    private final HttpStream stream;
    private final RequestFormat format;
    private final RequestMemory memory;
    private final ServerTimeouts timeouts;
    private final boolean hasPriority;
    private final StallTimer timer;

    private State state = State.IDLE;
    private CompletableFuture<Optional<Request>> next = CompletableFuture.completedFuture(Optional.empty());
    private @Nullable RuntimeException failure;
    private boolean isFirst = true;
    private boolean bodyEnded;
    private boolean paused;

    /** What has arrived, and is not in {@link #buffer}. */
    private ByteString unread = ByteString.EMPTY;

    /** What this call counts for in {@link RequestMemory#addWaiting}. */
    private long waitingBytes;

    // The rest describes the request that is being read.
    private long length = UNKNOWN;
    private boolean gzipped;
    private boolean small;
    private @Nullable Reservation reservation;
    private long reservedBytes;
    private ByteBuffer buffer = ByteBuffer.allocate(0);

    RequestReader(
            HttpStream stream,
            RequestFormat format,
            RequestMemory memory,
            ServerTimeouts timeouts,
            boolean hasPriority) {
        this.stream = stream;
        this.format = format;
        this.memory = memory;
        this.timeouts = timeouts;
        this.hasPriority = hasPriority;
        timer = new StallTimer(timeouts.clock());
    }

    /** The next request, which the caller must close, or none if the client has ended its side. */
    CompletableFuture<Optional<Request>> read() {
        if (state == State.DISCARDING) {
            return CompletableFuture.failedFuture(failure());
        }
        CompletableFuture<Optional<Request>> wanted = new CompletableFuture<>();
        next = wanted;
        state = State.COLLECTING;
        advance();
        return wanted;
    }

    void onData(ByteString part) {
        timer.moved(part.size());
        if (state != State.DISCARDING) {
            unread = unread.concat(part);
            advance();
        }
    }

    void onEnd() {
        bodyEnded = true;
        advance();
    }

    boolean hasBodyEnded() {
        return bodyEnded;
    }

    /** Any thread may ask this. */
    boolean isOverdue(long nowMillis) {
        return timer.isDue(nowMillis);
    }

    /** Gives up the request that is overdue. Returns false if there is none, so that only an abort can end the call. */
    boolean timeOut() {
        if (state == State.DISCARDING) {
            return false;
        }
        discard(
                state == State.AWAITING_MEMORY
                        ? Statuses.overloaded("The server has no memory free for this request")
                        : new BrokerException(
                                Code.UNAVAILABLE,
                                "The request stopped arriving for "
                                        + timeouts.stall().toSeconds() + " seconds; send it again."));
        return true;
    }

    /** Frees all that it holds, and cancels this read and every later one. */
    void close() {
        discard(null);
    }

    private RuntimeException failure() {
        return failure != null ? failure : new CancellationException();
    }

    private void discard(@Nullable RuntimeException why) {
        if (state != State.DISCARDING) {
            state = State.DISCARDING;
            failure = why;
            unread = ByteString.EMPTY;
            if (reservation != null) {
                reservation.close();
            }
            forgetRequest();
            controlFlow();
            if (!next.isDone()) {
                next.completeExceptionally(failure());
            }
        }
    }

    private void advance() {
        try {
            if (state == State.COLLECTING) {
                collect();
            }
            if (state == State.FILLING) {
                fill();
            }
            controlFlow();
        } catch (RuntimeException refusal) {
            discard(refusal);
        }
    }

    private void collect() {
        if (length == UNKNOWN && !readLength()) {
            return;
        }
        long atLeast = length == UNKNOWN ? unread.size() : length;
        format.checkSize(atLeast);
        if (isWhole(unread.size())) {
            long inflated = gzipped ? Request.declaredSize(unread.substring(0, (int) atLeast)) : atLeast;
            reserve(atLeast, Math.min(inflated, format.maxBytes()));
        } else if (atLeast > format.maxSmallBytes()) {
            long size = length == UNKNOWN ? format.maxBytes() : length;
            reserve(size, gzipped ? format.maxBytes() : size);
        }
    }

    /** Returns false if a frame's header is still to come. The length of a REST body may stay unknown. */
    private boolean readLength() {
        if (format.protocol() == RequestFormat.Protocol.REST) {
            Long declared = Longs.tryParse(Strings.nullToEmpty(stream.header("content-length")));
            length = declared == null || declared < 0 ? UNKNOWN : declared;
            gzipped = "gzip".equalsIgnoreCase(stream.header("content-encoding"));
            return true;
        }
        if (unread.size() < FRAME_HEADER_BYTES) {
            if (bodyEnded) {
                state = State.IDLE;
                next.complete(Optional.empty());
            }
            return false;
        }
        ByteBuffer header = unread.substring(0, FRAME_HEADER_BYTES).asReadOnlyByteBuffer();
        unread = unread.substring(FRAME_HEADER_BYTES);
        gzipped = header.get() != 0;
        length = Integer.toUnsignedLong(header.getInt());
        if (gzipped && !"gzip".equals(stream.header("grpc-encoding"))) {
            throw new BrokerException(Code.UNIMPLEMENTED, "Of the compressions, the server reads only gzip.");
        }
        return true;
    }

    /** The one request of a unary call counts as whole only when nothing can follow it. */
    private boolean isWhole(long arrived) {
        if (bodyEnded && arrived < length) {
            throw new BrokerException(Code.UNAVAILABLE, "The request ended before its declared length; send it again.");
        }
        if (format.kind() == RequestFormat.Kind.STREAMING_PULL) {
            return arrived >= length;
        }
        if (length == UNKNOWN) {
            format.checkSize(arrived);
        } else if (arrived > length) {
            throw Statuses.invalid("The method takes one request, and got more.");
        }
        return bodyEnded;
    }

    private void reserve(long size, long inflatedSize) {
        small = Math.max(size, inflatedSize) + format.extraBytes() <= format.maxSmallBytes();
        reservedBytes = format.heapBytes(inflatedSize) + (gzipped ? size : 0);
        reservation = memory.newReservation(stream.connection(), format.kind(), small);
        CompletableFuture<Void> granted = reservation.grow(reservedBytes);
        if (granted.isDone()) {
            startFilling(size);
            return;
        }
        state = State.AWAITING_MEMORY;
        timer.restart(timeouts.memoryWait());
        var unused = granted.thenRunAsync(
                () -> {
                    if (state == State.AWAITING_MEMORY) {
                        startFilling(size);
                        advance();
                    }
                },
                stream.eventLoop());
    }

    private void startFilling(long size) {
        state = State.FILLING;
        buffer = ByteBuffer.allocate((int) size);
        timer.stop();
    }

    private void fill() {
        boolean whole = isWhole((long) buffer.position() + unread.size());
        int taken = Math.min(unread.size(), buffer.remaining());
        unread.substring(0, taken).copyTo(buffer);
        unread = unread.substring(taken);
        if (whole) {
            ByteString bytes = UnsafeByteOperations.unsafeWrap(buffer.array(), 0, buffer.position());
            Request request = new Request(bytes, gzipped, format, memory, requireNonNull(reservation), reservedBytes);
            forgetRequest();
            state = State.IDLE;
            isFirst = false;
            next.complete(Optional.of(request));
        }
    }

    private void forgetRequest() {
        length = UNKNOWN;
        reservation = null;
        buffer = ByteBuffer.allocate(0);
        timer.stop();
    }

    /** Sets the pause, the timer and the count of waiting bytes to match the state. */
    private void controlFlow() {
        boolean awaitsClient =
                switch (state) {
                    // A stream may be silent between its requests for as long as it likes.
                    case COLLECTING -> isFirst || length != UNKNOWN || !unread.isEmpty();
                    case FILLING, DISCARDING -> !bodyEnded;
                    case IDLE, AWAITING_MEMORY -> false;
                };
        if (awaitsClient) {
            timer.startIfStopped(timeouts.stall());
        } else if (state != State.AWAITING_MEMORY) {
            timer.stop();
        }

        boolean pause = !bodyEnded && (state == State.AWAITING_MEMORY || (state == State.IDLE && !unread.isEmpty()));
        // What arrives during a pause was counted when the pause began.
        if (!pause || !paused) {
            int bytes = unread.size() + (pause ? format.bytesAfterPause() : 0);
            countWaiting(bytes > Call.NEGLIGIBLE_BYTES ? bytes : 0);
        }
        if (pause != paused) {
            paused = pause;
            stream.setPaused(pause);
        }
    }

    private void countWaiting(long bytes) {
        if (bytes > waitingBytes) {
            memory.addWaiting(bytes - waitingBytes, hasPriority && (small || state != State.AWAITING_MEMORY));
        } else if (bytes < waitingBytes) {
            memory.removeWaiting(waitingBytes - bytes);
        }
        waitingBytes = bytes;
    }
}
