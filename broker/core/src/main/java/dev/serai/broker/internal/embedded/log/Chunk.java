package dev.serai.broker.internal.embedded.log;

import com.google.common.primitives.ImmutableLongArray;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.WireFormat;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.embedded.store.StoreException;
import dev.serai.broker.internal.message.KeyFingerprint;
import dev.serai.broker.internal.message.StoredMessage;
import dev.serai.broker.spi.LogEntry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * Consecutive messages of one topic, stored as one value: a version byte, then each message with its length. A message
 * that no subscription received, or that was left out when the chunk was thinned, has length zero. Immutable.
 */
public final class Chunk {

    static final byte VERSION = 1;

    private static final int ORDERING_KEY_TAG =
            PubsubMessage.ORDERING_KEY_FIELD_NUMBER << 3 | WireFormat.WIRETYPE_LENGTH_DELIMITED;

    private record Entry(Chunk chunk, long offset) implements LogEntry {
        @Override
        public int size() {
            return chunk.sizeOf(offset);
        }

        @Override
        public long keyFingerprint() {
            return chunk.orderingKeyOf(offset);
        }

        @Override
        public StoredMessage message() {
            return chunk.copyOf(offset);
        }
    }

    private final long topicId;
    private final ChunkHeader header;
    private final byte[] bytes;
    private final int[] starts;
    private final int[] sizes;

    Chunk(long topicId, ChunkHeader header, byte[] bytes) {
        this.topicId = topicId;
        this.header = header;
        this.bytes = bytes;
        if (header.first() < 0 || header.last() < header.first() || header.last() - header.first() >= bytes.length) {
            throw damaged(new IOException("its offsets do not fit its size"));
        }
        starts = new int[(int) (header.last() - header.first() + 1)];
        sizes = new int[starts.length];
        CodedInputStream in = CodedInputStream.newInstance(bytes);
        try {
            if (in.readRawByte() != VERSION) {
                throw new IOException("unknown version");
            }
            for (int i = 0; i < starts.length; i++) {
                sizes[i] = in.readRawVarint32();
                starts[i] = in.getTotalBytesRead();
                in.skipRawBytes(sizes[i]);
            }
        } catch (IOException e) {
            throw damaged(e);
        }
    }

    long topicId() {
        return topicId;
    }

    public ChunkHeader header() {
        return header;
    }

    byte[] bytes() {
        return bytes;
    }

    /** Roughly the heap that it takes. */
    long weight() {
        return bytes.length
                + 2L * Integer.BYTES * starts.length
                + (long) Long.BYTES * header.scheduledNumbers().length()
                + 256;
    }

    /** A message's encoded size. */
    public int sizeOf(long offset) {
        return sizes[indexOf(offset)];
    }

    /** Copies a message out, so that a slow consumer of one message does not keep its whole chunk on the heap. */
    public StoredMessage copyOf(long offset) {
        int index = indexOf(offset);
        return StoredMessage.copyOf(
                topicId, header.offsetInId(offset), header.publishMillis(), bytes, starts[index], sizes[index]);
    }

    /** A view of one message, which keeps the whole chunk on the heap. */
    public LogEntry entryAt(long offset) {
        return new Entry(this, offset);
    }

    /** A copy that starts and ends with a kept message. The bits are offsets less the first, and one at least is set. */
    public Chunk keepOnly(BitSet kept) {
        int from = kept.nextSetBit(0);
        ByteArrayOutputStream copy = new ByteArrayOutputStream();
        copy.write(VERSION);
        int messageBytes = 0;
        for (int i = from; i < kept.length(); i++) {
            if (kept.get(i)) {
                int lengthBytes = CodedOutputStream.computeUInt32SizeNoTag(sizes[i]);
                copy.write(bytes, starts[i] - lengthBytes, lengthBytes + sizes[i]);
                messageBytes += sizes[i];
            } else {
                copy.write(0);
            }
        }
        ChunkHeader thinned = new ChunkHeader(
                header.first() + from,
                header.first() + kept.length() - 1,
                header.publishMillis(),
                header.recipients(),
                copy.size(),
                kept.cardinality(),
                messageBytes,
                scheduledNumbersOf(kept));
        return new Chunk(topicId, thinned, copy.toByteArray());
    }

    private ImmutableLongArray scheduledNumbersOf(BitSet kept) {
        ImmutableLongArray all = header.scheduledNumbers();
        return ImmutableLongArray.copyOf(IntStream.range(kept.nextSetBit(0), Math.min(kept.length(), all.length()))
                .mapToLong(i -> kept.get(i) ? all.get(i) : 0));
    }

    /** A fingerprint of a message's ordering key, which is zero just when it has none. */
    long orderingKeyOf(long offset) {
        int index = indexOf(offset);
        CodedInputStream in = CodedInputStream.newInstance(bytes, starts[index], sizes[index]);
        try {
            for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
                if (tag == ORDERING_KEY_TAG) {
                    return KeyFingerprint.of(in.readByteArray());
                }
                in.skipField(tag);
            }
            return 0;
        } catch (IOException e) {
            throw damaged(e);
        }
    }

    private int indexOf(long offset) {
        return (int) (offset - header.first());
    }

    private StoreException damaged(IOException cause) {
        return new StoreException("a chunk of topic " + topicId + " is damaged: " + header, cause);
    }
}
