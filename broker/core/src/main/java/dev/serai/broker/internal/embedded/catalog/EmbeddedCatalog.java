package dev.serai.broker.internal.embedded.catalog;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.FieldMask;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import com.google.pubsub.v1.Schema;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.catalog.ResourceMap;
import dev.serai.broker.internal.catalog.SchemaCatalog;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.embedded.log.ChunkCache;
import dev.serai.broker.internal.embedded.log.ScheduledMessages;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.embedded.store.StoreException;
import dev.serai.broker.internal.embedded.store.Varints;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.ResourceRules;
import dev.serai.broker.internal.rules.ServingRules;
import dev.serai.broker.internal.schema.Revision;
import dev.serai.broker.internal.schema.TopicSchema;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates, changes, stores and loads the engine's topics and subscriptions. Every change is synced. Names and settings
 * arrive already checked.
 */
public final class EmbeddedCatalog {

    private static final Logger LOG = LoggerFactory.getLogger(EmbeddedCatalog.class);

    private static final int MAX_SUBSCRIPTIONS_PER_TOPIC = 10_000;

    private final Store store;
    private final Round round;
    private final SubscriptionRuntimes runtimes;
    private final ProcessedKeyRecords processedKeys;
    private final Consumer<String> watchers;
    private final ChunkCache cache;
    private final ResourceMap<LiveTopic> topics = new ResourceMap<>("topic", ResourceMap.MAX_PER_PROJECT);
    private final ResourceMap<LiveSubscription> subscriptions =
            new ResourceMap<>("subscription", ResourceMap.MAX_PER_PROJECT);
    private final SnapshotCatalog snapshots;
    private final SchemaCatalog schemas;

    /** Includes the deleted topics that are still in use. */
    private final Map<Long, LiveTopic> topicsById = new HashMap<>();

    private final Map<Long, LiveSubscription> subscriptionsById = new HashMap<>();
    private long nextId = 1;

    public EmbeddedCatalog(
            Store store,
            ChunkCache cache,
            Round round,
            SubscriptionRuntimes runtimes,
            ProcessedKeyRecords processedKeys,
            Consumer<String> watchers) {
        this.store = store;
        this.cache = cache;
        this.round = round;
        this.runtimes = runtimes;
        this.processedKeys = processedKeys;
        this.watchers = watchers;
        snapshots = new SnapshotCatalog(this, store, round);
        schemas = new SchemaCatalog(new SchemaRecords(this, round));
    }

    /**
     * Loads every resource from the store. With {@code afterCrash}, the leases in the store were held by a process that
     * has since ended.
     */
    public void load(boolean afterCrash) {
        store.forEach(Keys.NEXT_ID.of(), (key, value) -> nextId = Varints.decode(value, 1)[0]);
        store.forEach(
                Keys.SCHEMA.of(),
                (key, value) -> schemas.load(Keys.number(key, 0), new Revision(parse(Schema.parser(), value))));
        store.forEach(Keys.TOPIC.of(), (key, value) -> {
            Topic settings = parse(Topic.parser(), value);
            add(settings, schemas.bind(settings), TopicLog.load(Keys.number(key, 0), store, cache, round.quota()));
        });
        store.forEach(Keys.SUBSCRIPTION.of(), (key, value) -> {
            Subscription settings = parse(Subscription.parser(), value);
            LiveTopic topic = topicById(Keys.number(key, 1));
            add(Keys.number(key, 0), settings, topic, SubscriptionRecords::load);
        });
        snapshots.load();
        List.copyOf(subscriptions.all()).forEach(subscription -> subscription.recover(afterCrash));
        runtimes.retainOnly(subscriptionsById::containsKey);
    }

    public SnapshotCatalog snapshots() {
        return snapshots;
    }

    public SchemaCatalog schemas() {
        return schemas;
    }

    LiveTopic topicById(long id) {
        LiveTopic topic = topicsById.get(id);
        if (topic == null) {
            throw new StoreException("topic " + id + " is missing");
        }
        return topic;
    }

    /** Deletes the snapshots whose time is up, and starts a search for messages whose retention has ended. */
    public void expireResources() {
        snapshots.deleteExpired();
        topicsById.values().stream().filter(LiveTopic::hasRetention).forEach(LiveTopic::sweepRetained);
    }

    /** Deletes a subscription if it has gone unused for too long, and returns whether it did. */
    public boolean deleteIfExpired(LiveSubscription subscription) {
        if (!subscription.hasExpired()) {
            return false;
        }
        LOG.warn(
                "{} went unused for its expirationPolicy.ttl, so it is deleted, with {} unacked message(s).",
                subscription.name(),
                subscription.backlog().size());
        deleteSubscription(subscription.name());
        return true;
    }

    /** Starts to rewrite the chunks of which little is needed. Those published since the last call are left alone. */
    public void startThinning() {
        topicsById.values().forEach(LiveTopic::startThinning);
    }

    /** The topic with this full name. It throws {@code NOT_FOUND} if there is none. */
    public LiveTopic topic(String name) {
        return topics.get(name);
    }

    /** Null if there is none. Safe from any thread. */
    public @Nullable LiveTopic findTopic(String name) {
        return topics.find(name);
    }

    /** The topics that have not been deleted. */
    public Collection<LiveTopic> topics() {
        return topics.all();
    }

    public List<Topic> topicsIn(String project) {
        return topics.in(project).map(LiveTopic::settings).toList();
    }

    /** Every topic that has a log, including the deleted ones that are still in use. */
    public Collection<LiveTopic> storedTopics() {
        return topicsById.values();
    }

    /** The size of the stored messages of all topics. */
    public long storedBytes() {
        return topicsById.values().stream()
                .mapToLong(topic -> topic.storedBytes())
                .sum();
    }

    public Topic createTopic(Topic settings) {
        topics.checkFree(settings.getName());
        return save(add(settings, schemas.bind(settings), TopicLog.create(newId(), store, cache, round.quota())));
    }

    public Topic updateTopic(Topic patch, FieldMask mask) {
        LiveTopic topic = topic(patch.getName());
        return change(topic, ResourceRules.updated(topic.settings(), patch, mask));
    }

    Topic change(LiveTopic topic, Topic settings) {
        topic.setSchema(schemas.bind(settings));
        topic.setSettings(settings);
        return save(topic);
    }

    public void deleteTopic(String name) {
        LiveTopic topic = topics.remove(name);
        topic.setSettings(Topic.newBuilder().setName(Names.DELETED_TOPIC).build());
        save(topic);
    }

    /** The subscription with this full name. It throws {@code NOT_FOUND} if there is none. */
    public LiveSubscription subscription(String name) {
        return subscriptions.get(name);
    }

    /** Whether there is a subscription with this name, and a seek of it is under way. */
    public boolean isSeeking(String name) {
        LiveSubscription subscription = subscriptions.find(name);
        return subscription != null && subscription.isSeeking();
    }

    boolean hasSubscription(String name) {
        return subscriptions.contains(name);
    }

    public @Nullable LiveSubscription subscriptionById(long id) {
        return subscriptionsById.get(id);
    }

    public Collection<LiveSubscription> subscriptions() {
        return subscriptions.all();
    }

    public List<Subscription> subscriptionsIn(String project) {
        return subscriptions.in(project).map(LiveSubscription::settings).toList();
    }

    public Subscription createSubscription(Subscription settings) {
        subscriptions.checkFree(settings.getName());
        LiveTopic topic = topic(settings.getTopic());
        checkDeadLetterTopic(settings);
        if (topic.subscriptionCount() >= MAX_SUBSCRIPTIONS_PER_TOPIC) {
            throw new BrokerException(
                    Code.RESOURCE_EXHAUSTED,
                    settings.getTopic() + " already has the most subscriptions, " + MAX_SUBSCRIPTIONS_PER_TOPIC + ".");
        }
        LiveSubscription subscription = add(
                newId(), settings, topic, records -> new SubscriptionRecords.Start(records.newBacklog(), Totals.ZERO));
        subscription.start();
        return save(subscription);
    }

    public Subscription updateSubscription(Subscription patch, FieldMask mask) {
        LiveSubscription subscription = subscription(patch.getName());
        Subscription settings = ResourceRules.updated(subscription.settings(), patch, mask);
        if (!settings.getDeadLetterPolicy().equals(subscription.settings().getDeadLetterPolicy())) {
            checkDeadLetterTopic(settings);
        }
        subscription.setSettings(settings);
        notifyWatchers(settings.getName());
        return save(subscription);
    }

    public void detachSubscription(String name) {
        LiveSubscription subscription = subscription(name);
        subscription.checkAttached();
        subscription.topic().detach(subscription);
        subscription.detach();
        subscription.topic().attach(subscription);
        save(subscription);
        notifyWatchers(name);
    }

    public void deleteSubscription(String name) {
        LiveSubscription subscription = subscriptions.remove(name);
        subscriptionsById.remove(subscription.id());
        subscription.delete();
        runtimes.remove(subscription.id(), ServingRules.deleted(subscription.settings()));
        subscription.topic().detach(subscription);
        round.delete(keyOf(subscription));
        round.sync();
        notifyWatchers(name);
    }

    private void checkDeadLetterTopic(Subscription settings) {
        if (settings.hasDeadLetterPolicy()) {
            topic(settings.getDeadLetterPolicy().getDeadLetterTopic());
        }
    }

    private LiveTopic add(Topic settings, TopicSchema schema, TopicLog log) {
        ScheduledMessages scheduled = new ScheduledMessages(log.id(), store, round.quota());
        LiveTopic topic = new LiveTopic(settings, schema, log, scheduled, processedKeys, round, this::drop);
        topicsById.put(log.id(), topic);
        if (!topic.isDeleted()) {
            topics.add(settings.getName(), topic);
        }
        return topic;
    }

    @CanIgnoreReturnValue
    private LiveSubscription add(
            long id,
            Subscription settings,
            LiveTopic topic,
            Function<SubscriptionRecords, SubscriptionRecords.Start> start) {
        SubscriptionRecords records = new SubscriptionRecords(id, topic.log(), store, round);
        LiveSubscription subscription = new LiveSubscription(
                id,
                settings,
                topic,
                records,
                start.apply(records),
                processedKeys,
                new DeadLetterAppender(this, topic.log()),
                runtimes,
                round);
        subscriptions.add(settings.getName(), subscription);
        subscriptionsById.put(id, subscription);
        topic.attach(subscription);
        subscription.markChanged();
        notifyWatchers(settings.getName());
        return subscription;
    }

    private void notifyWatchers(String subscription) {
        round.afterWrite(() -> watchers.accept(subscription));
    }

    private void drop(LiveTopic topic) {
        topicsById.remove(topic.id());
        round.delete(Keys.TOPIC.of(topic.id()));
        round.delete(Keys.LOG.of(topic.id()));
        round.delete(Keys.SCHEDULE.of(topic.id()));
    }

    long newId() {
        round.put(Keys.NEXT_ID.of(), Varints.encode(nextId + 1));
        return nextId++;
    }

    private Topic save(LiveTopic topic) {
        return save(Keys.TOPIC.of(topic.id()), topic.settings());
    }

    private Subscription save(LiveSubscription subscription) {
        return save(keyOf(subscription), subscription.settings());
    }

    private <M extends Message> M save(byte[] key, M settings) {
        round.put(key, settings.toByteArray());
        round.sync();
        return settings;
    }

    private static byte[] keyOf(LiveSubscription subscription) {
        return Keys.SUBSCRIPTION.of(subscription.id(), subscription.topic().id());
    }

    static <M> M parse(Parser<M> parser, byte[] value) {
        try {
            return parser.parseFrom(value);
        } catch (InvalidProtocolBufferException e) {
            throw new StoreException("the settings of a resource are damaged", e);
        }
    }
}
