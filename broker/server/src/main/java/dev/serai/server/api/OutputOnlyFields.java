package dev.serai.server.api;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;

import com.google.pubsub.v1.ExpirationPolicy;
import com.google.pubsub.v1.PushConfig;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.ResourceRules;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * Adds and removes the fields that Pub/Sub shows for a resource, but that are not settings. Clients send them back in
 * updates, where they are ignored.
 */
final class OutputOnlyFields {

    private OutputOnlyFields() {}

    static Topic without(Topic topic) {
        return topic.toBuilder().clearState().clearSatisfiesPzs().build();
    }

    static Subscription without(Subscription subscription) {
        Subscription.Builder settings = subscription.toBuilder()
                .clearState()
                .clearTopicMessageRetentionDuration()
                .clearAnalyticsHubSubscriptionInfo();
        if (subscription.getPushConfig().equals(PushConfig.getDefaultInstance())) {
            settings.clearPushConfig();
        }
        if (subscription.getExpirationPolicy().equals(ExpirationPolicy.getDefaultInstance())) {
            settings.clearExpirationPolicy();
        }
        return settings.build();
    }

    static CompletableFuture<Subscription> with(Broker broker, Subscription subscription) {
        return with(broker, List.of(subscription)).thenApply(shown -> shown.get(0));
    }

    static CompletableFuture<List<Subscription>> with(Broker broker, List<Subscription> subscriptions) {
        Map<String, CompletableFuture<Topic>> topics = subscriptions.stream()
                .map(Subscription::getTopic)
                .distinct()
                .collect(toMap(identity(), name -> topicOrEmpty(broker, name)));
        return CompletableFuture.allOf(topics.values().toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> subscriptions.stream()
                        .map(subscription -> shown(
                                subscription,
                                Objects.requireNonNull(topics.get(subscription.getTopic()))
                                        .join()))
                        .toList());
    }

    private static CompletableFuture<Topic> topicOrEmpty(Broker broker, String name) {
        if (name.equals(Names.DELETED_TOPIC)) {
            return CompletableFuture.completedFuture(Topic.getDefaultInstance());
        }
        return broker.getTopic(name)
                .exceptionallyCompose(failure -> Statuses.of(failure).getCode() == Code.NOT_FOUND_VALUE
                        ? CompletableFuture.completedFuture(Topic.getDefaultInstance())
                        : CompletableFuture.failedFuture(failure));
    }

    private static Subscription shown(Subscription subscription, Topic topic) {
        // Both are set even when empty. Clients read fields of the push config without checking that it is there,
        // and without an expiration policy they would assume Google's 31 days.
        Subscription.Builder shown = subscription.toBuilder()
                .setPushConfig(subscription.getPushConfig())
                .setExpirationPolicy(subscription.getExpirationPolicy())
                .setMessageRetentionDuration(ResourceRules.retentionOf(subscription))
                .setState(Subscription.State.ACTIVE);
        if (topic.hasMessageRetentionDuration()) {
            shown.setTopicMessageRetentionDuration(topic.getMessageRetentionDuration());
        }
        return shown.build();
    }
}
