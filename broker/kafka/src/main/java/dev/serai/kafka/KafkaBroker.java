package dev.serai.kafka;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.SeekRequest;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Capability;
import dev.serai.broker.Leadership;
import dev.serai.broker.Pulls;
import dev.serai.broker.Schemas;
import dev.serai.broker.Snapshots;
import dev.serai.broker.StateStore;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.admin.Admin;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.broker.admin.TopicStatus;
import dev.serai.broker.internal.catalog.CatalogSchemas;
import dev.serai.broker.internal.catalog.SchemaCatalog;
import dev.serai.broker.internal.concurrent.Backpressure;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.ResourceRules;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A {@link Node} as a {@link Broker}. Reads of the catalog see every change that any node has answered. */
final class KafkaBroker implements Broker {

    private final Node node;
    private final Calls calls;
    private final Set<Capability> capabilities;
    private final Admin admin;
    private final StateStore state;
    private final Set<Subscriber> subscribers = ConcurrentHashMap.newKeySet();
    private final Backpressure backpressure = new Backpressure();

    KafkaBroker(Node node, boolean declares) {
        this.node = node;
        calls = node.calls;
        capabilities = Stream.of(
                        Capability.DECLARING,
                        Capability.SERVING,
                        Capability.STATUS,
                        Capability.FREE_HAND_BACK,
                        Capability.NACK_REASONS,
                        Capability.KEEPS_DEAD_LETTERS)
                .filter(capability -> declares || capability != Capability.DECLARING)
                .collect(Collectors.toUnmodifiableSet());
        admin = new KafkaAdmin(node);
        state = new KafkaState(node, changes -> {
            node.stateWriter.begin();
            node.stateWriter.commit(changes);
        });
    }

    @Override
    public Set<Capability> capabilities() {
        return capabilities;
    }

    @Override
    public CompletableFuture<Topic> createTopic(Topic topic) {
        return change(() -> ResourceRules.checked(topic), draft -> draft.createTopic(topic));
    }

    @Override
    public CompletableFuture<Topic> getTopic(String topic) {
        return read(
                () -> Names.checkTopic(topic),
                catalog -> catalog.topics.get(topic).settings());
    }

    @Override
    public CompletableFuture<Topic> updateTopic(Topic topic, FieldMask mask) {
        requireNonNull(mask);
        return change(() -> Names.checkTopic(topic.getName()), draft -> draft.updateTopic(topic, mask));
    }

    @Override
    public CompletableFuture<Void> deleteTopic(String topic) {
        return edit(() -> Names.checkTopic(topic), draft -> draft.deleteTopic(topic));
    }

    @Override
    public CompletableFuture<List<Topic>> listTopics(String project) {
        return read(
                () -> Names.checkProject(project),
                catalog -> catalog.topics.in(project).map(TopicEntry::settings).toList());
    }

    @Override
    public CompletableFuture<Subscription> createSubscription(Subscription subscription) {
        return change(
                () -> ResourceRules.checked(subscription),
                draft -> draft.createSubscription(ResourceRules.checked(subscription)));
    }

    @Override
    public CompletableFuture<Subscription> getSubscription(String subscription) {
        return read(
                () -> Names.checkSubscription(subscription),
                catalog -> catalog.subscriptions.get(subscription).settings());
    }

    @Override
    public CompletableFuture<Subscription> updateSubscription(Subscription subscription, FieldMask mask) {
        requireNonNull(mask);
        return change(
                () -> Names.checkSubscription(subscription.getName()),
                draft -> draft.updateSubscription(subscription, mask));
    }

    @Override
    public CompletableFuture<Void> deleteSubscription(String subscription) {
        return edit(
                () -> Names.checkSubscription(subscription), draft -> draft.catalog.removeSubscription(subscription));
    }

    @Override
    public CompletableFuture<Void> detachSubscription(String subscription) {
        return edit(() -> Names.checkSubscription(subscription), draft -> draft.detachSubscription(subscription));
    }

    @Override
    public CompletableFuture<Void> seek(SeekRequest request) {
        return calls.run(() -> Seeker.seek(node, request));
    }

    @Override
    public Watch watchSubscriptions(Consumer<String> listener) {
        return node.topology.listen((before, after) -> Stream.concat(
                        before.subscriptions.all().stream(), after.subscriptions.all().stream())
                .filter(entry -> !Objects.equals(settingsIn(before, entry.id()), settingsIn(after, entry.id())))
                .map(SubscriptionEntry::name)
                .distinct()
                .forEach(name -> calls.threads.execute(() -> listener.accept(name))));
    }

    @Override
    public CompletableFuture<List<Subscription>> listSubscriptions(String project) {
        return read(() -> Names.checkProject(project), catalog -> catalog.subscriptions
                .in(project)
                .map(SubscriptionEntry::settings)
                .toList());
    }

    @Override
    public CompletableFuture<List<String>> publish(String topic, List<PubsubMessage> messages) {
        return BrokerException.attempt(() -> {
            // The producer bounds the bytes, and this the callbacks.
            Backpressure.Room room = backpressure.admit(0);
            return calls.start(() -> node.publisher.publish(topic, messages, false), room::answered);
        });
    }

    @Override
    public CompletableFuture<Subscriber> subscribe(String subscription, SubscriberOptions options) {
        requireNonNull(options);
        return calls.supply(() -> {
            Names.checkSubscription(subscription);
            node.topology.current();
            return Failures.await(node.loop.call(() -> attach(subscription, options)));
        });
    }

    @Override
    public CompletableFuture<Boolean> keepsMessages(String topic) {
        return read(() -> Names.checkTopic(topic), catalog -> catalog.keepsMessages(catalog.topics.get(topic)));
    }

    @Override
    public CompletableFuture<TopicStatus> topicStatus(String topic) {
        return calls.supply(() -> {
            Names.checkTopic(topic);
            Examination examination = new Examination(node);
            return examination
                    .topics(List.of(examination.catalog().topics.get(topic)))
                    .get(0)
                    .status();
        });
    }

    @Override
    public CompletableFuture<SubscriptionStatus> subscriptionStatus(String subscription) {
        return calls.supply(() -> {
            Names.checkSubscription(subscription);
            Examination examination = new Examination(node);
            return examination.status(examination.catalog().subscriptions.get(subscription));
        });
    }

    @Override
    public Pulls pulls() {
        return new KafkaPulls(node);
    }

    @Override
    public Snapshots snapshots() {
        return new KafkaSnapshots(node);
    }

    @Override
    public Schemas schemas() {
        return new CatalogSchemas(new CatalogSchemas.Access() {
            @Override
            public <T> CompletableFuture<T> read(Function<SchemaCatalog, T> reader) {
                return calls.supply(() -> reader.apply(node.topology.current().schemas));
            }

            @Override
            public <T extends @Nullable Object> CompletableFuture<T> change(Function<SchemaCatalog, T> action) {
                return calls.start(() -> node.topology.change(draft -> action.apply(draft.catalog.schemas)));
            }
        });
    }

    @Override
    public Admin admin() {
        return admin;
    }

    @Override
    public StateStore state() {
        return state;
    }

    @Override
    public CompletableFuture<Leadership> lead(String role) {
        if (calls.isClosed()) {
            return CompletableFuture.failedFuture(Failures.closed());
        }
        Election election = new Election(node, role);
        election.stand();
        return election.won;
    }

    @Override
    public BrokerHealth health() {
        return calls.isClosed() || node.loop.isClosed()
                ? new BrokerHealth(BrokerHealth.State.DOWN, Failures.CLOSED)
                : node.pulse.health();
    }

    @Override
    public void close() {
        if (calls.close()) {
            subscribers.forEach(Subscriber::close);
            node.close();
        }
    }

    private Subscriber attach(String subscription, SubscriberOptions options) {
        Consumption consumption = node.consumptions.serving(subscription, options.push());
        Subscriber subscriber = consumption.local.prefetch.attach(options, subscribers::remove);
        subscribers.add(subscriber);
        if (calls.isClosed()) {
            subscriber.close();
        }
        return new FencedSubscriber(subscriber, node.pulse);
    }

    private static @Nullable Subscription settingsIn(Catalog catalog, long id) {
        SubscriptionEntry entry = catalog.subscriptionById(id);
        return entry == null ? null : entry.settings();
    }

    /** Answers once this node's consumers, too, go by the catalog that was read. */
    private <T> CompletableFuture<T> read(Runnable check, Function<Catalog, T> reader) {
        return calls.supply(() -> {
            check.run();
            Catalog catalog = node.topology.current();
            node.loop.pass();
            return reader.apply(catalog);
        });
    }

    private <T extends @Nullable Object> CompletableFuture<T> change(Runnable check, Function<Draft, T> action) {
        return calls.start(() -> {
            check.run();
            return node.topology.change(action).thenCompose(result -> node.loop.call(() -> result));
        });
    }

    private CompletableFuture<Void> edit(Runnable check, Consumer<Draft> action) {
        return this.<@Nullable Void>change(check, draft -> {
            action.accept(draft);
            return null;
        });
    }
}
