package dev.serai.broker.internal.embedded.admin;

import static java.util.Comparator.comparingLong;

import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.admin.Overview;
import dev.serai.broker.internal.embedded.catalog.EmbeddedCatalog;
import dev.serai.broker.internal.embedded.catalog.LiveSubscription;
import dev.serai.broker.internal.embedded.catalog.LiveTopic;
import dev.serai.broker.internal.status.StatusCollector;
import dev.serai.broker.internal.status.SubscriptionFacts;
import dev.serai.broker.internal.status.Symptoms;
import dev.serai.broker.internal.status.Symptoms.DiskUse;
import dev.serai.broker.internal.time.ClockReading;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reports on any number of subscriptions at one moment, between rounds. What they have in common is worked out once.
 */
public final class EmbeddedReports {

    private final EmbeddedCatalog catalog;
    private final ClockReading at;

    /** On a full disk, what matters to every subscription is the largest topic, not its own. */
    private final Optional<LiveTopic> largestOnFullDisk;

    private final Map<LiveTopic, Optional<LiveSubscription>> furthestBehind = new HashMap<>();
    private final Map<LiveTopic, Optional<DiskUse>> diskUses = new HashMap<>();

    public EmbeddedReports(EmbeddedCatalog catalog, BrokerHealth health, ClockReading at) {
        this.catalog = catalog;
        this.at = at;
        largestOnFullDisk = health.state() == BrokerHealth.State.UP
                ? Optional.empty()
                : catalog.storedTopics().stream().max(comparingLong(topic -> topic.storedBytes()));
    }

    /** The topics of a project, in name order. */
    public List<Overview.TopicReport> topicsIn(String project) {
        return catalog.topicsIn(project).stream()
                .map(topic -> new Overview.TopicReport(
                        topic, catalog.topic(topic.getName()).status()))
                .toList();
    }

    /** The subscriptions of a project, in name order. */
    public List<Symptoms> subscriptionsIn(String project) {
        return catalog.subscriptionsIn(project).stream()
                .map(settings -> on(settings.getName()).symptoms())
                .toList();
    }

    /** Reports on the subscription with this full name. */
    public StatusCollector on(String subscription) {
        return new StatusCollector(new EmbeddedFacts(catalog.subscription(subscription), this, at));
    }

    SubscriptionFacts.@Nullable DeadLetterHolder deadLetterHolder(String topic) {
        return Optional.ofNullable(catalog.findTopic(topic))
                .flatMap(this::furthestBehind)
                .map(holder -> new SubscriptionFacts.DeadLetterHolder(
                        holder.settings().getName(),
                        holder.backlog().size(),
                        holder.topic().subscriptionCount()))
                .orElse(null);
    }

    /** What keeps the messages of this topic stored or, on a full disk, those of the largest. */
    public @Nullable DiskUse diskUseFor(LiveTopic topic) {
        return diskUses.computeIfAbsent(largestOnFullDisk.orElse(topic), this::diskUse)
                .orElse(null);
    }

    private Optional<LiveSubscription> furthestBehind(LiveTopic topic) {
        return furthestBehind.computeIfAbsent(topic, unused -> topic.subscriptions().stream()
                .filter(subscription -> subscription.backlog().size() > 0)
                .max(comparingLong(LiveSubscription::backlogBytes)));
    }

    /** A backlog is named if it explains half of what is stored, or if nothing else explains any. */
    private Optional<DiskUse> diskUse(LiveTopic topic) {
        String name = topic.settings().getName();
        long stored = topic.storedBytes();
        Optional<LiveSubscription> behind = furthestBehind(topic);
        Optional<DiskUse> backlog = behind.map(holder -> new DiskUse(
                name, stored, DiskUse.Kind.BACKLOG, holder.settings().getName()));
        if (behind.filter(holder -> holder.backlogBytes() >= stored / 2).isPresent()) {
            return backlog;
        }
        if (topic.schedule().messages().bytes() > stored / 2) {
            return Optional.of(new DiskUse(name, stored, DiskUse.Kind.SCHEDULED, name));
        }
        if (topic.settings().hasMessageRetentionDuration()) {
            return Optional.of(new DiskUse(name, stored, DiskUse.Kind.TOPIC_RETENTION, name));
        }
        return topic.snapshots().stream()
                .min(comparingLong(snapshot -> snapshot.backlog().cursor()))
                .map(snapshot -> new DiskUse(
                        name, stored, DiskUse.Kind.SNAPSHOT, snapshot.settings().getName()))
                .or(() -> topic.subscriptions().stream()
                        .map(LiveSubscription::settings)
                        .filter(settings -> settings.getRetainAckedMessages())
                        .findFirst()
                        .map(settings -> new DiskUse(name, stored, DiskUse.Kind.RETAINED_ACKS, settings.getName())))
                .or(() -> backlog);
    }
}
