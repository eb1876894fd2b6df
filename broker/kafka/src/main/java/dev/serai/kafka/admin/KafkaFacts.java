package dev.serai.kafka.admin;

import com.google.common.primitives.ImmutableLongArray;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.admin.Activity;
import dev.serai.broker.internal.delivery.ConsumerSummary;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.status.SubscriptionFacts;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.kafka.progress.KafkaPartition;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What reports need of a subscription on Kafka: a {@link SubscriptionView} and the size of its backlog. */
record KafkaFacts(
        SubscriptionView view, BacklogSize backlog, List<KafkaPartitionFacts> partitions, KafkaReports reports)
        implements SubscriptionFacts {

    @Override
    public Subscription settings() {
        return view.entry().settings();
    }

    @Override
    public ClockReading at() {
        return view.at();
    }

    @Override
    public @Nullable Instant pausedSince() {
        return view.entry().pausedSince();
    }

    @Override
    public List<ConsumerSummary> consumers() {
        return view.consumers();
    }

    @Override
    public Activity ownActivity() {
        return view.activity();
    }

    @Override
    public int inFlight() {
        return view.inFlight();
    }

    @Override
    public Totals totals() {
        return view.partitions().stream().map(KafkaPartition::totals).reduce(Totals.ZERO, Totals::plus);
    }

    @Override
    public long published() {
        ImmutableLongArray first = view.entry().firstOffsets();
        return view.partitions().stream()
                .mapToLong(partition -> partition.end().offset() - first.get(partition.number()))
                .sum();
    }

    @Override
    public @Nullable Duration untilExpiry() {
        return view.entry()
                .expiry(view.topic())
                .filter(retention -> backlog.messages() > 0)
                .map(retention -> retention.timeLeft(backlog.oldestMillis(), at().wall()))
                .orElse(null);
    }

    @Override
    public @Nullable DeadLetterHolder deadLetterHolder() {
        return reports.deadLetterHolder(DeadLetterRules.topicOf(settings()));
    }
}
