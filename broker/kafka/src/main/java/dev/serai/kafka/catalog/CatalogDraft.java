package dev.serai.kafka.catalog;

import com.google.common.base.Ascii;
import com.google.common.primitives.ImmutableLongArray;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Snapshot;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.internal.catalog.SchemaCatalog;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.ResourceRules;
import dev.serai.broker.internal.rules.ServingRules;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.PartitionProgress;
import dev.serai.kafka.record.RedriveSelection;
import dev.serai.kafka.record.SnapshotEntry;
import dev.serai.kafka.record.SubscriptionEntry;
import dev.serai.kafka.record.TopicEntry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The next version of the {@link KafkaCatalog}, while it is being edited. A method that refuses an edit does so before
 * it has changed anything.
 */
public final class CatalogDraft {

    private static final int MAX_LOG_PREFIX_LENGTH = 160;

    private final KafkaCatalog catalog;

    private final List<String> newLogs = new ArrayList<>();

    private final KafkaCluster cluster;

    /** By the id of each topic. Every edit was asked for before the draft began, so one look serves them all. */
    private final Map<Long, List<LogPosition>> logEnds = new HashMap<>();

    private boolean reusesName;

    CatalogDraft(KafkaCatalog catalog, KafkaCluster cluster) {
        this.catalog = catalog;
        this.cluster = cluster;
    }

    /** The Kafka topics that must be created before this draft is committed. */
    List<String> newLogs() {
        return newLogs;
    }

    /** Whether a new topic has the name of a deleted one, to which a node with an older catalog could still publish. */
    boolean reusesName() {
        return reusesName;
    }

    @CanIgnoreReturnValue
    public Topic createTopic(Topic settings) {
        String name = settings.getName();
        catalog.checkTopicNameIsFree(name);
        catalog.schemaOf(settings);
        reusesName |= catalog.storedTopics().stream()
                .anyMatch(old -> old.settings().getName().equals(name));
        long id = catalog.newId();
        String prefix = (Names.project(name) + "." + Names.id(name)).replaceAll("[^\\w.-]", "-");
        String log = cluster.name(Ascii.truncate(prefix, MAX_LOG_PREFIX_LENGTH, "") + "." + id);
        boolean isDeadLetterTopic = catalog.subscriptions().anyMatch(source -> source.settings()
                .getDeadLetterPolicy()
                .getDeadLetterTopic()
                .equals(name));
        catalog.put(
                new TopicEntry(id, log, cluster.partitionsPerTopic(), settings, false, isDeadLetterTopic, List.of()));
        newLogs.add(log);
        return settings;
    }

    public void createTopicIfMissing(String name) {
        if (catalog.findTopic(name) == null) {
            createTopic(Topic.newBuilder().setName(name).build());
        }
    }

    /** See {@link KafkaCatalog#hasTopic}. */
    public boolean hasTopic(TopicEntry topic) {
        return catalog.hasTopic(topic.id());
    }

    public Topic updateTopic(Topic patch, FieldMask mask) {
        TopicEntry topic = catalog.topic(patch.getName());
        Topic settings = ResourceRules.updated(topic.settings(), patch, mask);
        catalog.schemaOf(settings);
        catalog.put(topic.with(settings));
        return settings;
    }

    public void deleteTopic(String name) {
        TopicEntry topic = catalog.topic(name);
        catalog.put(topic.asDeleted());
        for (SubscriptionEntry orphan : catalog.subscriptionsOf(topic).toList()) {
            catalog.put(orphan.with(
                    orphan.settings().toBuilder().setTopic(Names.DELETED_TOPIC).build()));
        }
        for (SnapshotEntry orphan : catalog.snapshotsOf(topic).toList()) {
            catalog.put(orphan.with(
                    orphan.settings().toBuilder().setTopic(Names.DELETED_TOPIC).build()));
        }
    }

    /** Removes the entry of a deleted topic that nothing uses any more. */
    public void forget(TopicEntry topic) {
        catalog.forget(topic);
    }

    /**
     * Starts a subscription at the present ends of the log, so it receives all that any node publishes after the
     * commit.
     */
    @CanIgnoreReturnValue
    public Subscription createSubscription(Subscription settings) {
        checkSupported(settings);
        catalog.checkSubscriptionNameIsFree(settings.getName());
        TopicEntry topic = catalog.topic(settings.getTopic());
        List<LogPosition> ends = newLogs.contains(topic.log())
                ? Collections.nCopies(topic.partitions(), LogPosition.START)
                : logEnds.computeIfAbsent(topic.id(), id -> cluster.endPositions(topic));
        markDeadLetterTopic(settings);
        List<ByteString> starts = ends.stream()
                .map(end -> PartitionProgress.startingWith(
                                new Backlog(end.offset(), new OffsetSet(), end.offset()), end, Totals.ZERO)
                        .encode())
                .toList();
        catalog.put(new SubscriptionEntry(
                catalog.newId(),
                topic.id(),
                settings,
                Filter.parse(settings.getFilter()),
                0,
                LogPosition.offsets(ends),
                starts,
                RedriveSelection.NO_SEEK,
                null));
        return settings;
    }

    public Subscription updateSubscription(Subscription patch, FieldMask mask) {
        SubscriptionEntry subscription = catalog.subscription(patch.getName());
        Subscription settings = ResourceRules.updated(subscription.settings(), patch, mask);
        checkSupported(settings);
        if (!settings.getDeadLetterPolicy().equals(subscription.settings().getDeadLetterPolicy())) {
            markDeadLetterTopic(settings);
        }
        catalog.put(subscription.with(settings));
        return settings;
    }

    public void detachSubscription(String name) {
        SubscriptionEntry subscription = catalog.subscription(name);
        ServingRules.checkAttached(subscription.settings());
        catalog.put(subscription
                .with(subscription.settings().toBuilder().setDetached(true).build())
                .restartedAt(List.of()));
    }

    /** Pauses a subscription from this time on, unless it is paused already. */
    public void pauseSubscription(String name, Instant since) {
        SubscriptionEntry subscription = catalog.subscription(name);
        ServingRules.checkAttached(subscription.settings());
        if (subscription.pausedSince() == null) {
            catalog.put(subscription.withPausedSince(since));
        }
    }

    public void resumeSubscription(String name) {
        SubscriptionEntry subscription = catalog.subscription(name);
        if (subscription.pausedSince() != null) {
            catalog.put(subscription.withPausedSince(null));
        }
    }

    public void deleteSubscription(String name) {
        catalog.removeSubscription(name);
    }

    /** See {@link KafkaCatalog#subscription}. */
    public SubscriptionEntry subscription(String name) {
        return catalog.subscription(name);
    }

    public @Nullable SubscriptionEntry subscriptionById(long id) {
        return catalog.subscriptionById(id);
    }

    /** See {@link KafkaCatalog#isObsolete}. */
    public boolean isObsolete(PartitionId partition) {
        return catalog.isObsolete(partition);
    }

    /** Stores a subscription as its next generation, in which each partition starts from the given progress. */
    public void restart(SubscriptionEntry subscription, List<PartitionProgress> starts) {
        catalog.put(subscription.restartedAt(starts));
    }

    /** Records where the messages that were redriven to a subscription lie, unless it has been deleted meanwhile. */
    public void recordRedrive(long subscriptionId, List<String> messageIds, ImmutableLongArray logStarts) {
        SubscriptionEntry target = catalog.subscriptionById(subscriptionId);
        if (target != null) {
            catalog.put(catalog.topicById(target.topicId()).withRedriven(messageIds, logStarts));
        }
    }

    /** See {@link KafkaCatalog#checkSnapshotNameIsFree}. */
    public void checkSnapshotNameIsFree(String name) {
        catalog.checkSnapshotNameIsFree(name);
    }

    /** Adds a snapshot of a subscription. The caller has checked that its name is free. */
    public void createSnapshot(
            Snapshot settings, SubscriptionEntry source, List<ImmutableLongArray> backlogs, List<LogPosition> ends) {
        catalog.put(new SnapshotEntry(
                catalog.newId(), source.topicId(), settings, backlogs, ends, source.id(), source.redriven()));
    }

    public Snapshot updateSnapshot(Snapshot patch, FieldMask mask) {
        SnapshotEntry snapshot = catalog.snapshot(patch.getName());
        Snapshot settings = ResourceRules.updated(snapshot.settings(), patch, mask);
        catalog.put(snapshot.with(settings));
        return settings;
    }

    public void deleteSnapshot(String name) {
        catalog.removeSnapshot(name);
    }

    /** Deletes a snapshot, unless it has been changed, deleted or replaced since it was read. */
    public void deleteSnapshotIfUnchanged(SnapshotEntry snapshot) {
        String name = snapshot.settings().getName();
        if (snapshot.equals(catalog.findSnapshot(name))) {
            catalog.removeSnapshot(name);
        }
    }

    /** The schemas, whose changes become part of this draft. */
    public SchemaCatalog schemas() {
        return catalog.schemas();
    }

    /** Makes sure that neither this id nor a lower one is given to a resource from now on. */
    public void skipIdsThrough(long id) {
        catalog.skipIdsThrough(id);
    }

    /** Makes sure that a topic keeps this dead letter. Returns the subscription that it created for that, if any. */
    public Optional<String> keepDeadLetter(String topicName, PubsubMessage letter) {
        TopicEntry topic = catalog.topic(topicName);
        holdDeadLetters(topic);
        if (catalog.wouldReceive(topic, letter)) {
            return Optional.empty();
        }
        Subscription created = DeadLetterRules.keepingSubscription(topicName, catalog::hasSubscription);
        return Optional.of(createSubscription(created).getName());
    }

    private void markDeadLetterTopic(Subscription settings) {
        if (settings.hasDeadLetterPolicy()) {
            holdDeadLetters(catalog.topic(settings.getDeadLetterPolicy().getDeadLetterTopic()));
        }
    }

    private void holdDeadLetters(TopicEntry topic) {
        if (!topic.holdsDeadLetters()) {
            catalog.put(topic.holdingDeadLetters());
        }
    }

    private static void checkSupported(Subscription settings) {
        if (settings.getEnableExactlyOnceDelivery()) {
            throw KafkaFailures.unsupported(
                    "enableExactlyOnceDelivery", "leave it out, and make the consumer idempotent");
        }
        if (settings.getExpirationPolicy().hasTtl()) {
            throw KafkaFailures.unsupported(
                    "expirationPolicy.ttl", "leave it out, and delete the subscription when it is done with");
        }
    }
}
