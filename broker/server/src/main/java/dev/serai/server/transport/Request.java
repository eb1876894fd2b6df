package dev.serai.server.transport;

import com.google.common.io.ByteStreams;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.memory.Reservation;
import dev.serai.server.api.Statuses;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.GZIPInputStream;

/** A request that has arrived whole, and the memory that it holds until it is closed. */
public final class Request implements AutoCloseable {

    /** Giving back less than this is not worth taking the budget's lock. */
    private static final int MIN_RELEASE_BYTES = 32 << 10;

    private final RequestFormat format;
    private final RequestMemory memory;
    private final Reservation reservation;
    private final boolean gzipped;
    private final int size;
    private final List<Runnable> additions = new ArrayList<>(0);
    private ByteString bytes;
    private long heldBytes;

    Request(
            ByteString bytes,
            boolean gzipped,
            RequestFormat format,
            RequestMemory memory,
            Reservation reservation,
            long heldBytes) {
        this.bytes = bytes;
        this.gzipped = gzipped;
        this.format = format;
        this.memory = memory;
        this.reservation = reservation;
        this.heldBytes = heldBytes;
        size = bytes.size();
    }

    /** The size that gzip's trailer gives. A client may give any, so it serves only as an estimate. */
    static long declaredSize(ByteString gzip) {
        return gzip.size() < Integer.BYTES
                ? 0
                : Integer.toUnsignedLong(gzip.substring(gzip.size() - Integer.BYTES)
                        .asReadOnlyByteBuffer()
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .getInt());
    }

    /** Hands the bytes over, inflated. Call it once. They are in one array, which parsed data may point into. */
    public synchronized ByteString take() {
        ByteString taken = bytes;
        bytes = ByteString.EMPTY;
        return gzipped ? inflate(taken) : taken;
    }

    /**
     * Says how much memory the request needs from now on. Call it before taking more.
     *
     * @throws BrokerException with {@code UNAVAILABLE} if that is more than it holds, and there is no more
     */
    public synchronized void resize(long neededBytes) {
        if (neededBytes > heldBytes) {
            additions.add(memory.takeNow(neededBytes - heldBytes));
            heldBytes = neededBytes;
        } else if (additions.isEmpty() && heldBytes - neededBytes >= MIN_RELEASE_BYTES) {
            reservation.release(heldBytes - neededBytes);
            heldBytes = neededBytes;
        }
    }

    @Override
    public synchronized void close() {
        reservation.close();
        additions.forEach(Runnable::run);
        additions.clear();
        heldBytes = 0;
    }

    /**
     * Gives up its memory for that of its response. If there is none, a response that is no larger takes the request's place.
     * Refusing it would make the client repeat what has been done, such as a publish.
     *
     * @return how to give back the response's memory
     */
    synchronized Runnable replaceWithResponse(long responseBytes) {
        try {
            Runnable release = memory.takeNow(responseBytes);
            close();
            return release;
        } catch (BrokerException noMemory) {
            if (responseBytes > heldBytes) {
                throw noMemory;
            }
            resize(responseBytes);
            return this::close;
        }
    }

    synchronized long heldBytes() {
        return heldBytes;
    }

    /** Its size once inflated, as far as that is known. */
    synchronized long expectedSize() {
        return gzipped ? Math.max(size, declaredSize(bytes)) : size;
    }

    boolean isGzipped() {
        return gzipped;
    }

    /** Inflates it twice, to learn the size before taking the memory. */
    private ByteString inflate(ByteString gzip) {
        try (InputStream toCount = new GZIPInputStream(gzip.newInput());
                InputStream toRead = new GZIPInputStream(gzip.newInput())) {
            long inflatedSize = ByteStreams.exhaust(ByteStreams.limit(toCount, format.maxBytes() + 1L));
            format.checkSize(inflatedSize);
            resize(size + format.heapBytes(inflatedSize));
            byte[] inflated = new byte[(int) inflatedSize];
            ByteStreams.readFully(toRead, inflated);
            return UnsafeByteOperations.unsafeWrap(inflated);
        } catch (IOException malformed) {
            throw Statuses.invalid("The request says that it is compressed, but is not valid gzip.");
        }
    }
}
