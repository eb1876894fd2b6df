package dev.serai.server.push;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.serai.broker.BrokerClock;
import dev.serai.server.api.StallTimer;
import dev.serai.server.push.RequestCounts.ResponseClass;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hc.core5.concurrent.FutureCallback;
import org.apache.hc.core5.http.EntityDetails;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.HttpStatus;
import org.apache.hc.core5.http.nio.AsyncResponseConsumer;
import org.apache.hc.core5.http.nio.CapacityChannel;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.jspecify.annotations.Nullable;

/**
 * One HTTP call to a push endpoint, from before its request is built until its one {@link PushResult}. Only the status
 * of the response counts. A short body is read so that the connection can be used again, and a long one closes the
 * connection. This class is thread-safe.
 */
final class PushCall implements AsyncResponseConsumer<Integer> {

    private static final int MAX_BODY_BYTES = 64 << 10;

    private final Consumer<PushResult> listener;
    private final StallTimer bodyTimer;
    private @Nullable Runnable disconnect;
    private @Nullable FutureCallback<Integer> onResponseRead;
    private int status;
    private int bodyBytes;
    private boolean ended;

    /** The listener must not block. */
    PushCall(BrokerClock clock, Consumer<PushResult> listener) {
        this.listener = listener;
        bodyTimer = new StallTimer(clock);
    }

    /** Runs while the request's body is being sent. */
    StallTimer bodyTimer() {
        return bodyTimer;
    }

    synchronized boolean isEnded() {
        return ended;
    }

    /** Notes that there is a connection, which the action closes. Returns whether the request should still be sent. */
    synchronized boolean connected(Runnable disconnect) {
        this.disconnect = disconnect;
        return !ended;
    }

    /** Ends the call with the status that it has, if any, and closes its connection. */
    void abort(String cause) {
        Runnable action;
        synchronized (this) {
            action = end(cause) ? disconnect : null;
        }
        // Not under the lock, because the client calls in with its own locks held.
        if (action != null) {
            action.run();
        }
    }

    @Override
    public void informationResponse(HttpResponse response, HttpContext context) throws IOException {
        if (response.getCode() == HttpStatus.SC_PROCESSING) {
            synchronized (this) {
                status = response.getCode();
            }
            throw new IOException("The message is acked, so the final answer does not matter");
        }
    }

    @Override
    public void consumeResponse(
            HttpResponse response, @Nullable EntityDetails body, HttpContext context, FutureCallback<Integer> done) {
        synchronized (this) {
            status = response.getCode();
            onResponseRead = done;
        }
        if (body == null) {
            streamEnd(null);
        }
    }

    @Override
    public void updateCapacity(CapacityChannel channel) throws IOException {
        channel.update(Integer.MAX_VALUE);
    }

    @Override
    public synchronized void consume(ByteBuffer part) throws IOException {
        bodyBytes += part.remaining();
        part.position(part.limit());
        if (bodyBytes > MAX_BODY_BYTES) {
            throw new IOException("The rest of the body does not matter");
        }
    }

    @Override
    public void streamEnd(@Nullable List<? extends Header> trailers) {
        FutureCallback<Integer> done;
        int answer;
        synchronized (this) {
            end("");
            done = onResponseRead;
            answer = status;
        }
        if (done != null) {
            done.completed(answer);
        }
    }

    @Override
    public void failed(Exception cause) {
        end(PushResult.describe(cause));
    }

    @Override
    public void releaseResources() {}

    @CanIgnoreReturnValue
    private synchronized boolean end(String cause) {
        if (ended) {
            return false;
        }
        ended = true;
        if (status != 0) {
            listener.accept(PushResult.of(status));
        } else if (disconnect != null) {
            listener.accept(
                    new PushResult(ResponseClass.NO_ANSWER, "The push endpoint gave no answer: " + cause + "."));
        } else {
            listener.accept(new PushResult(ResponseClass.UNREACHABLE, "The request could not be sent: " + cause + "."));
        }
        return true;
    }
}
