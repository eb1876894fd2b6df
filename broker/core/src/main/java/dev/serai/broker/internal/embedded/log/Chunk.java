package dev.serai.broker.internal.embedded.log;

import com.google.common.hash.Hashing;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.embedded.store.StoreException;
import dev.serai.broker.internal.message.StoredMessage;
import java.io.IOException;
import java.util.Arrays;

/**
 * Consecutive messages of one topic, stored as one value: a version byte, then each message with its length. A message
 * that no subscription received has length zero. Immutable.
 */
public final class Chunk {

    static final byte VERSION = 1;

    public static final int DATA_TAG = (PubsubMessage.DATA_FIELD_NUMBER << 3) | WireFormat.WIRETYPE_LENGTH_DELIMITED;
    private static final int ORDERING_KEY_TAG =
            PubsubMessage.ORDERING_KEY_FIELD_NUMBER << 3 | WireFormat.WIRETYPE_LENGTH_DELIMITED;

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
        return bytes.length + 2L * Integer.BYTES * starts.length + 256;
    }

    /** A message's encoded size. */
    public int sizeOf(long offset) {
        return sizes[indexOf(offset)];
    }

    /** Copies a message out, so that a slow consumer of one message does not keep its whole chunk on the heap. */
    public StoredMessage copyOf(long offset) {
        int index = indexOf(offset);
        int start = starts[index];
        int size = sizes[index];
        CodedInputStream in = CodedInputStream.newInstance(bytes, start, size);
        try {
            // Protobuf writes fields in order, and the data is the first.
            byte[] data = in.readTag() == DATA_TAG ? in.readByteArray() : null;
            int restStart = data == null ? start : start + in.getTotalBytesRead();
            byte[] rest = Arrays.copyOfRange(bytes, restStart, start + size);
            return new StoredMessage(topicId, offset, header.publishMillis(), size, rest, data);
        } catch (IOException e) {
            throw damaged(e);
        }
    }

    /** A fingerprint of a message's ordering key, which is zero just when it has none. */
    public long orderingKeyOf(long offset) {
        int index = indexOf(offset);
        CodedInputStream in = CodedInputStream.newInstance(bytes, starts[index], sizes[index]);
        try {
            for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
                if (tag == ORDERING_KEY_TAG) {
                    return Hashing.farmHashFingerprint64()
                                    .hashBytes(in.readByteArray())
                                    .asLong()
                            | Long.MIN_VALUE;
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
