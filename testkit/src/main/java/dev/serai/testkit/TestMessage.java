package dev.serai.testkit;

import com.google.common.base.Ascii;
import com.google.pubsub.v1.PubsubMessage;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A message, with its attempts and its last error.
 *
 * @param attempts the attempts that it has used, a successful one included; a duplicate uses none
 * @param error why its last attempt failed, if it is pending or dead
 */
public record TestMessage(
        PubsubMessage message, int attempts, @Nullable String error) {

    private static final int SHOWN_CHARACTERS = 200;

    /** Its data, as UTF-8. */
    public String body() {
        return message.getData().toStringUtf8();
    }

    /** Its attributes. */
    public Map<String, String> attributes() {
        return message.getAttributesMap();
    }

    @Override
    public String toString() {
        return quoted(body()) + (error == null ? "" : " (attempt " + attempts + " failed: " + error + ")");
    }

    static String quoted(String body) {
        return '"' + Ascii.truncate(body, SHOWN_CHARACTERS, "...") + '"';
    }
}
