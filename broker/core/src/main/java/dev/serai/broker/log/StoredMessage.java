package dev.serai.broker.log;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.store.StoreException;
import java.io.IOException;

/** One message, still encoded, so that its consumer's thread bears the cost of decoding it. Immutable. */
public final class StoredMessage {

    private final long topicId;
    private final long offset;
    private final long publishMillis;
    private final byte[] bytes;

    public StoredMessage(long topicId, long offset, long publishMillis, byte[] bytes) {
        this.topicId = topicId;
        this.offset = offset;
        this.publishMillis = publishMillis;
        this.bytes = bytes;
    }

    public int size() {
        return bytes.length;
    }

    public String id() {
        return MessageIds.of(topicId, offset);
    }

    /** The message, with its id and publish time. */
    public PubsubMessage decode() {
        CodedInputStream in = UnsafeByteOperations.unsafeWrap(bytes).newCodedInput();
        in.enableAliasing(true);
        try {
            return PubsubMessage.newBuilder()
                    .mergeFrom(in)
                    .setMessageId(id())
                    .setPublishTime(Timestamps.fromMillis(publishMillis))
                    .build();
        } catch (IOException | IllegalArgumentException e) {
            throw new StoreException("message " + id() + " is damaged", e);
        }
    }
}
