package dev.serai.kafka;

import com.google.protobuf.ByteString;
import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.log.MessageIds;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * A topic in the {@link Catalog}.
 *
 * @param id never given again, so that a recreated topic inherits nothing
 * @param log the name of its Kafka topic
 * @param partitions fixed for life, since a key's order depends on it
 * @param deleted whether it lives on only for its subscriptions and snapshots
 * @param holdsDeadLetters whether it has ever been a dead-letter topic
 */
record TopicEntry(long id, String log, int partitions, Topic settings, boolean deleted, boolean holdsDeadLetters) {

    static TopicEntry decode(ByteString record) {
        Wire.In in = new Wire.In(record);
        return new TopicEntry(in.number(), in.text(), in.count(), in.message(Topic.parser()), in.flag(), in.flag());
    }

    ByteString encode() {
        return new Wire.Out()
                .number(id)
                .text(log)
                .number(partitions)
                .bytes(settings.toByteString())
                .flag(deleted)
                .flag(holdsDeadLetters)
                .done();
    }

    TopicEntry with(Topic changed) {
        return new TopicEntry(id, log, partitions, changed, deleted, holdsDeadLetters);
    }

    TopicEntry asDeleted() {
        return new TopicEntry(
                id,
                log,
                partitions,
                Topic.newBuilder().setName(settings.getName()).build(),
                true,
                holdsDeadLetters);
    }

    TopicEntry holdingDeadLetters() {
        return new TopicEntry(id, log, partitions, settings, deleted, true);
    }

    /** Zero if it retains nothing by itself. */
    long retentionMillis() {
        return Durations.toMillis(settings.getMessageRetentionDuration());
    }

    TopicPartition partition(int number) {
        return new TopicPartition(log, number);
    }

    Stream<TopicPartition> all() {
        return IntStream.range(0, partitions).mapToObj(this::partition);
    }

    /** What stands before the offset in the ids of a partition's messages. */
    long idPrefix(int partition) {
        return id * Address.MAX_PARTITIONS + partition;
    }

    String messageId(int partition, long offset) {
        return MessageIds.of(idPrefix(partition), offset);
    }
}
