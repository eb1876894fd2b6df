package dev.serai.broker.internal.embedded;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.SeekRequest;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Capability;
import dev.serai.broker.Pulls;
import dev.serai.broker.Schemas;
import dev.serai.broker.Snapshots;
import dev.serai.broker.StateStore;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.Transaction;
import dev.serai.broker.admin.Admin;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.broker.admin.TopicStatus;
import dev.serai.broker.internal.catalog.CatalogSchemas;
import dev.serai.broker.internal.catalog.SchemaCatalog;
import dev.serai.broker.internal.embedded.admin.StepwiseSeek;
import dev.serai.broker.internal.embedded.catalog.LiveSubscription;
import dev.serai.broker.internal.embedded.catalog.LiveTopic;
import dev.serai.broker.internal.embedded.loop.EventLoop;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.ResourceRules;
import dev.serai.broker.spi.Crashable;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One user's handle on an {@link EventLoop}. It checks each call on the caller's thread, and passes it on. */
final class EmbeddedBroker implements Broker, Crashable {

    private final EventLoop loop;
    private final EngineClient client;
    private final EmbeddedPulls pulls;
    private final Runnable release;
    private final Set<Subscriber> subscribers = ConcurrentHashMap.newKeySet();

    EmbeddedBroker(EventLoop loop, Runnable release) {
        this.loop = loop;
        this.release = release;
        client = new EngineClient(loop);
        pulls = new EmbeddedPulls(client);
    }

    /** Refuses the options that this backend cannot honour, and that it would be harmful to ignore. */
    static void check(BrokerOptions options) {
        if (Boolean.FALSE.equals(options.declare())) {
            throw new BrokerException(
                    Code.INVALID_ARGUMENT,
                    "An embedded broker always declares its resources: leave out declare=false.");
        }
    }

    @Override
    public boolean supports(Capability capability) {
        return true;
    }

    @Override
    public BrokerClock clock() {
        return loop.clock();
    }

    @Override
    public CompletableFuture<Topic> createTopic(Topic topic) {
        return client.changeCatalog(() -> ResourceRules.checked(topic), catalog -> catalog.createTopic(topic));
    }

    @Override
    public CompletableFuture<Topic> getTopic(String topic) {
        return readTopic(topic, LiveTopic::settings);
    }

    @Override
    public CompletableFuture<Topic> updateTopic(Topic topic, FieldMask mask) {
        requireNonNull(mask);
        return client.changeCatalog(
                () -> Names.checkTopic(topic.getName()), catalog -> catalog.updateTopic(topic, mask));
    }

    @Override
    public CompletableFuture<Void> deleteTopic(String topic) {
        return client.editCatalog(() -> Names.checkTopic(topic), catalog -> catalog.deleteTopic(topic));
    }

    @Override
    public CompletableFuture<List<Topic>> listTopics(String project) {
        return client.readCatalog(() -> Names.checkProject(project), catalog -> catalog.topicsIn(project));
    }

    @Override
    public CompletableFuture<Subscription> createSubscription(Subscription subscription) {
        return client.attempt(() -> {
            Subscription checked = ResourceRules.checked(subscription);
            return client.changeCatalog(() -> {}, catalog -> catalog.createSubscription(checked));
        });
    }

    @Override
    public CompletableFuture<Subscription> getSubscription(String subscription) {
        return readSubscription(subscription, LiveSubscription::settings);
    }

    @Override
    public CompletableFuture<Subscription> updateSubscription(Subscription subscription, FieldMask mask) {
        requireNonNull(mask);
        return client.changeCatalog(
                () -> Names.checkSubscription(subscription.getName()),
                catalog -> catalog.updateSubscription(subscription, mask));
    }

    @Override
    public CompletableFuture<Void> deleteSubscription(String subscription) {
        return client.editCatalog(
                () -> Names.checkSubscription(subscription), catalog -> catalog.deleteSubscription(subscription));
    }

    @Override
    public CompletableFuture<Void> detachSubscription(String subscription) {
        return client.editCatalog(
                () -> Names.checkSubscription(subscription), catalog -> catalog.detachSubscription(subscription));
    }

    @Override
    public CompletableFuture<Void> seek(SeekRequest request) {
        return client.runInSteps(
                        () -> ResourceRules.check(request),
                        engine -> new StepwiseSeek(
                                engine.catalog(), request, engine.time().wall()))
                .thenRun(() -> {});
    }

    @Override
    public Watch watchSubscriptions(Consumer<String> listener) {
        return loop.watch(listener);
    }

    @Override
    public CompletableFuture<List<Subscription>> listSubscriptions(String project) {
        return client.readCatalog(() -> Names.checkProject(project), catalog -> catalog.subscriptionsIn(project));
    }

    @Override
    public CompletableFuture<List<String>> publish(String topic, List<PubsubMessage> messages) {
        return client.attempt(() -> {
            CheckedPublish checked = client.check(topic, messages);
            return client.store(checked.bytes(), engine -> checked.destination(engine)
                    .publish(checked.messages(), checked.options()));
        });
    }

    @Override
    public Transaction newTransaction() {
        return new EmbeddedTransaction(client, loop.budget());
    }

    @Override
    public CompletableFuture<Subscriber> subscribe(String subscription, SubscriberOptions options) {
        requireNonNull(options);
        return readSubscription(subscription, live -> {
            Subscriber subscriber = live.subscribe(options, subscribers::remove);
            subscribers.add(subscriber);
            if (client.isClosed()) {
                subscriber.close();
            }
            return subscriber;
        });
    }

    @Override
    public CompletableFuture<Boolean> keepsMessages(String topic) {
        return readTopic(topic, LiveTopic::keepsMessages);
    }

    @Override
    public CompletableFuture<TopicStatus> topicStatus(String topic) {
        return readTopic(topic, LiveTopic::status);
    }

    @Override
    public CompletableFuture<SubscriptionStatus> subscriptionStatus(String subscription) {
        return client.readBacklog(
                subscription, engine -> engine.statusOf(subscription).status());
    }

    @Override
    public Pulls pulls() {
        return pulls;
    }

    @Override
    public Snapshots snapshots() {
        return new EmbeddedSnapshots(client);
    }

    @Override
    public Schemas schemas() {
        return new CatalogSchemas(new CatalogSchemas.Access() {
            @Override
            public <T> CompletableFuture<T> read(Function<SchemaCatalog, T> reader) {
                return client.read(engine -> reader.apply(engine.schemas()));
            }

            @Override
            public <T extends @Nullable Object> CompletableFuture<T> change(Function<SchemaCatalog, T> action) {
                return client.change(engine -> action.apply(engine.schemas()));
            }
        });
    }

    @Override
    public Admin admin() {
        return new EmbeddedAdmin(client, loop.bridges(), loop.callbacks());
    }

    @Override
    public StateStore state() {
        return new EmbeddedStateStore(client);
    }

    @Override
    public BrokerHealth health() {
        return client.isClosed() ? new BrokerHealth(BrokerHealth.State.DOWN, EventLoop.CLOSED) : loop.health();
    }

    @Override
    public CompletableFuture<Void> crash() {
        return client.attempt(loop::crash);
    }

    @Override
    public void close() {
        if (client.close()) {
            subscribers.forEach(Subscriber::close);
            pulls.closeStreams();
            release.run();
        }
    }

    private <T> CompletableFuture<T> readTopic(String name, Function<LiveTopic, T> reader) {
        return client.read(() -> Names.checkTopic(name), engine -> reader.apply(engine.topic(name)));
    }

    private <T> CompletableFuture<T> readSubscription(String name, Function<LiveSubscription, T> reader) {
        return client.read(() -> Names.checkSubscription(name), engine -> reader.apply(engine.subscription(name)));
    }
}
