package dev.serai.kafka.catalog;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.MapMaker;
import com.google.common.collect.SetMultimap;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Schema;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.StateStore;
import dev.serai.broker.internal.catalog.ResourceMap;
import dev.serai.broker.internal.catalog.SchemaCatalog;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.rules.SnapshotRules;
import dev.serai.kafka.client.KafkaClients;
import dev.serai.kafka.record.RecordFormat;
import dev.serai.kafka.record.SnapshotEntry;
import dev.serai.kafka.record.SubscriptionEntry;
import dev.serai.kafka.record.TopicEntry;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every topic, subscription, snapshot and schema, as the rows of the topology topic have them. One that the
 * {@link TopologyTopic} has published never changes; only a {@link CatalogDraft} edits its own.
 */
public final class KafkaCatalog implements SchemaCatalog.Storage {

    private static final String NEXT_ID = "next";
    private static final String TOPIC = "topic/";
    private static final String SUBSCRIPTION = "subscription/";
    private static final String SNAPSHOT = "snapshot/";
    private static final String SCHEMA = "schema/";

    /**
     * By the identity of their rows, which one catalog passes on to the next, so a change decodes only what it wrote.
     */
    private static final Map<ByteString, Record> DECODED =
            new MapMaker().weakKeys().makeMap();

    public final ResourceMap<TopicEntry> topics = new ResourceMap<>("topic", ResourceMap.MAX_PER_PROJECT);
    public final ResourceMap<SubscriptionEntry> subscriptions =
            new ResourceMap<>("subscription", ResourceMap.MAX_PER_PROJECT);
    public final ResourceMap<SnapshotEntry> snapshots = new ResourceMap<>("snapshot", SnapshotRules.MAX_PER_PROJECT);
    public final SchemaCatalog schemas = new SchemaCatalog(this);

    /** The rows that this was read from, and those that edits have made since. */
    final Map<String, ByteString> rows;

    final List<StateStore.Change> edits = new ArrayList<>();

    private final BrokerClock clock;

    /** Includes the deleted ones. */
    private final Map<Long, TopicEntry> topicsById = new HashMap<>();

    private final Map<Long, SubscriptionEntry> subscriptionsById = new HashMap<>();
    private final SetMultimap<Long, Long> subscriptionsByTopic = HashMultimap.create();
    private long nextId = 1;

    KafkaCatalog(Map<String, ByteString> rows, BrokerClock clock) {
        this.rows = rows;
        this.clock = clock;
        rows.forEach((key, value) -> {
            if (key.startsWith(TOPIC)) {
                index((TopicEntry) DECODED.computeIfAbsent(value, TopicEntry::decode));
            } else if (key.startsWith(SUBSCRIPTION)) {
                index((SubscriptionEntry) DECODED.computeIfAbsent(value, SubscriptionEntry::decode));
            } else if (key.startsWith(SNAPSHOT)) {
                index((SnapshotEntry) DECODED.computeIfAbsent(value, SnapshotEntry::decode));
            } else if (key.startsWith(SCHEMA)) {
                schemas.load(
                        Long.parseLong(key.substring(SCHEMA.length())),
                        new RecordFormat.In(value).message(Schema.parser()));
            } else if (key.equals(NEXT_ID)) {
                nextId = new RecordFormat.In(value).number();
            }
        });
    }

    public TopicEntry topicById(long id) {
        return requireNonNull(topicsById.get(id));
    }

    public Collection<TopicEntry> storedTopics() {
        return topicsById.values();
    }

    public @Nullable SubscriptionEntry subscriptionById(long id) {
        return subscriptionsById.get(id);
    }

    /**
     * Whether a partition's subscription has been deleted or has a newer generation, as opposed to live or not known
     * yet.
     */
    public boolean isObsolete(PartitionId partition) {
        SubscriptionEntry subscription = subscriptionsById.get(partition.subscription());
        return subscription == null
                ? partition.subscription() < nextId
                : partition.generation() < subscription.generation();
    }

    /** Includes the detached ones. */
    public Stream<SubscriptionEntry> subscriptionsOf(TopicEntry topic) {
        return subscriptionsByTopic.get(topic.id()).stream().map(id -> requireNonNull(subscriptionsById.get(id)));
    }

    public Stream<SubscriptionEntry> attachedTo(TopicEntry topic) {
        return subscriptionsOf(topic)
                .filter(subscription -> !subscription.settings().getDetached());
    }

    public Stream<SnapshotEntry> snapshotsOf(TopicEntry topic) {
        return snapshots.all().stream().filter(snapshot -> snapshot.topicId() == topic.id());
    }

    public boolean wouldReceive(TopicEntry topic, PubsubMessage message) {
        return attachedTo(topic).anyMatch(subscription -> subscription.filter().matches(message.getAttributesMap()));
    }

    public boolean keepsEverything(TopicEntry topic) {
        return topic.retentionMillis() > 0 || snapshotsOf(topic).findAny().isPresent();
    }

    public boolean keepsMessages(TopicEntry topic) {
        return attachedTo(topic).findAny().isPresent() || keepsEverything(topic);
    }

    public void put(TopicEntry topic) {
        edit(TOPIC + topic.id(), topic.encode());
        TopicEntry old = topicsById.get(topic.id());
        if (old != null && !old.deleted()) {
            topics.remove(old.settings().getName());
        }
        index(topic);
    }

    public void put(SubscriptionEntry subscription) {
        edit(SUBSCRIPTION + subscription.id(), subscription.encode());
        if (subscriptions.contains(subscription.name())) {
            subscriptions.remove(subscription.name());
        }
        index(subscription);
    }

    public void put(SnapshotEntry snapshot) {
        edit(SNAPSHOT + snapshot.id(), snapshot.encode());
        if (snapshots.contains(snapshot.settings().getName())) {
            snapshots.remove(snapshot.settings().getName());
        }
        index(snapshot);
    }

    /** Forgets a deleted topic that nothing uses. */
    public void forget(TopicEntry topic) {
        topicsById.remove(topic.id());
        edit(TOPIC + topic.id(), null);
    }

    public void removeSubscription(String name) {
        SubscriptionEntry subscription = subscriptions.remove(name);
        subscriptionsById.remove(subscription.id());
        subscriptionsByTopic.remove(subscription.topicId(), subscription.id());
        edit(SUBSCRIPTION + subscription.id(), null);
    }

    public void removeSnapshot(String name) {
        edit(SNAPSHOT + snapshots.remove(name).id(), null);
    }

    public long nextId() {
        return nextId;
    }

    /** Sees to it that neither this id nor a lower one is given from now on. */
    public void skipIdsThrough(long id) {
        if (id >= nextId) {
            nextId = id + 1;
            edit(NEXT_ID, new RecordFormat.Out().number(nextId).done());
        }
    }

    @Override
    public long newId() {
        long id = nextId;
        skipIdsThrough(id);
        return id;
    }

    @Override
    public long wallMillis() {
        return clock.wallMillis();
    }

    @Override
    public void store(long number, @Nullable Schema revision) {
        edit(
                SCHEMA + number,
                revision == null
                        ? null
                        : new RecordFormat.Out().bytes(revision.toByteString()).done());
    }

    @Override
    public Stream<Topic> topics() {
        return topics.all().stream().map(TopicEntry::settings);
    }

    @Override
    public void rebind(Topic settings) {
        put(topics.get(settings.getName()).with(settings));
    }

    private void edit(String key, @Nullable ByteString value) {
        if (value != null && value.size() > KafkaClients.MAX_RECORD_BYTES - 1024) {
            throw new BrokerException(
                    Code.RESOURCE_EXHAUSTED,
                    "The backlog has too many gaps to store in one record: let it drain first.");
        }
        edits.add(new StateStore.Change(key, value));
    }

    private void index(TopicEntry topic) {
        topicsById.put(topic.id(), topic);
        if (!topic.deleted()) {
            topics.add(topic.settings().getName(), topic);
        }
    }

    private void index(SubscriptionEntry subscription) {
        subscriptions.add(subscription.name(), subscription);
        subscriptionsById.put(subscription.id(), subscription);
        subscriptionsByTopic.put(subscription.topicId(), subscription.id());
    }

    private void index(SnapshotEntry snapshot) {
        snapshots.add(snapshot.settings().getName(), snapshot);
    }
}
