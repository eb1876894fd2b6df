package dev.serai.server.push;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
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
 * One request, from before it is built until its one {@link Result}. Only the status counts: a short body is read so
 * that the connection can be used again, and a long one ends the connection. Any thread may call it.
 */
final class Post implements AsyncResponseConsumer<Integer> {

    private static final int MAX_BODY_BYTES = 64 << 10;

    private final Consumer<Result> listener;
    private @Nullable Runnable hangUp;
    private @Nullable FutureCallback<Integer> client;
    private int status;
    private int bodyBytes;
    private boolean ended;

    /** The listener must not block. */
    Post(Consumer<Result> listener) {
        this.listener = listener;
    }

    synchronized boolean isEnded() {
        return ended;
    }

    /** There is a connection, which the action closes. Tells whether the request is still wanted. */
    synchronized boolean connected(Runnable hangUp) {
        this.hangUp = hangUp;
        return !ended;
    }

    /** Ends the request as far as it got, and closes its connection. */
    void abort(String cause) {
        Runnable action;
        synchronized (this) {
            action = end(cause) ? hangUp : null;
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
            client = done;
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
            done = client;
            answer = status;
        }
        if (done != null) {
            done.completed(answer);
        }
    }

    @Override
    public void failed(Exception cause) {
        end(Result.describe(cause));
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
            listener.accept(Result.of(status));
        } else if (hangUp != null) {
            listener.accept(new Result(ResponseClass.NO_ANSWER, "The push endpoint gave no answer: " + cause + "."));
        } else {
            listener.accept(new Result(ResponseClass.UNREACHABLE, "The request could not be sent: " + cause + "."));
        }
        return true;
    }
}
