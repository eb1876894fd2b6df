package dev.serai.routes.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.base.Utf8;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.internal.rules.MessageRules;
import dev.serai.camel.message.KafkaAttributes;
import dev.serai.camel.message.LongAttributes;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/**
 * Turns a record's headers into attributes and back. A text header becomes the attribute of its name. What a map cannot
 * say goes into {@code kafka.headers}, which lists every header in order, as in
 * {@code lang:text,lang,signature:base64,note:null}. The value of one marked as text or base64 is in
 * {@code kafka.header.INDEX}. There is no list if the attributes, sorted by name, say it all.
 */
final class HeaderMapping {

    private static final String TEXT = ":text";
    private static final String BASE64 = ":base64";
    private static final String NULL = ":null";

    /**
     * The prefixes of attributes that belong to the bridge, to Pub/Sub and to the broker. They are compared in any
     * letter case, as Camel compares headers.
     */
    private static final String[] RESERVED_PREFIXES = {
        KafkaAttributes.PREFIX, "serai.", "goog", DeadLetterAttributes.PREFIX
    };

    private HeaderMapping() {}

    static void write(Header[] headers, PubsubMessage.Builder message) {
        if (needNoList(headers)) {
            for (Header header : headers) {
                message.putAttributes(header.key(), new String(header.value(), UTF_8));
            }
            return;
        }
        String[] entries = new String[headers.length];
        Set<String> seen = new HashSet<>();
        // Backwards, because of several headers with one name, Kafka's readers take the last.
        for (int index = headers.length - 1; index >= 0; index--) {
            Header header = headers[index];
            String mark = "";
            if (seen.add(header.key()) && isOrdinary(header)) {
                message.putAttributes(header.key(), new String(header.value(), UTF_8));
            } else {
                mark = writeByIndex(index, header.value(), message);
            }
            entries[index] = URLEncoder.encode(header.key(), UTF_8) + mark;
        }
        LongAttributes.write(KafkaAttributes.HEADERS, String.join(",", entries), message);
    }

    /** A header whose attribute has been removed is left out, and attributes that have been added come last. */
    static List<Header> read(Map<String, String> attributes) {
        SortedMap<String, String> unlisted = new TreeMap<>(attributes);
        unlisted.keySet().removeIf(HeaderMapping::isReserved);
        String list = LongAttributes.read(KafkaAttributes.HEADERS, attributes);
        List<String> entries = list == null ? List.of() : Splitter.on(',').splitToList(list);
        List<Header> headers = new ArrayList<>();
        for (int index = 0; index < entries.size(); index++) {
            String entry = entries.get(index);
            int colon = entry.indexOf(':');
            String name = URLDecoder.decode(colon < 0 ? entry : entry.substring(0, colon), UTF_8);
            String mark = colon < 0 ? "" : entry.substring(colon);
            String value = mark.isEmpty() ? unlisted.remove(name) : attributes.get(KafkaAttributes.headerValue(index));
            if (mark.equals(NULL)) {
                headers.add(new RecordHeader(name, null));
            } else if (value != null) {
                headers.add(new RecordHeader(name, decode(value, mark)));
            }
        }
        unlisted.forEach((name, value) -> headers.add(new RecordHeader(name, value.getBytes(UTF_8))));
        return headers;
    }

    private static String writeByIndex(int index, byte @Nullable [] value, PubsubMessage.Builder message) {
        if (value == null) {
            return NULL;
        }
        boolean text = Utf8.isWellFormed(value);
        message.putAttributes(
                KafkaAttributes.headerValue(index),
                text ? new String(value, UTF_8) : Base64.getEncoder().encodeToString(value));
        return text ? TEXT : BASE64;
    }

    private static byte[] decode(String value, String mark) {
        return switch (mark) {
            case "", TEXT -> value.getBytes(UTF_8);
            case BASE64 -> Base64.getDecoder().decode(value);
            default ->
                throw new IllegalArgumentException(
                        "The attribute " + KafkaAttributes.HEADERS + " has the unknown mark '" + mark + "'.");
        };
    }

    private static boolean needNoList(Header[] headers) {
        for (int index = 0; index < headers.length; index++) {
            boolean ascending = index == 0 || headers[index - 1].key().compareTo(headers[index].key()) < 0;
            if (!ascending || !isOrdinary(headers[index])) {
                return false;
            }
        }
        return true;
    }

    private static boolean isOrdinary(Header header) {
        String name = header.key();
        return !name.isEmpty()
                && !isReserved(name)
                && Utf8.encodedLength(name) <= MessageRules.MAX_ATTRIBUTE_KEY_BYTES
                && header.value() != null
                && Utf8.isWellFormed(header.value());
    }

    private static boolean isReserved(String name) {
        for (String prefix : RESERVED_PREFIXES) {
            if (name.regionMatches(true, 0, prefix, 0, prefix.length())) {
                return true;
            }
        }
        return false;
    }
}
