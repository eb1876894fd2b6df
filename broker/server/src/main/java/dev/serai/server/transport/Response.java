package dev.serai.server.transport;

import com.google.common.io.ByteSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Map;

/**
 * The end of a call: an HTTP response, or the rest of one whose head has been sent.
 *
 * @param body is read a part at a time, as the client takes it
 * @param size of the body in bytes, or {@link #UNKNOWN_SIZE}, which only a batch of messages may have
 */
public record Response(
        int status, Map<String, String> headers, ByteSource body, long size, Map<String, String> trailers) {

    /** The size of a body that is made while it is sent. */
    public static final long UNKNOWN_SIZE = Long.MAX_VALUE;

    /** Sends a short response to a request that will not be read. Call it on the stream's event loop. */
    public void sendAtOnce(HttpStream stream) {
        stream.setHead(status, headers);
        try {
            var unused = stream.end(ByteBuffer.wrap(body.read()), trailers);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
