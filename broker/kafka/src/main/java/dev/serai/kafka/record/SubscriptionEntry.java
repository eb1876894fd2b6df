package dev.serai.kafka.record;

import com.google.common.primitives.ImmutableLongArray;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.retention.RetentionPolicy;
import dev.serai.broker.internal.rules.ServingRules;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A subscription as the topology topic stores it.
 *
 * @param id never given again
 * @param generation goes up with each seek, which makes all earlier progress and leases obsolete
 * @param firstOffsets the end of each partition when it was created
 * @param starts each partition's {@link PartitionProgress} at the start of this generation
 * @param pausedSince when an operator paused it; null if it is not paused
 */
public record SubscriptionEntry(
        long id,
        long topicId,
        Subscription settings,
        Filter filter,
        long generation,
        ImmutableLongArray firstOffsets,
        List<ByteString> starts,
        RedriveSelection redriven,
        @Nullable Instant pausedSince) {

    public static SubscriptionEntry decode(ByteString record) {
        RecordFormat.In in = new RecordFormat.In(record);
        Subscription settings = in.message(Subscription.parser());
        return new SubscriptionEntry(
                in.number(),
                in.number(),
                settings,
                Filter.parse(settings.getFilter()),
                in.number(),
                in.numbers(),
                in.list(RecordFormat.In::bytes),
                in.isAtEnd() ? RedriveSelection.NO_SEEK : RedriveSelection.read(in),
                in.isAtEnd() || !in.flag() ? null : Instant.ofEpochMilli(in.number()));
    }

    public ByteString encode() {
        RecordFormat.Out out = new RecordFormat.Out()
                .bytes(settings.toByteString())
                .number(id)
                .number(topicId)
                .number(generation)
                .numbers(firstOffsets)
                .list(starts, (start, to) -> to.bytes(start));
        redriven.write(out);
        out.flag(pausedSince != null);
        if (pausedSince != null) {
            out.number(pausedSince.toEpochMilli());
        }
        return out.done();
    }

    public SubscriptionEntry with(Subscription changed) {
        return new SubscriptionEntry(
                id, topicId, changed, filter, generation, firstOffsets, starts, redriven, pausedSince);
    }

    public SubscriptionEntry with(RedriveSelection changed) {
        return new SubscriptionEntry(
                id, topicId, settings, filter, generation, firstOffsets, starts, changed, pausedSince);
    }

    public SubscriptionEntry withFirstOffsets(ImmutableLongArray changed) {
        return new SubscriptionEntry(id, topicId, settings, filter, generation, changed, starts, redriven, pausedSince);
    }

    public SubscriptionEntry withPausedSince(@Nullable Instant changed) {
        return new SubscriptionEntry(
                id, topicId, settings, filter, generation, firstOffsets, starts, redriven, changed);
    }

    /** Its next generation, in which each partition starts from the given progress. */
    public SubscriptionEntry restartedAt(List<PartitionProgress> progress) {
        return new SubscriptionEntry(
                id,
                topicId,
                settings,
                filter,
                generation + 1,
                firstOffsets,
                progress.stream().map(PartitionProgress::encode).toList(),
                redriven,
                pausedSince);
    }

    public String name() {
        return settings.getName();
    }

    /** The number of its partitions. A detached subscription has none. */
    public int partitions() {
        return starts.size();
    }

    public PartitionId partitionId(int partition) {
        return new PartitionId(id, generation, partition);
    }

    /** What stands before the offset in the ids of a partition's messages. */
    public long messageIdPrefix(int partition) {
        return TopicEntry.idPrefix(topicId, partition);
    }

    public RetentionPolicy retention(TopicEntry topic) {
        return RetentionPolicy.of(settings, topic.settings());
    }

    /** The retention by which its messages expire; empty if they never do, because any could be a dead letter. */
    public Optional<RetentionPolicy> expiry(TopicEntry topic) {
        return Optional.of(retention(topic)).filter(policy -> !topic.holdsDeadLetters() || !policy.keepsDeadLetters());
    }

    /** Whether a record of its topic is for this subscription, and passes its filter. */
    public boolean receives(LogRecord record) {
        return (!record.isRedriven() || redriven.includes(record, id)) && passesFilter(record);
    }

    /** Whether a record passes the filter. One that was redriven to this subscription always does. */
    public boolean passesFilter(LogRecord record) {
        return record.target() == id
                || filter.passesEverything()
                || filter.matches(record.message().decode().getAttributesMap());
    }

    /** Returns this entry, after checking that it can serve a consumer that pushes, or one that pulls. */
    @CanIgnoreReturnValue
    public SubscriptionEntry serving(boolean push) {
        ServingRules.checkServes(settings, push);
        return this;
    }
}
