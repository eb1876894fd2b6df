package dev.serai.routes.pubsub;

import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.rules.MessageRules;
import dev.serai.routes.bridge.Batch;
import dev.serai.routes.bridge.Original;

/**
 * A message as its subscription delivered it.
 *
 * @param server where the subscription is, for a bridge out to tell its own target by
 * @param subscription the subscription's full name
 */
public record Arrival(String server, String subscription, PubsubMessage message) {

    /** The attribute that holds the time of the original publish. */
    public static final String PUBLISH_TIME = "pubsub.publishTime";

    /** The attribute that holds the server. */
    public static final String SERVER = "pubsub.server";

    /** What is the same whenever this message is delivered. */
    public String sourceId() {
        return subscription + "/" + message.getMessageId();
    }

    /** Adds a copy to a batch, under this id and ordering key. */
    public void addTo(Batch batch, String sourceId, String orderingKey) {
        PubsubMessage.Builder copy = MessageRules.essentials(message).toBuilder()
                .putAttributes(PUBLISH_TIME, Timestamps.toString(message.getPublishTime()))
                .putAttributes(SERVER, server)
                .setOrderingKey(orderingKey);
        batch.add(sourceId, copy, () -> Original.of(message));
    }

    /** Adds the message to a batch's quarantine. */
    public void quarantine(Batch batch, String reason) {
        batch.quarantine(sourceId(), reason, Original.of(message));
    }
}
