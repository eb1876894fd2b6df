package dev.serai.camel.declare;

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

/**
 * Chooses and creates a drain: the subscription on a dead-letter topic in which one consumer's dead letters wait until
 * they are sent to its {@code deadLetterUri}.
 */
final class DrainSubscription {

    private static final FieldMask TOPIC_AND_FILTER =
            FieldMask.newBuilder().addPaths("topic").addPaths("filter").build();

    private DrainSubscription() {}

    /**
     * Makes sure that a consumer has a drain, and returns it.
     *
     * @param consumed the subscriptions that routes read, which cannot serve as a drain
     */
    static Subscription declare(Broker broker, SubscriptionDeclaration declaration, Set<String> consumed) {
        String source = declaration.name();
        String project = Names.project(source);
        String id = Names.id(source);
        // The topology file, or an earlier run, may have chosen the topic.
        String topic = BrokerException.awaitIfPermitted(broker.getSubscription(source))
                .orElse(declaration.settings())
                .getDeadLetterPolicy()
                .getDeadLetterTopic();
        String topicId = Names.id(topic);
        String stem = DeadLetterRules.hasDefaultId(topic, source) ? topicId : topicId + "-" + id;
        String name = Names.subscription(project, stem + "-drain");

        if (!broker.capabilities().contains(Capability.DECLARING)) {
            // The drain must already exist, with the filter and backoff that its creator chose. Without a filter it
            // also gets the dead letters of other subscriptions, which are not forwarded.
            Subscription provided =
                    Subscription.newBuilder().setName(name).setTopic(topic).build();
            return apply(provided, FieldMask.newBuilder().addPaths("topic").build(), declaration, broker);
        }

        List<Subscription> existing = await(broker.listSubscriptions(project));
        boolean declared = existing.stream().anyMatch(other -> other.getName().equals(name));
        boolean shared = existing.stream()
                .anyMatch(other -> !other.getName().equals(source)
                        && other.getDeadLetterPolicy().getDeadLetterTopic().equals(topic));
        if (!declared && !shared) {
            // Dead letters from before there was a deadLetterUri wait in the subscription that the broker made to keep
            // them. A new drain would miss those, and that subscription would fill with copies of the later ones.
            for (Subscription other : existing) {
                if (Names.id(other.getName()).equals(Names.id(DeadLetterRules.keepingSubscriptionName(topic)))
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
                .setRetryPolicy(SubscriptionDeclaration.DEFAULT_BACKOFF)
                .build();
        return apply(drain, TOPIC_AND_FILTER, declaration, broker);
    }

    private static Subscription apply(
            Subscription drain, FieldMask given, SubscriptionDeclaration declaration, Broker broker) {
        Topology.empty()
                .withSubscription(drain, given, "the deadLetterUri of " + declaration.endpoint())
                .applyTo(broker);
        return drain;
    }
}
