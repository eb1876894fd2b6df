package dev.serai.camel.declare;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.serai.broker.BrokerException.await;
import static dev.serai.broker.internal.text.Amounts.count;

import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Capability;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.internal.filter.Filter;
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
        // The topology file, or an earlier run, may have chosen the topic.
        String topic = BrokerException.awaitIfPermitted(broker.getSubscription(source))
                .orElse(declaration.settings())
                .getDeadLetterPolicy()
                .getDeadLetterTopic();
        String name = Names.subscription(project, id(declaration, topic));

        if (!broker.supports(Capability.DECLARING)) {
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
                .setFilter(filter(declaration, topic, shared))
                .setRetryPolicy(SubscriptionDeclaration.DEFAULT_BACKOFF)
                .build();
        return apply(drain, TOPIC_AND_FILTER, declaration, broker);
    }

    private static String id(SubscriptionDeclaration declaration, String topic) {
        String source = declaration.name();
        String suffix = DeadLetterRules.hasDefaultId(topic, source) ? "-drain" : "-" + Names.id(source) + "-drain";
        String id = Names.id(topic) + suffix;
        checkArgument(
                id.length() <= Names.MAX_ID_LENGTH,
                "The deadLetterUri of %s needs a subscription that is named after this one and its dead-letter topic,"
                        + " but that id would have %s characters, and the limit is %s: use a deadLetterTopic with a"
                        + " shorter id, or the default one.",
                declaration.endpoint(),
                id.length(),
                Names.MAX_ID_LENGTH);
        return id;
    }

    /**
     * The filter that passes only this subscription's dead letters. If its names are too long for a filter, the drain
     * has none, which is right only while no other subscription uses the topic.
     */
    private static String filter(SubscriptionDeclaration declaration, String topic, boolean shared) {
        String filter = "attributes.%s = \"%s\" AND attributes.%s = \"%s\""
                .formatted(
                        DeadLetterAttributes.SUBSCRIPTION,
                        Names.id(declaration.name()),
                        DeadLetterAttributes.SUBSCRIPTION_PROJECT,
                        Names.project(declaration.name()));
        // Names are ASCII, so each character is one byte.
        int excess = filter.length() - Filter.MAX_BYTES;
        if (excess <= 0) {
            return filter;
        }
        checkArgument(
                !shared,
                "The deadLetterUri of %s cannot select its own dead letters from the shared topic %s, because the"
                        + " subscription's id is too long by %s: give it a dead-letter topic that no other"
                        + " subscription uses, or a shorter id.",
                declaration.endpoint(),
                Names.id(topic),
                count(excess, "character"));
        return "";
    }

    private static Subscription apply(
            Subscription drain, FieldMask given, SubscriptionDeclaration declaration, Broker broker) {
        Topology.empty()
                .withSubscription(drain, given, "the deadLetterUri of " + declaration.endpoint())
                .applyTo(broker);
        return drain;
    }
}
