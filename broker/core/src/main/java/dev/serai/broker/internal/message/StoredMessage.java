package dev.serai.broker.internal.message;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One message, still encoded, so that it is decoded only if that is needed, and then on its consumer's thread. */
public final class StoredMessage {

    private static final int DATA_TAG = (PubsubMessage.DATA_FIELD_NUMBER << 3) | WireFormat.WIRETYPE_LENGTH_DELIMITED;

    private final long topicId;
    private final long offset;
    private final long publishMillis;
    private final int size;

    /** Its encoded fields, but for {@link #data} if that is apart. */
    private final byte[] bytes;

    private final byte @Nullable [] data;

    public StoredMessage(long topicId, long offset, long publishMillis, byte[] bytes) {
        this(topicId, offset, publishMillis, bytes.length, bytes, null);
    }

    private StoredMessage(
            long topicId, long offset, long publishMillis, int size, byte[] bytes, byte @Nullable [] data) {
        this.size = size;
        this.data = data;
        this.topicId = topicId;
        this.offset = offset;
        this.publishMillis = publishMillis;
        this.bytes = bytes;
    }

    /**
     * Copies a message out of a larger array, for one delivery. Its data gets an array of its own, which {@link #data}
     * can then return with no second copy.
     */
    public static StoredMessage copyOf(
            long topicId, long offset, long publishMillis, byte[] from, int start, int size) {
        CodedInputStream in = CodedInputStream.newInstance(from, start, size);
        byte[] data = readData(in, topicId, offset);
        byte[] rest = Arrays.copyOfRange(from, data == null ? start : start + in.getTotalBytesRead(), start + size);
        return new StoredMessage(topicId, offset, publishMillis, size, rest, data);
    }

    public int size() {
        return size;
    }

    public String id() {
        return MessageIds.of(topicId, offset);
    }

    /** See {@link dev.serai.broker.Delivery#data}. */
    public byte[] data() {
        byte[] own = data != null ? data : readData(CodedInputStream.newInstance(bytes), topicId, offset);
        return own != null ? own : new byte[0];
    }

    /** The message, with its id and publish time. */
    public PubsubMessage decode() {
        return decode(false);
    }

    /**
     * Like {@link #decode}, but a redriven message has the id that it was published under, if that was stored with it.
     */
    public PubsubMessage decodeUnderFirstId() {
        return decode(true);
    }

    private PubsubMessage decode(boolean underFirstId) {
        CodedInputStream in = UnsafeByteOperations.unsafeWrap(bytes).newCodedInput();
        in.enableAliasing(true);
        try {
            PubsubMessage.Builder message = PubsubMessage.newBuilder();
            if (data != null) {
                message.setData(UnsafeByteOperations.unsafeWrap(data));
            }
            message.mergeFrom(in);
            if (!underFirstId || message.getMessageId().isEmpty()) {
                message.setMessageId(id());
            }
            return message.setPublishTime(Timestamps.fromMillis(publishMillis)).build();
        } catch (IOException | IllegalArgumentException e) {
            throw damaged(topicId, offset, e);
        }
    }

    /** Null if the message has no data. Protobuf writes fields in order, and the data is the first. */
    private static byte @Nullable [] readData(CodedInputStream in, long topicId, long offset) {
        try {
            return in.readTag() == DATA_TAG ? in.readByteArray() : null;
        } catch (IOException e) {
            throw damaged(topicId, offset, e);
        }
    }

    private static BrokerException damaged(long topicId, long offset, Exception cause) {
        return new BrokerException(Code.DATA_LOSS, "Message " + MessageIds.of(topicId, offset) + " is damaged.", cause);
    }
}
