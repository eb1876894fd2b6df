package dev.serai.broker.internal.embedded.admin;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.admin.Activity;
import dev.serai.broker.internal.delivery.ConsumerSummary;
import dev.serai.broker.internal.delivery.SubscriptionRuntime;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.embedded.catalog.LiveSubscription;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.status.PartitionFacts;
import dev.serai.broker.internal.status.SubscriptionFacts;
import dev.serai.broker.internal.status.Symptoms;
import dev.serai.broker.internal.time.ClockReading;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One subscription, for reports. It must be read between rounds, on the engine's thread. */
final class EmbeddedFacts implements SubscriptionFacts {

    private final LiveSubscription subscription;
    private final SubscriptionRuntime runtime;
    private final SubscriptionPartition partition;
    private final TopicLog log;
    private final EmbeddedReports reports;
    private final ClockReading at;

    EmbeddedFacts(LiveSubscription subscription, EmbeddedReports reports, ClockReading at) {
        this.subscription = subscription;
        this.reports = reports;
        this.at = at;
        runtime = subscription.runtime();
        partition = subscription.partition();
        log = subscription.log();
    }

    @Override
    public Subscription settings() {
        return subscription.settings();
    }

    @Override
    public ClockReading at() {
        return at;
    }

    @Override
    public @Nullable Instant pausedSince() {
        return subscription.pausedSince();
    }

    @Override
    public List<PartitionFacts> partitions() {
        return List.of(new EmbeddedPartitionFacts(subscription));
    }

    @Override
    public List<ConsumerSummary> consumers() {
        return List.of(runtime.summary(at));
    }

    @Override
    public Activity ownActivity() {
        return runtime.activity();
    }

    @Override
    public BacklogSize backlog() {
        Backlog backlog = partition.backlog();
        long oldest = settings().getDetached() ? NONE : backlog.next(0);
        return oldest == NONE
                ? new BacklogSize(0, 0, at.wall(), 0)
                : new BacklogSize(
                        backlog.size(),
                        subscription.backlogBytes(),
                        log.headerAt(oldest).publishMillis(),
                        0);
    }

    @Override
    public int inFlight() {
        return partition.outstanding().size();
    }

    @Override
    public Totals totals() {
        return partition.totals();
    }

    @Override
    public long published() {
        return log.end() - subscription.firstOffset();
    }

    @Override
    public @Nullable Duration untilExpiry() {
        return subscription.untilExpiry();
    }

    @Override
    public @Nullable DeadLetterHolder deadLetterHolder() {
        return reports.deadLetterHolder(DeadLetterRules.topicOf(settings()));
    }

    @Override
    public long scheduledMessages() {
        return settings().getDetached()
                ? 0
                : subscription.topic().schedule().messages().count();
    }

    @Override
    public @Nullable Instant nextScheduled() {
        return scheduledMessages() == 0
                ? null
                : Instant.ofEpochMilli(
                        subscription.topic().schedule().messages().nextDueMillis());
    }

    @Override
    public @Nullable String damage() {
        return runtime.damage();
    }

    @Override
    public @Nullable String scheduleDamage() {
        return scheduledMessages() == 0 ? null : subscription.topic().schedule().damage();
    }

    @Override
    public Symptoms.@Nullable DiskUse diskUse() {
        return reports.diskUseFor(subscription.topic());
    }
}
