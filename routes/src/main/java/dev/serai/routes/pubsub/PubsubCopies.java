package dev.serai.routes.pubsub;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.rules.MessageRules;
import dev.serai.broker.internal.rules.PublishOptions;
import dev.serai.routes.bridge.Origin;

/**
 * Makes the messages that a bridge out publishes to Pub/Sub. The result depends on nothing but the arguments, so a
 * verification can work it out again.
 */
public final class PubsubCopies {

    private PubsubCopies() {}

    /** The copy of a delivered message. Its {@link Origin#MARK} follows those of any topics that it has left before. */
    public static PubsubMessage of(PubsubMessage message, Origin origin) {
        String earlier = message.getAttributesOrDefault(Origin.MARK, "");
        return PublishOptions.escape(MessageRules.essentials(message)).toBuilder()
                // An address such as localhost means another machine to the target's bridges.
                .removeAttributes(DeliveredMessage.SERVER)
                .putAttributes(Origin.MARK, (earlier.isEmpty() ? "" : earlier + " ") + origin.mark(message))
                .build();
    }
}
