package dev.serai.camel;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.protobuf.FieldMask;
import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.RetryPolicy;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.topology.Topology;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a consumer's URI says about its subscription: the fields that it gives, and fallbacks for their companions. */
final class UriSubscription {

    /** Long enough that a blip does not use up the attempts. */
    static final RetryPolicy BACKOFF = RetryPolicy.newBuilder()
            .setMinimumBackoff(Durations.fromSeconds(1))
            .setMaximumBackoff(Durations.fromSeconds(60))
            .build();

    private static final int ATTEMPTS = 5;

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
                    .setMaxDeliveryAttempts(ATTEMPTS)
                    .setDeadLetterTopic(Names.topic(
                            project,
                            Objects.requireNonNullElse(
                                    options.getDeadLetterTopic(), DeadLetterRules.defaultTopicOf(name))));
        }
        if (deadLettering || minimum != null || maximum != null) {
            subscription.setRetryPolicy(BACKOFF);
        }

        give("topic", options.getTopic(), topic -> subscription.setTopic(Names.topic(project, topic)));
        give("filter", options.getFilter(), subscription::setFilter);
        give("enable_message_ordering", options.getMessageOrderingEnabled(), subscription::setEnableMessageOrdering);
        give("ack_deadline_seconds", options.getAckDeadline(), this::setAckDeadline);
        give("dead_letter_policy.max_delivery_attempts", options.getMaxDeliveryAttempts(), this::setAttempts);
        mark("dead_letter_policy.dead_letter_topic", options.getDeadLetterTopic());
        give("retry_policy.minimum_backoff", minimum, wait -> subscription
                .getRetryPolicyBuilder()
                .setMinimumBackoff(Durations.fromMillis(wait.toMillis())));
        give("retry_policy.maximum_backoff", maximum, wait -> subscription
                .getRetryPolicyBuilder()
                .setMaximumBackoff(Durations.fromMillis(wait.toMillis())));
    }

    /** The subscription as the URI alone would have it. */
    static Subscription of(PubsubEndpoint endpoint) {
        return new UriSubscription(endpoint.subscriptionName(), endpoint.getConfiguration()).subscription.build();
    }

    /** Adds an endpoint's subscription to a topology. */
    static Topology addTo(Topology topology, PubsubEndpoint endpoint) {
        UriSubscription uri = new UriSubscription(endpoint.subscriptionName(), endpoint.getConfiguration());
        return topology.withSubscription(uri.subscription.build(), uri.given.build(), "the URI " + endpoint);
    }

    private <T> void give(String path, @Nullable T value, Consumer<T> setter) {
        mark(path, value);
        if (value != null) {
            setter.accept(value);
        }
    }

    private void mark(String path, @Nullable Object value) {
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
