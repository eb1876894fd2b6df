package dev.serai.camel.declare;

import com.google.protobuf.FieldMask;
import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.RetryPolicy;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.topology.Topology;

/**
 * What a consumer's URI says about its subscription.
 *
 * @param settings the fields that the URI gives, and defaults for the fields that belong with them
 * @param given the fields that the URI gives, which are the only ones to change in an existing subscription
 * @param endpoint the endpoint's name, for error messages
 * @param hasDeadLetterUri whether its dead letters need a drain subscription
 */
public record SubscriptionDeclaration(
        Subscription settings, FieldMask given, String endpoint, boolean hasDeadLetterUri) {

    /** The default backoff. It is long enough that a short outage does not use up a message's attempts. */
    public static final RetryPolicy DEFAULT_BACKOFF = RetryPolicy.newBuilder()
            .setMinimumBackoff(Durations.fromSeconds(1))
            .setMaximumBackoff(Durations.fromSeconds(60))
            .build();

    /** The subscription's full name. */
    String name() {
        return settings.getName();
    }

    Topology addTo(Topology topology) {
        return topology.withSubscription(settings, given, "the URI " + endpoint);
    }
}
