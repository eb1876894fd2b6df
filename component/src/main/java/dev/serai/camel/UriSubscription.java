package dev.serai.camel;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.protobuf.FieldMask;
import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.Names;
import dev.serai.camel.declare.SubscriptionDeclaration;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns the options of a consumer's URI into the fields of its subscription. */
final class UriSubscription {

    private static final int DEFAULT_ATTEMPTS = 5;

    private final Subscription.Builder subscription = Subscription.newBuilder();
    private final FieldMask.Builder given = FieldMask.newBuilder();

    private UriSubscription(String name, PubsubConfiguration options) {
        String project = Names.project(name);
        subscription.setName(name);
        Duration minimum = options.getMinimumBackoff();
        Duration maximum = options.getMaximumBackoff();
        boolean deadLettering = options.getMaxDeliveryAttempts() != null
                || options.getDeadLetterTopic() != null
                || options.getDeadLetterUri() != null
                || options.getDeadLetterOn() != null;
        if (deadLettering) {
            subscription
                    .getDeadLetterPolicyBuilder()
                    .setMaxDeliveryAttempts(DEFAULT_ATTEMPTS)
                    .setDeadLetterTopic(Names.topic(
                            project,
                            Objects.requireNonNullElse(
                                    options.getDeadLetterTopic(), DeadLetterRules.defaultTopicOf(name))));
        }
        if (deadLettering || minimum != null || maximum != null) {
            subscription.setRetryPolicy(SubscriptionDeclaration.DEFAULT_BACKOFF);
        }

        setIfGiven("topic", options.getTopic(), topic -> subscription.setTopic(Names.topic(project, topic)));
        setIfGiven("filter", options.getFilter(), subscription::setFilter);
        setIfGiven(
                "enable_message_ordering", options.getMessageOrderingEnabled(), subscription::setEnableMessageOrdering);
        setIfGiven("ack_deadline_seconds", options.getAckDeadline(), this::setAckDeadline);
        setIfGiven("dead_letter_policy.max_delivery_attempts", options.getMaxDeliveryAttempts(), this::setAttempts);
        markIfGiven("dead_letter_policy.dead_letter_topic", options.getDeadLetterTopic());
        setIfGiven("retry_policy.minimum_backoff", minimum, wait -> subscription
                .getRetryPolicyBuilder()
                .setMinimumBackoff(Durations.fromMillis(wait.toMillis())));
        setIfGiven("retry_policy.maximum_backoff", maximum, wait -> subscription
                .getRetryPolicyBuilder()
                .setMaximumBackoff(Durations.fromMillis(wait.toMillis())));
    }

    static SubscriptionDeclaration of(PubsubEndpoint endpoint) {
        PubsubConfiguration options = endpoint.getConfiguration();
        UriSubscription uri = new UriSubscription(endpoint.subscriptionName(), options);
        return new SubscriptionDeclaration(
                uri.subscription.build(), uri.given.build(), endpoint.toString(), options.getDeadLetterUri() != null);
    }

    private <T> void setIfGiven(String path, @Nullable T value, Consumer<T> setter) {
        markIfGiven(path, value);
        if (value != null) {
            setter.accept(value);
        }
    }

    private void markIfGiven(String path, @Nullable Object value) {
        if (value != null) {
            given.addPaths(path);
        }
    }

    // These two check their ranges here because the broker reads a zero as "use the default".

    private void setAckDeadline(Duration deadline) {
        checkArgument(
                deadline.toMillisPart() == 0 && deadline.toSeconds() >= 10 && deadline.toSeconds() <= 600,
                "ackDeadline must be whole seconds from 10s to 600s, not %sms: write it with its unit, as in 30s.",
                deadline.toMillis());
        subscription.setAckDeadlineSeconds((int) deadline.toSeconds());
    }

    private void setAttempts(int attempts) {
        checkArgument(attempts >= 5 && attempts <= 100, "maxDeliveryAttempts must be from 5 to 100, not %s.", attempts);
        subscription.getDeadLetterPolicyBuilder().setMaxDeliveryAttempts(attempts);
    }
}
