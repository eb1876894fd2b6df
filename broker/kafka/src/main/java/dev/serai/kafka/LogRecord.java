package dev.serai.kafka;

import static dev.serai.broker.subscription.SubscriptionState.NO_KEY;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Longs;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.log.StoredMessage;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/**
 * A message as a partition holds it: the ordering key is Kafka's key, and the {@code PubsubMessage} its value.
 *
 * @param key a fingerprint of the ordering key, which is zero just when there is none
 * @param target the one subscription that a redriven message is for, or {@link #EVERYONE}
 */
record LogRecord(long offset, int leaderEpoch, long key, long publishMillis, long target, StoredMessage message) {

    static final long EVERYONE = 0;

    private static final long NOBODY = -1;
    private static final String HEADER = "serai";
    private static final List<Header> FOR_EVERYONE = List.of(new RecordHeader(HEADER, new byte[0]));

    /** What a record takes on the heap besides its message. */
    private static final int OVERHEAD_BYTES = 128;

    /** With no key and no {@code unkeyedPartition}, the producer picks one. */
    static ProducerRecord<byte[], byte[]> encode(
            TopicEntry topic, @Nullable Integer unkeyedPartition, PubsubMessage message, long wallMillis, long target) {
        byte[] key = message.getOrderingKey().isEmpty()
                ? null
                : message.getOrderingKeyBytes().toByteArray();
        Integer partition =
                key == null ? unkeyedPartition : Integer.valueOf(Math.floorMod(fingerprint(key), topic.partitions()));
        List<Header> headers =
                target == EVERYONE ? FOR_EVERYONE : List.of(new RecordHeader(HEADER, Longs.toByteArray(target)));
        return new ProducerRecord<>(topic.log(), partition, wallMillis, key, message.toByteArray(), headers);
    }

    /** What another program wrote into the topic is delivered as plain data, so that it cannot block the partition. */
    static LogRecord decode(TopicEntry topic, ConsumerRecord<byte[], byte[]> record) {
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
                record.offset(),
                record.leaderEpoch().orElse(LogPosition.UNKNOWN_EPOCH),
                record.key() == null ? NO_KEY : fingerprint(record.key()),
                published,
                target,
                new StoredMessage(topic.idPrefix(record.partition()), record.offset(), published, value));
    }

    int weight() {
        return message.size() + OVERHEAD_BYTES;
    }

    private static long fingerprint(byte[] key) {
        return Hashing.farmHashFingerprint64().hashBytes(key).asLong() | Long.MIN_VALUE;
    }
}
