package dev.serai.routes.kafka;

import static dev.serai.broker.internal.rules.MessageRules.MAX_ORDERING_KEY_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import com.google.common.hash.Hashing;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.camel.message.KafkaAttributes;
import dev.serai.camel.message.LongAttributes;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** Keeps a record's key in an attribute, and gives each distinct key an ordering key of its own. */
final class KeyMapping {

    private static final String ENCODED = "base64:";
    private static final String HASHED = "sha256:";

    private KeyMapping() {}

    static void write(byte[] key, PubsubMessage.Builder message) {
        if (key.length <= MAX_ORDERING_KEY_BYTES && Utf8.isWellFormed(key)) {
            String text = new String(key, UTF_8);
            // An empty ordering key means none, and text with these prefixes could equal the encoded form of another
            // key.
            boolean usable = !text.isEmpty() && !text.startsWith(ENCODED) && !text.startsWith(HASHED);
            message.putAttributes(KafkaAttributes.KEY, text).setOrderingKey(usable ? text : encodedOrderingKey(key));
        } else {
            LongAttributes.write(KafkaAttributes.KEY_BASE64, Base64.getEncoder().encodeToString(key), message);
            message.setOrderingKey(encodedOrderingKey(key));
        }
    }

    static byte @Nullable [] read(PubsubMessage message) {
        String text = message.getAttributesMap().get(KafkaAttributes.KEY);
        if (text != null) {
            return text.getBytes(UTF_8);
        }
        String encoded = LongAttributes.read(KafkaAttributes.KEY_BASE64, message.getAttributesMap());
        if (encoded != null) {
            return Base64.getDecoder().decode(encoded);
        }
        return message.getOrderingKey().isEmpty()
                ? null
                : message.getOrderingKey().getBytes(UTF_8);
    }

    private static String encodedOrderingKey(byte[] key) {
        String encoded = ENCODED + Base64.getEncoder().encodeToString(key);
        return encoded.length() <= MAX_ORDERING_KEY_BYTES
                ? encoded
                : HASHED + Hashing.sha256().hashBytes(key);
    }
}
