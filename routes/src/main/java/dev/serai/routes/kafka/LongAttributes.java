package dev.serai.routes.kafka;

import static dev.serai.broker.internal.rules.MessageRules.MAX_ATTRIBUTE_VALUE_BYTES;

import com.google.common.base.Splitter;
import com.google.pubsub.v1.PubsubMessage;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** ASCII text that may outgrow the attribute NAME, and then goes on in NAME.1, NAME.2 and so forth. */
final class LongAttributes {

    private static final Splitter PARTS = Splitter.fixedLength(MAX_ATTRIBUTE_VALUE_BYTES);

    private LongAttributes() {}

    static void write(String name, String ascii, PubsubMessage.Builder message) {
        int index = 0;
        for (String part : PARTS.split(ascii)) {
            message.putAttributes(partName(name, index++), part);
        }
    }

    static @Nullable String read(String name, Map<String, String> attributes) {
        if (!attributes.containsKey(name)) {
            return null;
        }
        StringBuilder whole = new StringBuilder();
        for (int index = 0; attributes.containsKey(partName(name, index)); index++) {
            whole.append(attributes.get(partName(name, index)));
        }
        return whole.toString();
    }

    private static String partName(String name, int index) {
        return index == 0 ? name : name + "." + index;
    }
}
