package dev.serai.broker.internal.embedded.log;

import com.google.common.primitives.ImmutableLongArray;
import com.google.common.primitives.Longs;
import com.google.protobuf.CodedOutputStream;
import com.google.pubsub.v1.PubsubMessage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Gathers the messages of one {@link Chunk}. It never outlives a commit. */
final class ChunkBuilder {

    /** Enough to spread the cost of a key, and little enough that reading one message reads few others. */
    private static final int MAX_MESSAGES = 64;

    private static final int MAX_BYTES = 256 << 10;
    private static final int MAX_OFFSETS = 4096;

    private final long first;
    private final long publishMillis;
    private final Recipients recipients;
    private final List<PubsubMessage> byOffset = new ArrayList<>();

    /** Empty until a message that was scheduled comes. */
    private long[] scheduledNumbers = {};

    private int messages;
    private int messageBytes;
    private int bytes = 1;

    ChunkBuilder(long first, long publishMillis, Recipients recipients) {
        this.first = first;
        this.publishMillis = publishMillis;
        this.recipients = recipients;
    }

    boolean accepts(long offset, PubsubMessage message, Recipients wanted, long wallMillis) {
        return wanted.equals(recipients)
                && wallMillis == publishMillis
                && messages < MAX_MESSAGES
                && offset - first < MAX_OFFSETS
                && bytes + message.getSerializedSize() <= MAX_BYTES;
    }

    void add(long offset, PubsubMessage message) {
        while (first + byOffset.size() < offset) {
            append(PubsubMessage.getDefaultInstance());
        }
        append(message);
        messages++;
        messageBytes += message.getSerializedSize();
    }

    /** Notes that the message which was added last had been scheduled under this number. */
    void markScheduled(long number) {
        scheduledNumbers = Longs.ensureCapacity(scheduledNumbers, byOffset.size(), MAX_MESSAGES);
        scheduledNumbers[byOffset.size() - 1] = number;
    }

    private void append(PubsubMessage message) {
        byOffset.add(message);
        bytes += CodedOutputStream.computeMessageSizeNoTag(message);
    }

    Chunk build(long topicId) {
        byte[] encoded = new byte[bytes];
        CodedOutputStream out = CodedOutputStream.newInstance(encoded);
        try {
            out.writeRawByte(Chunk.VERSION);
            for (PubsubMessage message : byOffset) {
                out.writeMessageNoTag(message);
            }
        } catch (IOException e) {
            throw new IllegalStateException("The chunk's size was computed wrongly", e);
        }
        ChunkHeader header = new ChunkHeader(
                first,
                first + byOffset.size() - 1,
                publishMillis,
                recipients,
                bytes,
                messages,
                messageBytes,
                scheduledNumbers.length == 0
                        ? ImmutableLongArray.of()
                        : ImmutableLongArray.copyOf(Arrays.copyOf(scheduledNumbers, byOffset.size())));
        return new Chunk(topicId, header, encoded);
    }
}
