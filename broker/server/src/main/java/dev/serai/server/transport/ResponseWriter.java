package dev.serai.server.transport;

import com.google.common.io.ByteSource;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.server.api.ServerTimeouts;
import dev.serai.server.api.StallTimer;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * Sends one call's responses in order, a part at a time. So the HTTP server never holds more than one part, and each part
 * that leaves shows that the client is reading. It lives on the call's event loop.
 */
final class ResponseWriter {

    private static final Logger LOG = SummarizingLogger.of(ResponseWriter.class);
    private static final int PART_BYTES = 64 << 10;

    /** Only the last body of a call has trailers, which may be empty. */
    private record Body(
            InputStream bytes, long size, @Nullable Map<String, String> trailers, CompletableFuture<Boolean> sent) {}

    private final HttpStream stream;
    private final Duration stall;
    private final StallTimer timer;
    private final Runnable onClosed;
    private final Queue<Body> unsent = new ArrayDeque<>(2);

    /** How much of the first body has been read. */
    private long position;

    ResponseWriter(HttpStream stream, ServerTimeouts timeouts, Runnable onClosed) {
        this.stream = stream;
        this.onClosed = onClosed;
        stall = timeouts.stall();
        timer = new StallTimer(timeouts.clock());
    }

    /** Completes {@code sent} with whether all of the body has left. With trailers, it ends the response. */
    void write(ByteSource body, long size, @Nullable Map<String, String> trailers, CompletableFuture<Boolean> sent) {
        try {
            unsent.add(new Body(body.openStream(), size, trailers, sent));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (unsent.size() == 1) {
            writePart();
        }
    }

    /** Any thread may ask this. */
    boolean isOverdue(long nowMillis) {
        return timer.isDue(nowMillis);
    }

    /** Drops what is unsent. */
    void discard() {
        timer.stop();
        for (Body body = unsent.poll(); body != null; body = unsent.poll()) {
            body.sent().complete(false);
        }
    }

    private void writePart() {
        Body body = unsent.element();
        timer.startIfStopped(stall);
        if (body.size() <= PART_BYTES) {
            writePartOf(body);
        } else {
            WriteQueue.add(stream.afterReading(), () -> writePartOf(body));
        }
    }

    private void writePartOf(Body body) {
        if (unsent.isEmpty()) {
            // It was discarded while it waited.
            return;
        }
        try {
            byte[] array = new byte[(int) Math.min(PART_BYTES, body.size() - position)];
            int length = body.bytes().readNBytes(array, 0, array.length);
            position += length;
            boolean isLast = position == body.size() || length < array.length;
            ByteBuffer part = ByteBuffer.wrap(array, 0, length);
            var unused = (isLast && body.trailers() != null ? stream.end(part, body.trailers()) : stream.write(part))
                    .whenCompleteAsync((done, failure) -> onWritten(length, isLast, failure), stream.eventLoop());
        } catch (IOException | RuntimeException e) {
            LOG.error("A response could not be written.", e);
            stream.abort();
            onClosed.run();
        }
    }

    private void onWritten(int length, boolean isLast, @Nullable Throwable failure) {
        if (unsent.isEmpty()) {
            return;
        }
        if (failure != null) {
            onClosed.run();
        } else if (isLast) {
            Body finished = unsent.remove();
            position = 0;
            timer.stop();
            if (!unsent.isEmpty()) {
                writePart();
            }
            finished.sent().complete(true);
        } else {
            timer.moved(length);
            writePart();
        }
    }
}
