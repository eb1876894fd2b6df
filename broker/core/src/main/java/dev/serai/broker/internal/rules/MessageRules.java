package dev.serai.broker.internal.rules;

import static dev.serai.broker.internal.rules.InvalidArguments.invalid;
import static dev.serai.broker.internal.rules.InvalidArguments.quoted;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Schemas;
import java.util.List;
import java.util.Set;

/** Pub/Sub's limits on one message. Every publish passes through here, so checking a good message copies nothing. */
public final class MessageRules {

    /** The most bytes of data. */
    public static final int MAX_DATA_BYTES = 10_000_000;

    /** The most attributes. */
    public static final int MAX_ATTRIBUTES = 100;

    /** The longest attribute key, in UTF-8. */
    public static final int MAX_ATTRIBUTE_KEY_BYTES = 256;

    /** The longest attribute value, in UTF-8. */
    public static final int MAX_ATTRIBUTE_VALUE_BYTES = 1_024;

    /** The longest ordering key, in UTF-8. */
    public static final int MAX_ORDERING_KEY_BYTES = 1_024;

    /** Google's clients send a trace in these: all in the first two, older Node in the third, and Java in the rest. */
    private static final Set<String> TRACE_ATTRIBUTES = Set.of(
            "googclient_traceparent",
            "googclient_tracestate",
            "googclient_OpenTelemetrySpanContext",
            "googclient_OpenCensusTraceContextKey",
            "googclient_OpenCensusTagContextKey");

    /** Google's Java client adds this to what it receives. */
    private static final String DELIVERY_ATTEMPT = "googclient_deliveryattempt";

    private MessageRules() {}

    /** Refuses a publish of nothing. */
    public static void checkNotEmpty(List<PubsubMessage> batch) {
        if (batch.isEmpty()) {
            throw invalid("A publish needs at least one message.");
        }
    }

    /**
     * Checks a message that is about to be published.
     *
     * @throws BrokerException if Pub/Sub would refuse it
     */
    public static void check(PubsubMessage message) {
        int dataBytes = message.getData().size();
        int attributes = message.getAttributesCount();
        if (dataBytes == 0 && attributes == PublishOptions.countIn(message)) {
            throw invalid("The message is empty: give it data, or at least one attribute"
                    + (attributes == 0 ? "." : " that the broker does not remove."));
        }
        if (dataBytes > MAX_DATA_BYTES) {
            throw tooLong("The message's data", dataBytes, MAX_DATA_BYTES, "split it, or publish where to find it");
        }
        if (attributes > MAX_ATTRIBUTES && attributes - PublishOptions.countIn(message) > MAX_ATTRIBUTES) {
            throw invalid("The message has " + attributes + " attributes, and the limit is " + MAX_ATTRIBUTES
                    + ": remove some, or move them into the data.");
        }
        String orderingKey = message.getOrderingKey();
        if (exceeds(orderingKey, MAX_ORDERING_KEY_BYTES)) {
            throw tooLong("The ordering key", utf8Bytes(orderingKey), MAX_ORDERING_KEY_BYTES, "shorten or hash it");
        }
        if (attributes > 0) {
            message.getAttributesMap().forEach(MessageRules::checkAttribute);
        }
    }

    /**
     * Whether a publisher may not use this key. Pub/Sub reserves those that begin with {@code goog}, in any letter
     * case, but lets through those in which its own clients send a trace.
     */
    public static boolean isReservedAttribute(String key) {
        return Names.hasReservedPrefix(key) && !TRACE_ATTRIBUTES.contains(key);
    }

    /** Refuses a key that {@linkplain #isReservedAttribute is reserved}. */
    public static void checkNotReserved(String key) {
        if (isReservedAttribute(key)) {
            throw invalid("The attribute key " + quoted(key)
                    + " begins with 'goog', which Pub/Sub reserves: rename it, or leave it out.");
        }
    }

    /** Whether an attribute's key and value are within the limits on their length. */
    public static boolean fitsAttribute(String key, String value) {
        return !key.isEmpty() && !exceeds(key, MAX_ATTRIBUTE_KEY_BYTES) && !exceeds(value, MAX_ATTRIBUTE_VALUE_BYTES);
    }

    /** Applies {@link #essentials(PubsubMessage)} to a batch, and copies nothing if no message changes. */
    public static List<PubsubMessage> essentials(List<PubsubMessage> batch) {
        for (PubsubMessage message : batch) {
            if (message.hasPublishTime()
                    || !message.getMessageId().isEmpty()
                    || message.getUnknownFields().getSerializedSize() > 0
                    || hasDeliveryAttributes(message)) {
                return batch.stream().map(MessageRules::essentials).toList();
            }
        }
        return batch;
    }

    /**
     * A message with only the fields that a publisher sets, so that one that was received can be published again. Other
     * fields would be stored without counting toward any limit on size, and Pub/Sub refuses the attributes that a
     * delivery added.
     */
    public static PubsubMessage essentials(PubsubMessage message) {
        return PubsubMessage.newBuilder()
                .setData(message.getData())
                .putAllAttributes(Maps.filterKeys(message.getAttributesMap(), key -> !isOfDelivery(key)))
                .setOrderingKey(message.getOrderingKey())
                .build();
    }

    private static boolean hasDeliveryAttributes(PubsubMessage message) {
        return message.getAttributesCount() > 0
                && Iterables.any(message.getAttributesMap().keySet(), MessageRules::isOfDelivery);
    }

    /** In any letter case, because headers, which attributes become, ignore it. */
    private static boolean isOfDelivery(String key) {
        return key.regionMatches(true, 0, Schemas.ATTRIBUTE_PREFIX, 0, Schemas.ATTRIBUTE_PREFIX.length())
                || key.equalsIgnoreCase(DELIVERY_ATTEMPT);
    }

    private static void checkAttribute(String key, String value) {
        if (key.isEmpty()) {
            throw invalid("An attribute key is empty: give the attribute a name.");
        }
        if (exceeds(key, MAX_ATTRIBUTE_KEY_BYTES)) {
            throw tooLong("The attribute key " + quoted(key), utf8Bytes(key), MAX_ATTRIBUTE_KEY_BYTES, "shorten it");
        }
        checkNotReserved(key);
        if (exceeds(value, MAX_ATTRIBUTE_VALUE_BYTES)) {
            throw tooLong(
                    "The value of the attribute " + quoted(key),
                    utf8Bytes(value),
                    MAX_ATTRIBUTE_VALUE_BYTES,
                    "shorten it, or move it into the data");
        }
    }

    private static boolean exceeds(String text, int maxBytes) {
        // A char takes three bytes at most, so short text needs no counting.
        return text.length() > maxBytes / 3 && utf8Bytes(text) > maxBytes;
    }

    /** Unlike Guava's count, this one does not throw at half a surrogate pair, which protobuf accepts. */
    private static long utf8Bytes(String text) {
        long bytes = 0;
        for (int i = 0; i < text.length(); i++) {
            char next = text.charAt(i);
            bytes += next < 0x80 ? 1 : (next < 0x800 || Character.isSurrogate(next)) ? 2 : 3;
        }
        return bytes;
    }

    private static BrokerException tooLong(String what, long bytes, int limit, String fix) {
        return invalid(what + " has " + bytes + " bytes, and the limit is " + limit + ": " + fix + ".");
    }
}
