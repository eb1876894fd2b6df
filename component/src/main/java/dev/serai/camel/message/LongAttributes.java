package dev.serai.camel.message;

import static dev.serai.broker.internal.rules.MessageRules.MAX_ATTRIBUTE_VALUE_BYTES;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.pubsub.v1.PubsubMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Stores ASCII text that may be too long for the attribute NAME, and then continues in NAME.1, NAME.2 and so on. */
public final class LongAttributes {

    private static final Splitter PARTS = Splitter.fixedLength(MAX_ATTRIBUTE_VALUE_BYTES);

    private LongAttributes() {}

    /** Adds the text to a message, in as many attributes as it needs. */
    public static void write(String name, String ascii, PubsubMessage.Builder message) {
        int index = 0;
        for (String part : PARTS.split(ascii)) {
            message.putAttributes(partName(name, index++), part);
        }
    }

    /** The whole text, or null if the attribute is missing. */
    public static @Nullable String read(String name, Map<String, String> attributes) {
        return attributes.containsKey(name)
                ? partNames(name, attributes).stream().map(attributes::get).collect(joining())
                : null;
    }

    /** The names of the attributes that hold the text, in order. */
    static List<String> partNames(String name, Map<String, String> attributes) {
        List<String> names = new ArrayList<>();
        while (attributes.containsKey(partName(name, names.size()))) {
            names.add(partName(name, names.size()));
        }
        return names;
    }

    private static String partName(String name, int index) {
        return index == 0 ? name : name + "." + index;
    }
}
