package dev.serai.app.http;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.server.api.Limits;
import io.grpc.KnownLength;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes gRPC's frames. A frame is one byte that says whether the message is compressed, four that give its
 * length, and the message.
 */
final class GrpcFrames {

    private static final int HEADER_BYTES = 5;

    private static final class Payload extends ByteBufInputStream implements KnownLength {
        Payload(ByteBuf bytes) {
            super(bytes);
        }
    }

    private final @Nullable String encoding;

    /** Wraps the parts as they came, so that a large message is copied only when it is read. */
    private final CompositeByteBuf unread = Unpooled.compositeBuffer(Integer.MAX_VALUE);

    GrpcFrames(@Nullable String encoding) {
        this.encoding = encoding;
    }

    static Buffer frame(InputStream message) throws IOException {
        byte[] bytes = new byte[message.available()];
        message.readNBytes(bytes, 0, bytes.length);
        return Buffer.buffer(HEADER_BYTES + bytes.length)
                .appendByte((byte) 0)
                .appendInt(bytes.length)
                .appendBytes(bytes);
    }

    void add(Buffer part) {
        unread.discardReadComponents();
        unread.addComponent(true, Unpooled.wrappedBuffer(part.getBytes()));
    }

    boolean isEmpty() {
        return !unread.isReadable();
    }

    /** Returns the next message, or null if it is not complete yet. Read it before the next call of {@link #add}. */
    @Nullable
    InputStream next() throws IOException {
        if (!unread.isReadable(HEADER_BYTES)) {
            return null;
        }
        long length = unread.getUnsignedInt(unread.readerIndex() + 1);
        if (length > Limits.MAX_REQUEST_BYTES) {
            throw Limits.requestTooLarge();
        }
        if (!unread.isReadable(HEADER_BYTES + (int) length)) {
            return null;
        }
        boolean compressed = unread.readBoolean();
        InputStream payload = new Payload(unread.readSlice(unread.readInt()));
        if (!compressed) {
            return payload;
        }
        if (!"gzip".equals(encoding)) {
            throw new BrokerException(Code.UNIMPLEMENTED, "Of the compressions, the server reads only gzip.");
        }
        return new GZIPInputStream(payload);
    }
}
