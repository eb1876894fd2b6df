package dev.serai.kafka.catalog;

import com.google.common.base.Ascii;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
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
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** The next {@link KafkaCatalog}, and the rules for changing it. An edit refuses before it has changed anything. */
public final class CatalogDraft {

    private static final int MAX_LOG_PREFIX_LENGTH = 160;

    public final KafkaCatalog catalog;

    /** The Kafka topics to create before this is committed. */
    final List<String> newLogs = new ArrayList<>();

    private final KafkaCluster cluster;
    private boolean reusesName;

    CatalogDraft(KafkaCatalog catalog, KafkaCluster cluster) {
        this.catalog = catalog;
        this.cluster = cluster;
    }

    /** Whether it gives a new topic a name by which a node that lags could still know a deleted one. */
    boolean reusesName() {
        return reusesName;
    }

    @CanIgnoreReturnValue
    public Topic createTopic(Topic settings) {
        String name = settings.getName();
        catalog.topics.checkFree(name);
        catalog.schemas.bind(settings);
        reusesName |= catalog.storedTopics().stream()
                .anyMatch(old -> old.settings().getName().equals(name));
        long id = catalog.newId();
        String prefix = (Names.project(name) + "." + Names.id(name)).replaceAll("[^\\w.-]", "-");
        String log = cluster.name(Ascii.truncate(prefix, MAX_LOG_PREFIX_LENGTH, "") + "." + id);
        boolean isDeadLetterTopic = catalog.subscriptions.all().stream().anyMatch(source -> source.settings()
                .getDeadLetterPolicy()
                .getDeadLetterTopic()
                .equals(name));
        catalog.put(
                new TopicEntry(id, log, cluster.partitionsPerTopic(), settings, false, isDeadLetterTopic, List.of()));
        newLogs.add(log);
        return settings;
    }

    public Topic updateTopic(Topic patch, FieldMask mask) {
        TopicEntry topic = catalog.topics.get(patch.getName());
        Topic settings = ResourceRules.updated(topic.settings(), patch, mask);
        catalog.schemas.bind(settings);
        catalog.put(topic.with(settings));
        return settings;
    }

    public void deleteTopic(String name) {
        TopicEntry topic = catalog.topics.get(name);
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

    /** Whatever is published once this has been committed lies past the ends that it records, on whichever node. */
    @CanIgnoreReturnValue
    public Subscription createSubscription(Subscription settings) {
        checkSupported(settings);
        catalog.subscriptions.checkFree(settings.getName());
        TopicEntry topic = catalog.topics.get(settings.getTopic());
        List<LogPosition> ends = newLogs.contains(topic.log())
                ? Collections.nCopies(topic.partitions(), LogPosition.START)
                : cluster.endPositions(topic);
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
                RedriveSelection.NO_SEEK));
        return settings;
    }

    public Subscription updateSubscription(Subscription patch, FieldMask mask) {
        SubscriptionEntry subscription = catalog.subscriptions.get(patch.getName());
        Subscription settings = ResourceRules.updated(subscription.settings(), patch, mask);
        checkSupported(settings);
        if (!settings.getDeadLetterPolicy().equals(subscription.settings().getDeadLetterPolicy())) {
            markDeadLetterTopic(settings);
        }
        catalog.put(subscription.with(settings));
        return settings;
    }

    public void detachSubscription(String name) {
        SubscriptionEntry subscription = catalog.subscriptions.get(name);
        ServingRules.checkAttached(subscription.settings());
        catalog.put(subscription
                .with(subscription.settings().toBuilder().setDetached(true).build())
                .restartedAt(List.of()));
    }

    /** Sees to it that a topic keeps this dead letter. Returns the subscription that it made for that, if any. */
    public Optional<String> keepDeadLetter(String topicName, PubsubMessage letter) {
        TopicEntry topic = catalog.topics.get(topicName);
        holdDeadLetters(topic);
        if (catalog.wouldReceive(topic, letter)) {
            return Optional.empty();
        }
        Subscription created = DeadLetterRules.keepingSubscription(topicName, catalog.subscriptions::contains);
        return Optional.of(createSubscription(created).getName());
    }

    private void markDeadLetterTopic(Subscription settings) {
        if (settings.hasDeadLetterPolicy()) {
            holdDeadLetters(catalog.topics.get(settings.getDeadLetterPolicy().getDeadLetterTopic()));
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
