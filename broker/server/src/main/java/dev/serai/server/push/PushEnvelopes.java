package dev.serai.server.push;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Delivery;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.PushRules;
import dev.serai.server.api.JsonText;
import java.util.Base64;

/** Builds the JSON that wraps a pushed message, in the form that the subscription's {@code x-goog-version} asks for. */
final class PushEnvelopes {

    private PushEnvelopes() {}

    static JsonText of(Subscription subscription, Delivery delivery) {
        JsonText.Builder json = new JsonText.Builder();
        PubsubMessage message = json.placeholder(delivery.message());
        JsonObject envelope =
                PushRules.V1_BETA1.equals(subscription.getPushConfig().getAttributesOrDefault(PushRules.VERSION, ""))
                        ? v1beta1(subscription.getName(), message)
                        : v1(subscription, message, delivery.attempt());
        return json.build(envelope.toString());
    }

    private static JsonObject v1(Subscription subscription, PubsubMessage message, int attempt) {
        JsonObject inner = dataAndId(message);
        if (message.getAttributesCount() > 0) {
            JsonObject attributes = new JsonObject();
            message.getAttributesMap().forEach(attributes::addProperty);
            inner.add("attributes", attributes);
        }
        if (!message.getOrderingKey().isEmpty()) {
            inner.addProperty("orderingKey", message.getOrderingKey());
        }
        String published = Timestamps.toString(message.getPublishTime());
        inner.addProperty("message_id", message.getMessageId());
        inner.addProperty("publishTime", published);
        inner.addProperty("publish_time", published);

        JsonObject envelope = wrap(inner, subscription.getName());
        if (subscription.hasDeadLetterPolicy()) {
            envelope.addProperty("deliveryAttempt", attempt);
        }
        return envelope;
    }

    /** That API's {@code PubsubEvent}, which has no field for an ordering key or an attempt. */
    private static JsonObject v1beta1(String subscription, PubsubMessage message) {
        JsonObject inner = dataAndId(message);
        if (message.getAttributesCount() > 0) {
            JsonArray labels = new JsonArray();
            message.getAttributesMap().forEach((key, value) -> {
                JsonObject label = new JsonObject();
                label.addProperty("key", key);
                label.addProperty("strValue", value);
                labels.add(label);
            });
            inner.add("label", labels);
        }
        // Google's JSON has every int64 as a string.
        inner.addProperty("publishTime", Long.toString(Timestamps.toMillis(message.getPublishTime())));
        return wrap(inner, "/subscriptions/" + Names.project(subscription) + "/" + Names.id(subscription));
    }

    private static JsonObject dataAndId(PubsubMessage message) {
        JsonObject inner = new JsonObject();
        if (!message.getData().isEmpty()) {
            inner.addProperty(
                    "data", Base64.getEncoder().encodeToString(message.getData().toByteArray()));
        }
        inner.addProperty("messageId", message.getMessageId());
        return inner;
    }

    private static JsonObject wrap(JsonObject message, String subscription) {
        JsonObject envelope = new JsonObject();
        envelope.add("message", message);
        envelope.addProperty("subscription", subscription);
        return envelope;
    }
}
