package dev.serai.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.pubsub.v1.ExpirationPolicy;
import com.google.pubsub.v1.GetSubscriptionRequest;
import com.google.pubsub.v1.GetTopicRequest;
import com.google.pubsub.v1.ListTopicSubscriptionsRequest;
import com.google.pubsub.v1.ListTopicSubscriptionsResponse;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.internal.rules.ResourceRules;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Topics and subscriptions as the wire has them, and as a {@link Broker} does. */
final class Resources {

    private final Connection connection;

    Resources(Connection connection) {
        this.connection = connection;
    }

    CompletableFuture<Topic> topic(String name) {
        return connection
                .call(
                        connection.publisher.getTopicCallable(),
                        GetTopicRequest.newBuilder().setTopic(name).build())
                .thenApply(Resources::fromWire);
    }

    CompletableFuture<Subscription> subscription(String name) {
        return connection
                .call(
                        connection.subscriber.getSubscriptionCallable(),
                        GetSubscriptionRequest.newBuilder()
                                .setSubscription(name)
                                .build())
                .thenApply(Resources::fromWire);
    }

    CompletableFuture<Subscription> create(Subscription subscription) {
        return connection
                .call(connection.subscriber.createSubscriptionCallable(), toWire(subscription))
                .thenApply(Resources::fromWire);
    }

    /** The names of a topic's subscriptions. */
    CompletableFuture<List<String>> subscriptionsOf(String topic) {
        return connection.list(
                connection.publisher.listTopicSubscriptionsCallable(),
                (size, token) -> ListTopicSubscriptionsRequest.newBuilder()
                        .setTopic(topic)
                        .setPageSize(size)
                        .setPageToken(token)
                        .build(),
                ListTopicSubscriptionsResponse::getSubscriptionsList,
                ListTopicSubscriptionsResponse::getNextPageToken);
    }

    /** Credentials that may only publish cannot tell, and must not wait for ever, so they are told that it does. */
    CompletableFuture<Boolean> keepsMessages(String topic) {
        return Failures.recover(
                subscriptionsOf(topic)
                        .thenCompose(names -> names.isEmpty()
                                ? topic(topic).thenApply(Topic::hasMessageRetentionDuration)
                                : completedFuture(true)),
                Code.PERMISSION_DENIED,
                true);
    }

    /** Google would delete a subscription after 31 idle days, unless it is given a policy with no time in it. */
    Subscription toWire(Subscription subscription) {
        return connection.address.isGoogle() && !subscription.hasExpirationPolicy()
                ? subscription.toBuilder()
                        .setExpirationPolicy(ExpirationPolicy.getDefaultInstance())
                        .build()
                : subscription;
    }

    static Topic fromWire(Topic topic) {
        return topic.toBuilder().clearState().clearSatisfiesPzs().build();
    }

    /** Leaves out what the server adds, so that a subscription compares equal to the one that was declared. */
    static Subscription fromWire(Subscription wire) {
        Subscription.Builder subscription = wire.toBuilder()
                .clearState()
                .clearTopicMessageRetentionDuration()
                .clearAnalyticsHubSubscriptionInfo();
        if (wire.getPushConfig().getPushEndpoint().isEmpty()) {
            subscription.clearPushConfig();
        }
        if (!wire.getExpirationPolicy().hasTtl()) {
            subscription.clearExpirationPolicy();
        }
        if (wire.getMessageRetentionDuration().equals(ResourceRules.retentionOf(Subscription.getDefaultInstance()))) {
            subscription.clearMessageRetentionDuration();
        }
        return subscription.build();
    }
}
