package dev.serai.kafka.catalog;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.MapMaker;
import com.google.common.collect.SetMultimap;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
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
import dev.serai.broker.internal.schema.Revision;
import dev.serai.broker.internal.schema.TopicSchema;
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
public final class KafkaCatalog {

    private static final String NEXT_ID = "next";
    private static final String TOPIC = "topic/";
    private static final String SUBSCRIPTION = "subscription/";
    private static final String SNAPSHOT = "snapshot/";
    private static final String SCHEMA = "schema/";

    /**
     * Decoded entries, by the identity of their rows. A catalog passes its rows on to the next, so only changed rows
     * are decoded again.
     */
    private static final Map<ByteString, Object> DECODED =
            new MapMaker().weakKeys().makeMap();

    private final ResourceMap<TopicEntry> topics = new ResourceMap<>("topic", ResourceMap.MAX_PER_PROJECT);
    private final ResourceMap<SubscriptionEntry> subscriptions =
            new ResourceMap<>("subscription", ResourceMap.MAX_PER_PROJECT);
    private final ResourceMap<SnapshotEntry> snapshots = new ResourceMap<>("snapshot", SnapshotRules.MAX_PER_PROJECT);
    private final SchemaCatalog schemas = new SchemaCatalog(new SchemaRows());

    private final Map<String, ByteString> rows;
    private final List<StateStore.Change> edits = new ArrayList<>();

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
                schemas.load(Long.parseLong(key.substring(SCHEMA.length())), (Revision)
                        DECODED.computeIfAbsent(value, KafkaCatalog::decodeRevision));
            } else if (key.equals(NEXT_ID)) {
                nextId = new RecordFormat.In(value).number();
            }
        });
    }

    /** The topic with this full name. It throws {@code NOT_FOUND} if there is none. */
    public TopicEntry topic(String name) {
        return topics.get(name);
    }

    @Nullable
    TopicEntry findTopic(String name) {
        return topics.find(name);
    }

    /** Whether the topic with this id exists. Another one that was created under its name does not count. */
    public boolean hasTopic(long id) {
        TopicEntry topic = topicsById.get(id);
        return topic != null && !topic.deleted();
    }

    /** The topics of a project, in name order. */
    public Stream<TopicEntry> topicsIn(String project) {
        return topics.in(project);
    }

    void checkTopicNameIsFree(String name) {
        topics.checkFree(name);
    }

    /** The subscription with this full name. It throws {@code NOT_FOUND} if there is none. */
    public SubscriptionEntry subscription(String name) {
        return subscriptions.get(name);
    }

    boolean hasSubscription(String name) {
        return subscriptions.contains(name);
    }

    public Stream<SubscriptionEntry> subscriptions() {
        return subscriptions.all().stream();
    }

    /** The subscriptions of a project, in name order. */
    public Stream<SubscriptionEntry> subscriptionsIn(String project) {
        return subscriptions.in(project);
    }

    void checkSubscriptionNameIsFree(String name) {
        subscriptions.checkFree(name);
    }

    /** The snapshot with this full name. It throws {@code NOT_FOUND} if there is none. */
    public SnapshotEntry snapshot(String name) {
        return snapshots.get(name);
    }

    @Nullable
    SnapshotEntry findSnapshot(String name) {
        return snapshots.find(name);
    }

    public Collection<SnapshotEntry> snapshots() {
        return snapshots.all();
    }

    /** The snapshots of a project, in name order. */
    public Stream<SnapshotEntry> snapshotsIn(String project) {
        return snapshots.in(project);
    }

    /** Refuses a name that is taken, or whose project has the most snapshots already. */
    public void checkSnapshotNameIsFree(String name) {
        snapshots.checkFree(name);
    }

    public SchemaCatalog schemas() {
        return schemas;
    }

    /** What a topic with these settings checks its messages against. It refuses a schema that does not exist. */
    @CanIgnoreReturnValue
    public TopicSchema schemaOf(Topic settings) {
        return schemas.bind(settings);
    }

    /** The topic with this id, which must be one of the {@link #storedTopics}. */
    public TopicEntry topicById(long id) {
        return requireNonNull(topicsById.get(id));
    }

    /** Every topic that has a log, including the deleted ones that have not been removed yet. */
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

    /** A topic's subscriptions, including the detached ones. */
    Stream<SubscriptionEntry> subscriptionsOf(TopicEntry topic) {
        return subscriptionsByTopic.get(topic.id()).stream().map(id -> requireNonNull(subscriptionsById.get(id)));
    }

    /** A topic's subscriptions, without the detached ones. */
    public Stream<SubscriptionEntry> attachedTo(TopicEntry topic) {
        return subscriptionsOf(topic)
                .filter(subscription -> !subscription.settings().getDetached());
    }

    /** The attached subscriptions of the topic with this name; none if there is no such topic. */
    public Stream<SubscriptionEntry> attachedTo(String topic) {
        return Stream.ofNullable(topics.find(topic)).flatMap(this::attachedTo);
    }

    public Stream<SnapshotEntry> snapshotsOf(TopicEntry topic) {
        return snapshots.all().stream().filter(snapshot -> snapshot.topicId() == topic.id());
    }

    /** Whether a topic's log is still needed: the topic exists, or it has left subscriptions or snapshots behind. */
    public boolean isUsed(TopicEntry topic) {
        return !topic.deleted()
                || subscriptionsOf(topic).findAny().isPresent()
                || snapshotsOf(topic).findAny().isPresent();
    }

    /** Whether the filter of any attached subscription passes this message. */
    public boolean wouldReceive(TopicEntry topic, PubsubMessage message) {
        return attachedTo(topic).anyMatch(subscription -> subscription.filter().matches(message.getAttributesMap()));
    }

    /** Whether retention or a snapshot keeps even the messages that no subscription receives. */
    public boolean keepsEverything(TopicEntry topic) {
        return topic.retentionMillis() > 0 || snapshotsOf(topic).findAny().isPresent();
    }

    /** Whether a message that is published now would be kept, by a subscription, a snapshot or retention. */
    public boolean keepsMessages(TopicEntry topic) {
        return attachedTo(topic).findAny().isPresent() || keepsEverything(topic);
    }

    /** The rows that this catalog was read from, without its {@link #edits}. */
    Map<String, ByteString> rows() {
        return rows;
    }

    /** The changes to the rows since this catalog was read. */
    List<StateStore.Change> edits() {
        return edits;
    }

    void put(TopicEntry topic) {
        edit(TOPIC + topic.id(), topic.encode());
        TopicEntry old = topicsById.get(topic.id());
        if (old != null && !old.deleted()) {
            topics.remove(old.settings().getName());
        }
        index(topic);
    }

    void put(SubscriptionEntry subscription) {
        edit(SUBSCRIPTION + subscription.id(), subscription.encode());
        if (subscriptions.contains(subscription.name())) {
            subscriptions.remove(subscription.name());
        }
        index(subscription);
    }

    void put(SnapshotEntry snapshot) {
        edit(SNAPSHOT + snapshot.id(), snapshot.encode());
        if (snapshots.contains(snapshot.settings().getName())) {
            snapshots.remove(snapshot.settings().getName());
        }
        index(snapshot);
    }

    /** Forgets a deleted topic that nothing uses. */
    void forget(TopicEntry topic) {
        topicsById.remove(topic.id());
        edit(TOPIC + topic.id(), null);
    }

    void removeSubscription(String name) {
        SubscriptionEntry subscription = subscriptions.remove(name);
        subscriptionsById.remove(subscription.id());
        subscriptionsByTopic.remove(subscription.topicId(), subscription.id());
        edit(SUBSCRIPTION + subscription.id(), null);
    }

    void removeSnapshot(String name) {
        edit(SNAPSHOT + snapshots.remove(name).id(), null);
    }

    /** The id that the next new resource gets. */
    public long nextId() {
        return nextId;
    }

    /** Makes sure that neither this id nor a lower one is given from now on. */
    void skipIdsThrough(long id) {
        if (id >= nextId) {
            nextId = id + 1;
            edit(NEXT_ID, new RecordFormat.Out().number(nextId).done());
        }
    }

    long newId() {
        long id = nextId;
        skipIdsThrough(id);
        return id;
    }

    private static Revision decodeRevision(ByteString record) {
        return new Revision(new RecordFormat.In(record).message(Schema.parser()));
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

    /** Keeps the revisions of schemas in rows of the topology topic. */
    private final class SchemaRows implements SchemaCatalog.Storage {
        @Override
        public long newId() {
            return KafkaCatalog.this.newId();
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
                            : new RecordFormat.Out()
                                    .bytes(revision.toByteString())
                                    .done());
        }

        @Override
        public Stream<Topic> topics() {
            return topics.all().stream().map(TopicEntry::settings);
        }

        @Override
        public void rebind(Topic settings) {
            put(topic(settings.getName()).with(settings));
        }
    }
}
