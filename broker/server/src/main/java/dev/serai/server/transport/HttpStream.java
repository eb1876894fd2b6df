package dev.serai.server.transport;

import com.google.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One HTTP request and its response, as an HTTP server offers them. It has no rules of its own. Its methods are called on
 * its event loop, and it calls its listener there.
 */
public interface HttpStream {

    /** Hears of the request's body. */
    interface Listener {

        /** The next part of the body, which the listener may keep. */
        void onData(ByteString part);

        /** The body is complete. */
        void onEnd();

        /** The stream or its connection has closed. A stream need not say so once both directions have ended. */
        void onClosed();
    }

    /** An id that all the streams of one connection share. */
    String connection();

    /** A header of the request, by its name in lower case. */
    @Nullable
    String header(String name);

    /** Any thread may use this executor. */
    Executor eventLoop();

    /** Runs a task on the event loop once that has looked at its sockets again, even if this stream has closed. */
    Executor afterReading();

    /** Starts to read the body. */
    void listen(Listener listener);

    /** Makes the client stop sending, or lets it go on. What it had leave to send may still reach the listener. */
    void setPaused(boolean paused);

    /** Sets the response's status and headers, which leave with the next write. */
    void setHead(int status, Map<String, String> headers);

    /** Sends a part of the response. It completes once the socket has taken it, and fails if the stream closes first. */
    CompletionStage<?> write(ByteBuffer part);

    /** Like {@link #write}, for the last part. A response that has only a head is sent as one HTTP/2 frame. */
    CompletionStage<?> end(ByteBuffer part, Map<String, String> trailers);

    /** Completes when the client has answered an HTTP/2 ping. */
    CompletionStage<?> ping();

    /**
     * Drops what is unsent, and resets the stream with {@code INTERNAL_ERROR}, which Google's clients retry. If the socket
     * would not take a reset, it closes the connection.
     */
    void abort();
}
