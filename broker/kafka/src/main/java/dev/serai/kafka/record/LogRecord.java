package dev.serai.kafka.record;

import static dev.serai.broker.internal.delivery.state.SubscriptionState.NO_KEY;
import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Longs;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.message.KeyFingerprint;
import dev.serai.broker.internal.message.StoredMessage;
import dev.serai.broker.spi.LogEntry;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/**
 * A message as a partition holds it: the ordering key is Kafka's key, and the {@code PubsubMessage} its value.
 *
 * @param target the one subscription that a redriven message is for, or {@link #EVERYONE}
 * @param source of a dead letter that a node has published
 */
public record LogRecord(
        int partition,
        long offset,
        int leaderEpoch,
        long keyFingerprint,
        long publishMillis,
        long target,
        @Nullable Source source,
        StoredMessage message)
        implements LogEntry {

    /** The message that a dead letter was made of. */
    public record Source(PartitionId partition, long offset) {

        private static final int BYTES = 3 * Long.BYTES + Integer.BYTES;

        private static @Nullable Source of(@Nullable Header header) {
            if (header == null || header.value() == null || header.value().length != BYTES) {
                return null;
            }
            ByteBuffer in = ByteBuffer.wrap(header.value());
            return new Source(new PartitionId(in.getLong(), in.getLong(), in.getInt()), in.getLong());
        }

        /** The headers of the letter. */
        public List<Header> headers() {
            ByteBuffer out = ByteBuffer.allocate(BYTES)
                    .putLong(partition.subscription())
                    .putLong(partition.generation())
                    .putInt(partition.number())
                    .putLong(offset);
            return List.of(FOR_EVERYONE.get(0), new RecordHeader(SOURCE_HEADER, out.array()));
        }
    }

    static final long EVERYONE = 0;

    static final long NOBODY = -1;
    private static final String HEADER = "serai";
    private static final String SOURCE_HEADER = "serai.source";

    /** The headers of an ordinary message, which every subscription may receive. */
    public static final List<Header> FOR_EVERYONE = List.of(new RecordHeader(HEADER, new byte[0]));

    /** What a record takes on the heap besides its message. */
    private static final int OVERHEAD_BYTES = 128;

    /** The headers of a message that is redriven to this subscription. */
    public static List<Header> redrivenTo(long target) {
        return List.of(new RecordHeader(HEADER, Longs.toByteArray(target)));
    }

    /** With no key and no {@code unkeyedPartition}, the producer picks one. */
    public static ProducerRecord<byte[], byte[]> encode(
            TopicEntry topic,
            @Nullable Integer unkeyedPartition,
            PubsubMessage message,
            long wallMillis,
            List<Header> headers) {
        byte[] key = message.getOrderingKey().isEmpty()
                ? null
                : message.getOrderingKeyBytes().toByteArray();
        Integer partition = unkeyedPartition;
        if (key != null) {
            partition = Math.floorMod(KeyFingerprint.of(key), topic.partitions());
        } else if (!message.getMessageId().isEmpty()) {
            // A redriven message follows its earlier records, so that a seek meets them in order.
            partition = requireNonNullElse(topic.partitionOf(message.getMessageId()), 0);
        }
        return new ProducerRecord<>(topic.log(), partition, wallMillis, key, message.toByteArray(), headers);
    }

    /** What another program wrote into the topic is delivered as plain data, so that it cannot block the partition. */
    public static LogRecord decode(TopicEntry topic, ConsumerRecord<byte[], byte[]> record) {
        Header ours = record.headers().lastHeader(HEADER);
        byte[] value = record.value() == null ? new byte[0] : record.value();
        long target = value.length == 0 ? NOBODY : EVERYONE;
        if (ours == null) {
            value = PubsubMessage.newBuilder()
                    .setData(ByteString.copyFrom(value))
                    .build()
                    .toByteArray();
        } else if (ours.value() != null && ours.value().length == Long.BYTES) {
            target = Longs.fromByteArray(ours.value());
        }
        long published = Math.max(0, record.timestamp());
        return new LogRecord(
                record.partition(),
                record.offset(),
                record.leaderEpoch().orElse(LogPosition.UNKNOWN_EPOCH),
                record.key() == null ? NO_KEY : KeyFingerprint.of(record.key()),
                published,
                target,
                Source.of(record.headers().lastHeader(SOURCE_HEADER)),
                new StoredMessage(topic.idPrefix(record.partition()), record.offset(), published, value));
    }

    /** Whether it is for one subscription at most. */
    public boolean isRedriven() {
        return target != EVERYONE;
    }

    @Override
    public int size() {
        return message.size();
    }

    /** Roughly the heap that a cached message takes. */
    public static int weightOf(LogEntry entry) {
        return entry.size() + OVERHEAD_BYTES;
    }
}
