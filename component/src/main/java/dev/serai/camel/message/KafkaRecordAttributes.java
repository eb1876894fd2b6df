package dev.serai.camel.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.pubsub.v1.PubsubMessage;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;

/**
 * Carries the attributes in which the Kafka bridge keeps a record's key, headers and null value from a consumed message
 * to a published one. They cannot travel as headers, since {@code kafka.key} would steer a {@code kafka:} endpoint.
 */
final class KafkaRecordAttributes {

    private static final String TOMBSTONE = "kafka.tombstone";
    private static final String KEY = "kafka.key";
    private static final String BINARY_KEY = "kafka.keyBase64";
    private static final String HEADER_LIST = "kafka.headers";
    private static final String HEADER_VALUE = "kafka.header.";

    private final Map<String, String> attributes;
    private final PubsubMessage.Builder result;
    private final BiPredicate<String, String> userAllows;

    private KafkaRecordAttributes(
            Map<String, String> attributes, PubsubMessage.Builder result, BiPredicate<String, String> userAllows) {
        this.attributes = attributes;
        this.result = result;
        this.userAllows = userAllows;
    }

    /**
     * Adds to a finished message those that are still true of it.
     *
     * @param userAllows whether the user's own filters pass a name and its value
     * @param publishable whether a record's header, by its name and value, may be published
     */
    static void carry(
            PubsubMessage consumed,
            PubsubMessage.Builder result,
            BiPredicate<String, String> userAllows,
            BiPredicate<String, String> publishable) {
        KafkaRecordAttributes record = new KafkaRecordAttributes(consumed.getAttributesMap(), result, userAllows);
        if (consumed.getData().isEmpty() && result.getData().isEmpty()) {
            record.copy(TOMBSTONE);
        }
        if (consumed.getOrderingKey().equals(result.getOrderingKey())) {
            record.copy(KEY);
            record.partsOf(BINARY_KEY).forEach(record::copy);
        }
        record.copyHeaders(publishable);
    }

    /** The list has an entry for each header, and the bridge out skips one whose value is missing. */
    private void copyHeaders(BiPredicate<String, String> publishable) {
        StringBuilder list = new StringBuilder();
        for (String part : partsOf(HEADER_LIST)) {
            list.append(attributes.get(part));
            copy(part);
        }
        int index = 0;
        for (String entry : Splitter.on(',').split(list)) {
            String attribute = HEADER_VALUE + index++;
            String value = attributes.get(attribute);
            if (value == null) {
                continue;
            }
            String name = nameIn(entry);
            if (!isChanged(name) && userAllows.test(name, value) && publishable.test(name, value)) {
                copy(attribute);
            }
        }
    }

    /** Of a repeated header the route sees the last value, and what it does to that it does to all. */
    private boolean isChanged(String name) {
        String consumed = attributes.get(name);
        return consumed != null && !consumed.equals(result.getAttributesMap().get(name));
    }

    private static String nameIn(String entry) {
        String encoded = Splitter.on(':').split(entry).iterator().next();
        try {
            return URLDecoder.decode(encoded, UTF_8);
        } catch (IllegalArgumentException e) {
            // No bridge wrote this list. A bridge out will quarantine the message, which need not fail here too.
            return encoded;
        }
    }

    /** A long value goes on in NAME.1, NAME.2 and so forth. */
    private List<String> partsOf(String name) {
        List<String> parts = new ArrayList<>();
        for (String part = name; attributes.containsKey(part); part = name + "." + parts.size()) {
            parts.add(part);
        }
        return parts;
    }

    private void copy(String name) {
        String value = attributes.get(name);
        if (value != null && userAllows.test(name, value) && !result.containsAttributes(name)) {
            result.putAttributes(name, value);
        }
    }
}
