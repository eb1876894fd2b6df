package dev.serai.remote.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.cloud.pubsub.v1.stub.PublisherStub;
import com.google.cloud.pubsub.v1.stub.SubscriberStub;
import com.google.common.collect.Lists;
import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.DeleteSubscriptionRequest;
import com.google.pubsub.v1.DeleteTopicRequest;
import com.google.pubsub.v1.DetachSubscriptionRequest;
import com.google.pubsub.v1.ExpirationPolicy;
import com.google.pubsub.v1.GetSubscriptionRequest;
import com.google.pubsub.v1.GetTopicRequest;
import com.google.pubsub.v1.ListSubscriptionsRequest;
import com.google.pubsub.v1.ListSubscriptionsResponse;
import com.google.pubsub.v1.ListTopicSubscriptionsRequest;
import com.google.pubsub.v1.ListTopicSubscriptionsResponse;
import com.google.pubsub.v1.ListTopicsRequest;
import com.google.pubsub.v1.ListTopicsResponse;
import com.google.pubsub.v1.SeekRequest;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.pubsub.v1.UpdateSubscriptionRequest;
import com.google.pubsub.v1.UpdateTopicRequest;
import com.google.rpc.Code;
import dev.serai.broker.internal.rules.ResourceRules;
import dev.serai.remote.connection.RemoteFailures;
import dev.serai.remote.connection.ServerConnection;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The server's calls for topics and subscriptions. It removes the fields that the server adds to them, so that they
 * look as on any other backend.
 */
public final class ResourceClient {

    private final ServerConnection connection;
    private final PublisherStub publisher;
    private final SubscriberStub subscriber;
    private final boolean google;

    public ResourceClient(ServerConnection connection, PublisherStub publisher, SubscriberStub subscriber) {
        this.connection = connection;
        this.publisher = publisher;
        this.subscriber = subscriber;
        google = connection.address().isGoogle();
    }

    public CompletableFuture<Topic> createTopic(Topic topic) {
        return connection.call(publisher.createTopicCallable(), topic).thenApply(ResourceClient::fromServer);
    }

    public CompletableFuture<Topic> getTopic(String name) {
        var request = GetTopicRequest.newBuilder().setTopic(name).build();
        return connection.call(publisher.getTopicCallable(), request).thenApply(ResourceClient::fromServer);
    }

    public CompletableFuture<Topic> updateTopic(Topic topic, FieldMask mask) {
        var request = UpdateTopicRequest.newBuilder()
                .setTopic(topic)
                .setUpdateMask(mask)
                .build();
        return connection.call(publisher.updateTopicCallable(), request).thenApply(ResourceClient::fromServer);
    }

    public CompletableFuture<Void> deleteTopic(String name) {
        var request = DeleteTopicRequest.newBuilder().setTopic(name).build();
        return connection.call(publisher.deleteTopicCallable(), request).thenRun(() -> {});
    }

    public CompletableFuture<List<Topic>> listTopics(String project) {
        var request = ListTopicsRequest.newBuilder().setProject("projects/" + project);
        return connection.list(
                publisher.listTopicsCallable(),
                (size, token) -> request.setPageSize(size).setPageToken(token).build(),
                page -> Lists.transform(page.getTopicsList(), ResourceClient::fromServer),
                ListTopicsResponse::getNextPageToken);
    }

    /** The names of a topic's subscriptions. */
    public CompletableFuture<List<String>> listTopicSubscriptions(String topic) {
        var request = ListTopicSubscriptionsRequest.newBuilder().setTopic(topic);
        return connection.list(
                publisher.listTopicSubscriptionsCallable(),
                (size, token) -> request.setPageSize(size).setPageToken(token).build(),
                ListTopicSubscriptionsResponse::getSubscriptionsList,
                ListTopicSubscriptionsResponse::getNextPageToken);
    }

    /**
     * Whether a topic has a subscription or retention. Credentials that may only publish cannot find that out. For them
     * the result is true, or their publisher would wait for ever.
     */
    public CompletableFuture<Boolean> keepsMessages(String topic) {
        return RemoteFailures.recover(
                listTopicSubscriptions(topic)
                        .thenCompose(names -> names.isEmpty()
                                ? getTopic(topic).thenApply(Topic::hasMessageRetentionDuration)
                                : completedFuture(true)),
                Code.PERMISSION_DENIED,
                true);
    }

    public CompletableFuture<Subscription> createSubscription(Subscription subscription) {
        return connection
                .call(subscriber.createSubscriptionCallable(), toServer(subscription))
                .thenApply(ResourceClient::fromServer);
    }

    public CompletableFuture<Subscription> getSubscription(String name) {
        var request = GetSubscriptionRequest.newBuilder().setSubscription(name).build();
        return connection.call(subscriber.getSubscriptionCallable(), request).thenApply(ResourceClient::fromServer);
    }

    public CompletableFuture<Subscription> updateSubscription(Subscription subscription, FieldMask mask) {
        var request = UpdateSubscriptionRequest.newBuilder()
                .setSubscription(toServer(subscription))
                .setUpdateMask(mask)
                .build();
        return connection.call(subscriber.updateSubscriptionCallable(), request).thenApply(ResourceClient::fromServer);
    }

    public CompletableFuture<?> deleteSubscription(String name) {
        var request =
                DeleteSubscriptionRequest.newBuilder().setSubscription(name).build();
        return connection.call(subscriber.deleteSubscriptionCallable(), request);
    }

    public CompletableFuture<?> detachSubscription(String name) {
        var request =
                DetachSubscriptionRequest.newBuilder().setSubscription(name).build();
        return connection.call(publisher.detachSubscriptionCallable(), request);
    }

    public CompletableFuture<?> seek(SeekRequest request) {
        return connection.call(subscriber.seekCallable(), request);
    }

    public CompletableFuture<List<Subscription>> listSubscriptions(String project) {
        var request = ListSubscriptionsRequest.newBuilder().setProject("projects/" + project);
        return connection.list(
                subscriber.listSubscriptionsCallable(),
                (size, token) -> request.setPageSize(size).setPageToken(token).build(),
                page -> Lists.transform(page.getSubscriptionsList(), ResourceClient::fromServer),
                ListSubscriptionsResponse::getNextPageToken);
    }

    /** Google deletes a subscription after 31 idle days, unless it has an expiration policy without a time. */
    private Subscription toServer(Subscription subscription) {
        return google && !subscription.hasExpirationPolicy()
                ? subscription.toBuilder()
                        .setExpirationPolicy(ExpirationPolicy.getDefaultInstance())
                        .build()
                : subscription;
    }

    private static Topic fromServer(Topic topic) {
        return topic.toBuilder().clearState().clearSatisfiesPzs().build();
    }

    /** Leaves out what the server adds, so that a subscription compares equal to the one that was declared. */
    private static Subscription fromServer(Subscription received) {
        Subscription.Builder subscription = received.toBuilder()
                .clearState()
                .clearTopicMessageRetentionDuration()
                .clearAnalyticsHubSubscriptionInfo();
        if (received.getPushConfig().getPushEndpoint().isEmpty()) {
            subscription.clearPushConfig();
        }
        if (!received.getExpirationPolicy().hasTtl()) {
            subscription.clearExpirationPolicy();
        }
        if (received.getMessageRetentionDuration()
                .equals(ResourceRules.retentionOf(Subscription.getDefaultInstance()))) {
            subscription.clearMessageRetentionDuration();
        }
        return subscription.build();
    }
}
