package dev.serai.broker.internal.topology;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.broker.BrokerException.awaitIfPermitted;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.Names;
import java.util.List;
import java.util.Map;

/** Finds a dead-letter topic that would drop its letters, as far as the credentials may read. */
final class DeadLetterTopicCheck {

    private DeadLetterTopicCheck() {}

    static void check(Broker broker, DeclaredSubscription declared) {
        Subscription source =
                awaitIfPermitted(broker.getSubscription(declared.name())).orElse(declared.given());
        String topic = source.getDeadLetterPolicy().getDeadLetterTopic();
        if (topic.isEmpty() || (await(broker.keepsMessages(topic)) && !isOnlyReadForOthers(broker, topic, source))) {
            return;
        }
        throw new BrokerException(
                Code.FAILED_PRECONDITION,
                "The dead letters of the subscription '" + declared.id()
                        + "' would be lost, because no subscription of "
                        + topic + " receives them, and this broker drops what none receives. Give that topic a"
                        + " subscription, or a message retention.");
    }

    /** Subscriptions may share a dead-letter topic, where the reader for each filters on the letters' source. */
    private static boolean isOnlyReadForOthers(Broker broker, String topic, Subscription source) {
        Map<String, String> letter = DeadLetterRules.letter(source, PubsubMessage.getDefaultInstance(), 1, "")
                .getAttributesMap();
        List<String> filters =
                awaitIfPermitted(broker.listSubscriptions(Names.project(topic))).orElse(List.of()).stream()
                        .filter(reader -> reader.getTopic().equals(topic))
                        .map(Subscription::getFilter)
                        .toList();
        // Whether any other filter passes a letter depends on the publisher's attributes.
        return !filters.isEmpty()
                && filters.stream()
                        .allMatch(filter -> filter.contains(DeadLetterAttributes.SUBSCRIPTION)
                                && !Filter.parse(filter).matches(letter))
                && !awaitIfPermitted(broker.getTopic(topic))
                        .map(Topic::hasMessageRetentionDuration)
                        .orElse(false);
    }
}
