package dev.serai.broker.internal.embedded.admin;

import com.google.pubsub.v1.Topic;
import dev.serai.broker.internal.embedded.catalog.EmbeddedCatalog;
import dev.serai.broker.internal.embedded.catalog.LiveSubscription;
import dev.serai.broker.internal.rules.AdminRules;
import dev.serai.broker.internal.rules.DeadLetterRules;

/** Dead-letters one message because an operator asks for it. */
public final class OperatorDeadLetter {

    private OperatorDeadLetter() {}

    /** Moves the message. With no dead-letter policy, it creates the default dead-letter topic if that is missing. */
    public static void run(EmbeddedCatalog catalog, String subscriptionName, String messageId) {
        LiveSubscription subscription = catalog.subscription(subscriptionName);
        subscription.checkAttached();
        long offset = subscription.log().offsetOf(messageId);
        if (offset < 0 || !subscription.backlog().contains(offset)) {
            throw AdminRules.noSuchMessage(subscriptionName);
        }
        String topic = DeadLetterRules.topicOf(subscription.settings());
        if (!subscription.settings().hasDeadLetterPolicy() && catalog.findTopic(topic) == null) {
            catalog.createTopic(Topic.newBuilder().setName(topic).build());
        }
        subscription.deadLetter(offset);
    }
}
