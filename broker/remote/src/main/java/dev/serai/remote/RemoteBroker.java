package dev.serai.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.cloud.pubsub.v1.stub.PublisherStub;
import com.google.cloud.pubsub.v1.stub.SubscriberStub;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.DeleteSubscriptionRequest;
import com.google.pubsub.v1.DeleteTopicRequest;
import com.google.pubsub.v1.DetachSubscriptionRequest;
import com.google.pubsub.v1.ListSubscriptionsRequest;
import com.google.pubsub.v1.ListSubscriptionsResponse;
import com.google.pubsub.v1.ListTopicsRequest;
import com.google.pubsub.v1.ListTopicsResponse;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.SeekRequest;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.pubsub.v1.UpdateSubscriptionRequest;
import com.google.pubsub.v1.UpdateTopicRequest;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Capability;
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
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A broker in another process. Its server checks the settings of resources, since it may honour more than Serai. */
final class RemoteBroker implements Broker {

    private final Connection connection;
    private final PublisherStub publisher;
    private final SubscriberStub subscriber;
    private final Set<Capability> capabilities;
    private final Resources resources;
    private final RecentAnswers<Subscription> recentSubscriptions;
    private final Outbox outbox;
    private final LocalState state;
    private final Admin admin;
    private final Inbox.Services services;
    private final Map<String, Inbox> inboxes = new ConcurrentHashMap<>();

    RemoteBroker(Connection connection, BrokerOptions options) {
        this.connection = connection;
        publisher = connection.publisher;
        subscriber = connection.subscriber;
        boolean declares = Objects.requireNonNullElse(options.declare(), !connection.address.isGoogle());
        Set<Capability> able = EnumSet.of(Capability.DEDUPLICATION, Capability.EXACTLY_ONCE, Capability.IDLE_EXPIRY);
        if (declares) {
            able.add(Capability.DECLARING);
        }
        if (!connection.address.isGoogle()) {
            able.add(Capability.KEEPS_DEAD_LETTERS);
        }
        capabilities = Sets.immutableEnumSet(able);
        resources = new Resources(connection);
        recentSubscriptions = new RecentAnswers<>(options.clock(), resources::subscription);
        outbox = new Outbox(connection, request -> connection.call(publisher.publishCallable(), request));
        state = new LocalState(connection, resources, outbox, options);
        admin = new RemoteAdmin(connection, this::caughtUp);
        services = new Inbox.Services(
                connection,
                options.clock(),
                new DeadLetters(connection, resources, outbox, options.clock(), declares),
                new LocalProcessedKeys(state, options.clock()));
        var unused = connection.timer.scheduleWithFixedDelay(
                () -> inboxes.values().forEach(Inbox::tick),
                Inbox.TICK_MILLIS,
                Inbox.TICK_MILLIS,
                TimeUnit.MILLISECONDS);
    }

    @Override
    public Set<Capability> capabilities() {
        return capabilities;
    }

    @Override
    public CompletableFuture<Topic> createTopic(Topic topic) {
        return change(
                () -> connection.call(publisher.createTopicCallable(), topic).thenApply(Resources::fromWire));
    }

    @Override
    public CompletableFuture<Topic> getTopic(String topic) {
        return connection.answer(() -> resources.topic(topic));
    }

    @Override
    public CompletableFuture<Topic> updateTopic(Topic topic, FieldMask mask) {
        var request = UpdateTopicRequest.newBuilder()
                .setTopic(topic)
                .setUpdateMask(mask)
                .build();
        return change(
                () -> connection.call(publisher.updateTopicCallable(), request).thenApply(Resources::fromWire));
    }

    @Override
    public CompletableFuture<Void> deleteTopic(String topic) {
        var request = DeleteTopicRequest.newBuilder().setTopic(topic).build();
        return change(
                () -> connection.call(publisher.deleteTopicCallable(), request).thenRun(() -> {}));
    }

    @Override
    public CompletableFuture<List<Topic>> listTopics(String project) {
        var request = ListTopicsRequest.newBuilder().setProject("projects/" + project);
        return connection.answer(() -> connection.list(
                publisher.listTopicsCallable(),
                (size, token) -> request.setPageSize(size).setPageToken(token).build(),
                page -> Lists.transform(page.getTopicsList(), Resources::fromWire),
                ListTopicsResponse::getNextPageToken));
    }

    @Override
    public CompletableFuture<Subscription> createSubscription(Subscription subscription) {
        return change(() -> resources.create(subscription));
    }

    @Override
    public CompletableFuture<Subscription> getSubscription(String subscription) {
        return connection.answer(
                () -> caughtUp(subscription).thenCompose(done -> resources.subscription(subscription)));
    }

    @Override
    public CompletableFuture<Subscription> updateSubscription(Subscription subscription, FieldMask mask) {
        var request = UpdateSubscriptionRequest.newBuilder()
                .setSubscription(resources.toWire(subscription))
                .setUpdateMask(mask)
                .build();
        return change(() -> connection
                .call(subscriber.updateSubscriptionCallable(), request)
                .thenApply(Resources::fromWire));
    }

    @Override
    public CompletableFuture<Void> deleteSubscription(String subscription) {
        var request = DeleteSubscriptionRequest.newBuilder()
                .setSubscription(subscription)
                .build();
        return change(() -> connection
                .call(subscriber.deleteSubscriptionCallable(), request)
                .thenRun(() -> end(subscription, Code.NOT_FOUND, "deleted")));
    }

    @Override
    public CompletableFuture<Void> detachSubscription(String subscription) {
        var request = DetachSubscriptionRequest.newBuilder()
                .setSubscription(subscription)
                .build();
        return change(() -> connection
                .call(publisher.detachSubscriptionCallable(), request)
                .thenRun(() -> end(subscription, Code.FAILED_PRECONDITION, "detached")));
    }

    @Override
    public CompletableFuture<Void> seek(SeekRequest request) {
        return connection.confirm(() -> caughtUp(request.getSubscription()).thenCompose(done -> {
            // Afterwards there would be no telling the old leases from those that the seek brings.
            inbox(request.getSubscription()).ifPresent(Inbox::forgetLeases);
            return connection.call(subscriber.seekCallable(), request);
        }));
    }

    @Override
    public Watch watchSubscriptions(Consumer<String> listener) {
        throw cannot("watch subscriptions");
    }

    @Override
    public CompletableFuture<List<Subscription>> listSubscriptions(String project) {
        var request = ListSubscriptionsRequest.newBuilder().setProject("projects/" + project);
        return connection.answer(() -> connection.list(
                subscriber.listSubscriptionsCallable(),
                (size, token) -> request.setPageSize(size).setPageToken(token).build(),
                page -> Lists.transform(page.getSubscriptionsList(), Resources::fromWire),
                ListSubscriptionsResponse::getNextPageToken));
    }

    @Override
    public CompletableFuture<List<String>> publish(String topic, List<PubsubMessage> messages) {
        return connection.attempt(() -> outbox.publish(topic, messages));
    }

    @Override
    public CompletableFuture<Subscriber> subscribe(String subscription, SubscriberOptions options) {
        return connection.answer(() -> {
            if (options.push()) {
                throw cannot("serve a push subscription, which its server does");
            }
            // Every poll subscribes, and Google has a quota of administrative calls.
            CompletableFuture<Subscription> read = connection.address.isGoogle()
                    ? recentSubscriptions.get(subscription)
                    : resources.subscription(subscription);
            // The right to consume does not include the right to read the settings.
            return Failures.recover(read, Code.PERMISSION_DENIED, Subscription.getDefaultInstance())
                    .thenApply(settings -> inboxes.computeIfAbsent(subscription, name -> new Inbox(name, services))
                            .attach(pullable(settings), options));
        });
    }

    @Override
    public CompletableFuture<Boolean> keepsMessages(String topic) {
        return connection.answer(() -> resources.keepsMessages(topic));
    }

    @Override
    public CompletableFuture<TopicStatus> topicStatus(String topic) {
        return failedFuture(cannot("report a topic's figures"));
    }

    @Override
    public CompletableFuture<SubscriptionStatus> subscriptionStatus(String subscription) {
        return failedFuture(cannot("report a subscription's backlog"));
    }

    @Override
    public Pulls pulls() {
        throw cannot("serve other clients, which can connect to its server themselves");
    }

    @Override
    public Snapshots snapshots() {
        return new RemoteSnapshots(connection, this::caughtUp);
    }

    @Override
    public Schemas schemas() {
        return new RemoteSchemas(connection);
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
    public BrokerHealth health() {
        return connection.health();
    }

    @Override
    public void close() {
        if (!connection.beginClose()) {
            return;
        }
        // Messages on their way must arrive before they can be handed back.
        inboxes.values().forEach(inbox -> connection.awaitedAtClose(inbox.stopPulling()));
        connection.finishCalls();
        inboxes.values().forEach(inbox -> connection.awaitedAtClose(inbox.close()));
        connection.finishCalls();
        connection.close();
        state.close();
    }

    /** Answers a call that changes a topic or a subscription. */
    private <T extends @Nullable Object> CompletableFuture<T> change(Supplier<CompletableFuture<T>> call) {
        return connection.answer(() -> call.get().whenComplete((result, failure) -> {
            recentSubscriptions.forget();
            services.deadLetters().forgetResources();
        }));
    }

    private static Subscription pullable(Subscription settings) {
        if (settings.getDetached() || settings.hasPushConfig()) {
            throw new BrokerException(
                    Code.FAILED_PRECONDITION,
                    settings.getName() + " is " + (settings.getDetached() ? "detached" : "a push subscription")
                            + ", so it cannot be pulled from.");
        }
        return settings;
    }

    /** Completes once the server has heard of every delivery of a subscription that was settled before this call. */
    private CompletableFuture<?> caughtUp(String subscription) {
        Inbox inbox = inboxes.get(subscription);
        return inbox == null ? completedFuture(true) : inbox.caughtUp();
    }

    private void end(String subscription, Code code, String how) {
        Inbox inbox = inboxes.remove(subscription);
        if (inbox != null) {
            inbox.fail(new BrokerException(code, subscription + " was " + how + "."));
        }
    }

    private Optional<Inbox> inbox(String subscription) {
        return Optional.ofNullable(inboxes.get(subscription));
    }

    private BrokerException cannot(String what) {
        return new BrokerException(Code.UNIMPLEMENTED, "A client of " + connection.address + " cannot " + what + ".");
    }
}
