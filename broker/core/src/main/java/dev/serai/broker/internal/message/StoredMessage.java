package dev.serai.broker.internal.message;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.embedded.log.Chunk;
import dev.serai.broker.internal.embedded.store.StoreException;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One message, still encoded, so that its consumer's thread bears the cost of decoding it, if any need does. */
public final class StoredMessage {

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

    /** A copy that was made for one delivery, which can therefore have its data as it is. */
    public StoredMessage(
            long topicId, long offset, long publishMillis, int size, byte[] bytes, byte @Nullable [] data) {
        this.size = size;
        this.data = data;
        this.topicId = topicId;
        this.offset = offset;
        this.publishMillis = publishMillis;
        this.bytes = bytes;
    }

    public int size() {
        return size;
    }

    public String id() {
        return MessageIds.of(topicId, offset);
    }

    /** See {@link dev.serai.broker.Delivery#data}. */
    public byte[] data() {
        if (data != null) {
            return data;
        }
        CodedInputStream in = CodedInputStream.newInstance(bytes);
        try {
            // Protobuf writes fields in order, and the data is the first.
            return in.readTag() == Chunk.DATA_TAG ? in.readByteArray() : new byte[0];
        } catch (IOException e) {
            throw damaged(e);
        }
    }

    /** The message, with its id and publish time. */
    public PubsubMessage decode() {
        return decode(false);
    }

    /** Like {@link #decode}, but a redriven message has the id that it was published under, if that was stored with it. */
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
            throw damaged(e);
        }
    }

    private StoreException damaged(Exception cause) {
        return new StoreException("message " + id() + " is damaged", cause);
    }
}
