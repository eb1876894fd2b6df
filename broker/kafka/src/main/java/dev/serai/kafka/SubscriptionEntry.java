package dev.serai.kafka;

import com.google.common.primitives.ImmutableLongArray;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.rules.PushRules;
import dev.serai.broker.internal.rules.ResourceRules;
import dev.serai.broker.internal.rules.ServingRules;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * A subscription in the {@link Catalog}.
 *
 * @param id never given again
 * @param generation goes up with each seek, which makes all earlier progress and leases void
 * @param firstOffsets the end of each partition when it was created
 * @param starts each partition's {@link Progress} at the start of this generation
 */
record SubscriptionEntry(
        long id,
        long topicId,
        Subscription settings,
        Filter filter,
        long generation,
        ImmutableLongArray firstOffsets,
        List<ByteString> starts,
        RedriveSelection redriven) {

    static SubscriptionEntry decode(ByteString record) {
        Wire.In in = new Wire.In(record);
        Subscription settings = in.message(Subscription.parser());
        return new SubscriptionEntry(
                in.number(),
                in.number(),
                settings,
                Filter.parse(settings.getFilter()),
                in.number(),
                in.numbers(),
                in.list(Wire.In::bytes),
                in.isAtEnd() ? RedriveSelection.NO_SEEK : RedriveSelection.read(in));
    }

    ByteString encode() {
        Wire.Out out = new Wire.Out()
                .bytes(settings.toByteString())
                .number(id)
                .number(topicId)
                .number(generation)
                .numbers(firstOffsets)
                .list(starts, (start, to) -> to.bytes(start));
        redriven.write(out);
        return out.done();
    }

    SubscriptionEntry with(Subscription changed) {
        return new SubscriptionEntry(id, topicId, changed, filter, generation, firstOffsets, starts, redriven);
    }

    SubscriptionEntry with(RedriveSelection changed) {
        return new SubscriptionEntry(id, topicId, settings, filter, generation, firstOffsets, starts, changed);
    }

    SubscriptionEntry withFirstOffsets(ImmutableLongArray changed) {
        return new SubscriptionEntry(id, topicId, settings, filter, generation, changed, starts, redriven);
    }

    SubscriptionEntry restartedAt(List<Progress> progress) {
        return new SubscriptionEntry(
                id,
                topicId,
                settings,
                filter,
                generation + 1,
                firstOffsets,
                progress.stream().map(Progress::encode).toList(),
                redriven);
    }

    String name() {
        return settings.getName();
    }

    /** A detached subscription has none. */
    int partitions() {
        return starts.size();
    }

    Slot slot(int partition) {
        return new Slot(id, generation, partition);
    }

    long retentionMillis() {
        return Durations.toMillis(ResourceRules.retentionOf(settings));
    }

    /** How long an unacked message is kept; empty for ever, where it could be a dead letter. */
    Optional<Duration> expiry(TopicEntry topic) {
        return topic.holdsDeadLetters() && !settings.hasMessageRetentionDuration()
                ? Optional.empty()
                : Optional.of(Duration.ofMillis(Math.max(retentionMillis(), topic.retentionMillis())));
    }

    boolean receives(LogRecord record) {
        return (!record.isRedriven() || redriven.includes(record, id)) && passesFilter(record);
    }

    /** What was redriven to this very subscription always does. */
    boolean passesFilter(LogRecord record) {
        return record.target() == id
                || filter.passesEverything()
                || filter.matches(record.message().decode().getAttributesMap());
    }

    void checkAttached() {
        serving(PushRules.pushes(settings));
    }

    /** Itself, if it can serve a consumer that pushes, or one that pulls. */
    @CanIgnoreReturnValue
    SubscriptionEntry serving(boolean push) {
        BrokerException refusal = ServingRules.refusal(settings, push);
        if (refusal != null) {
            throw refusal;
        }
        return this;
    }
}
