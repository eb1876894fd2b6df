package dev.serai.server.push;

import dev.serai.server.api.ServerTimeouts;
import dev.serai.server.api.StallTimer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Set;
import org.apache.hc.core5.http.nio.AsyncEntityProducer;
import org.apache.hc.core5.http.nio.DataStreamChannel;
import org.jspecify.annotations.Nullable;

/** The body of a push request, which is made a part at a time as the endpoint reads it. */
final class PushBody implements AsyncEntityProducer {

    private static final int PART_BYTES = 16 << 10;

    private final InputStream bytes;
    private final long size;
    private final StallTimer timer;
    private ByteBuffer part = ByteBuffer.allocate(0);
    private long unsent;

    /** The timer runs from the first byte to the last. */
    PushBody(InputStream bytes, long size, StallTimer timer) {
        this.bytes = bytes;
        this.size = size;
        this.timer = timer;
        unsent = size;
    }

    @Override
    public void produce(DataStreamChannel channel) throws IOException {
        if (!part.hasRemaining()) {
            part = ByteBuffer.wrap(bytes.readNBytes((int) Math.min(PART_BYTES, unsent)));
        }
        timer.startIfStopped(ServerTimeouts.DEFAULT.stall());
        int sent = part.hasRemaining() ? channel.write(part) : 0;
        timer.moved(sent);
        unsent -= sent;
        if (unsent == 0) {
            timer.stop();
            part = ByteBuffer.allocate(0);
            channel.endStream();
        }
    }

    @Override
    public int available() {
        return Integer.MAX_VALUE;
    }

    @Override
    public long getContentLength() {
        return size;
    }

    @Override
    public @Nullable String getContentType() {
        return null;
    }

    @Override
    public @Nullable String getContentEncoding() {
        return null;
    }

    @Override
    public boolean isChunked() {
        return false;
    }

    @Override
    public Set<String> getTrailerNames() {
        return Set.of();
    }

    @Override
    public boolean isRepeatable() {
        return false;
    }

    @Override
    public void failed(Exception cause) {}

    @Override
    public void releaseResources() {}
}
