package dev.serai.camel;

import static dev.serai.broker.BrokerException.await;

import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Capability;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.topology.Topology;
import java.util.List;
import java.util.Set;

/** Chooses the subscription on the dead-letter topic through which {@code deadLetterUri} is fed. */
final class DrainSubscription {

    private static final FieldMask GIVEN =
            FieldMask.newBuilder().addPaths("topic").addPaths("filter").build();

    private DrainSubscription() {}

    /**
     * Makes sure that the endpoint's dead letters have a subscription to wait in, and returns it.
     *
     * @param consumed the subscriptions that routes read
     */
    static Subscription declare(PubsubEndpoint endpoint, Set<String> consumed) {
        Broker broker = endpoint.broker();
        String source = endpoint.subscriptionName();
        String project = Names.project(source);
        String id = Names.id(source);
        // The topology file, or an earlier run, may have chosen the topic.
        String topic = BrokerException.awaitIfPermitted(broker.getSubscription(source))
                .orElseGet(() -> UriSubscription.of(endpoint))
                .getDeadLetterPolicy()
                .getDeadLetterTopic();
        String topicId = Names.id(topic);
        String stem = DeadLetterRules.hasDefaultId(topic, source) ? topicId : topicId + "-" + id;
        String name = Names.subscription(project, stem + "-drain");

        if (!broker.capabilities().contains(Capability.DECLARING)) {
            // Its owner chooses its filter and backoff. The drain leaves other subscriptions' dead letters alone.
            Subscription provided =
                    Subscription.newBuilder().setName(name).setTopic(topic).build();
            return apply(provided, FieldMask.newBuilder().addPaths("topic").build(), endpoint);
        }

        List<Subscription> existing = await(broker.listSubscriptions(project));
        boolean declared = existing.stream().anyMatch(other -> other.getName().equals(name));
        boolean shared = existing.stream()
                .anyMatch(other -> !other.getName().equals(source)
                        && other.getDeadLetterPolicy().getDeadLetterTopic().equals(topic));
        if (!declared && !shared) {
            // Dead letters from before there was a deadLetterUri wait in the broker's catch-all. A subscription
            // beside it would miss those, and leave it to fill with copies of the later ones.
            for (Subscription other : existing) {
                if (Names.id(other.getName()).equals(Names.id(DeadLetterRules.keeperOf(topic)))
                        && other.getTopic().equals(topic)
                        && !consumed.contains(other.getName())) {
                    return other;
                }
            }
        }

        Subscription drain = Subscription.newBuilder()
                .setName(name)
                .setTopic(topic)
                .setFilter("attributes.%s = \"%s\" AND attributes.%s = \"%s\""
                        .formatted(
                                DeadLetterAttributes.SUBSCRIPTION,
                                id,
                                DeadLetterAttributes.SUBSCRIPTION_PROJECT,
                                project))
                .setRetryPolicy(UriSubscription.BACKOFF)
                .build();
        return apply(drain, GIVEN, endpoint);
    }

    private static Subscription apply(Subscription drain, FieldMask given, PubsubEndpoint endpoint) {
        Topology.empty()
                .withSubscription(drain, given, "the deadLetterUri of " + endpoint)
                .applyTo(endpoint.broker());
        return drain;
    }
}
