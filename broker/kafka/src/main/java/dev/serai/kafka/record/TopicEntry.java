package dev.serai.kafka.record;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.primitives.ImmutableLongArray;
import com.google.protobuf.ByteString;
import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.internal.message.MessageIds;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A topic as the topology topic stores it.
 *
 * @param id never given again, so that a recreated topic inherits nothing
 * @param log the name of its Kafka topic
 * @param partitions fixed for life, since a key's order depends on it
 * @param deleted whether it lives on only for its subscriptions and snapshots
 * @param holdsDeadLetters whether it has ever been a dead-letter topic
 * @param redriven by partition, ranges of offsets that include every redriven record but those from 0.1.0
 */
public record TopicEntry(
        long id,
        String log,
        int partitions,
        Topic settings,
        boolean deleted,
        boolean holdsDeadLetters,
        List<ImmutableRangeSet<Long>> redriven) {

    /** Message ids are made with it, so it can never change. */
    public static final int MAX_PARTITIONS = 1_000;

    public static TopicEntry decode(ByteString record) {
        RecordFormat.In in = new RecordFormat.In(record);
        return new TopicEntry(
                in.number(),
                in.text(),
                in.count(),
                in.message(Topic.parser()),
                in.flag(),
                in.flag(),
                in.isAtEnd() ? List.of() : in.list(RecordFormat.In::ranges));
    }

    public ByteString encode() {
        return new RecordFormat.Out()
                .number(id)
                .text(log)
                .number(partitions)
                .bytes(settings.toByteString())
                .flag(deleted)
                .flag(holdsDeadLetters)
                .list(redriven, (offsets, out) -> out.ranges(offsets))
                .done();
    }

    public TopicEntry with(Topic changed) {
        return new TopicEntry(id, log, partitions, changed, deleted, holdsDeadLetters, redriven);
    }

    /** This topic after its deletion, with no settings but its name. */
    public TopicEntry asDeleted() {
        return new TopicEntry(
                id,
                log,
                partitions,
                Topic.newBuilder().setName(settings.getName()).build(),
                true,
                holdsDeadLetters,
                redriven);
    }

    /** This topic, marked as a dead-letter topic. */
    public TopicEntry holdingDeadLetters() {
        return new TopicEntry(id, log, partitions, settings, deleted, true, redriven);
    }

    /** Notes where these redriven messages lie, and forgets what lies below the first offsets of the partitions. */
    public TopicEntry withRedriven(List<String> messageIds, ImmutableLongArray starts) {
        Map<Integer, Range<Long>> added = new HashMap<>();
        for (String messageId : messageIds) {
            int partition = requireNonNull(partitionOf(messageId));
            long offset = MessageIds.offsetOf(idPrefix(partition), messageId);
            added.merge(partition, Range.closedOpen(offset, offset + 1), Range::span);
        }
        List<ImmutableRangeSet<Long>> all = IntStream.range(0, partitions)
                .mapToObj(p -> redrivenIn(p)
                        .union(added.containsKey(p) ? ImmutableRangeSet.of(added.get(p)) : ImmutableRangeSet.of())
                        .subRangeSet(Range.atLeast(starts.get(p))))
                .toList();
        return new TopicEntry(id, log, partitions, settings, deleted, holdsDeadLetters, all);
    }

    /** The ranges of one partition in which redriven records may lie. */
    public ImmutableRangeSet<Long> redrivenIn(int partition) {
        return redriven.isEmpty() ? ImmutableRangeSet.of() : redriven.get(partition);
    }

    /** The topic's own retention, or zero if it has none. */
    public long retentionMillis() {
        return Durations.toMillis(settings.getMessageRetentionDuration());
    }

    public TopicPartition partition(int number) {
        return new TopicPartition(log, number);
    }

    /** All of its partitions in Kafka. */
    public Stream<TopicPartition> all() {
        return IntStream.range(0, partitions).mapToObj(this::partition);
    }

    /** What stands before the offset in the ids of a partition's messages. */
    public long idPrefix(int partition) {
        return idPrefix(id, partition);
    }

    static long idPrefix(long topicId, int partition) {
        return topicId * MAX_PARTITIONS + partition;
    }

    /** The partition that an id names; null if it is no id of this topic. */
    public @Nullable Integer partitionOf(String messageId) {
        long prefix = MessageIds.topicOf(messageId);
        boolean isOwn =
                prefix >= idPrefix(0) && prefix < idPrefix(partitions) && MessageIds.offsetOf(prefix, messageId) >= 0;
        return isOwn ? (int) (prefix - idPrefix(0)) : null;
    }

    public String messageId(int partition, long offset) {
        return MessageIds.of(idPrefix(partition), offset);
    }
}
