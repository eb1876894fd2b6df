package dev.serai.broker.internal.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import java.util.Map;
import java.util.function.Predicate;

/** A subscription's filter, such as {@code attributes.country = "JP" AND NOT attributes:test}. Immutable. */
public final class Filter {

    /** Pub/Sub's limit on the text of a filter, in UTF-8. */
    public static final int MAX_BYTES = 256;

    private static final Filter EVERYTHING = new Filter("", attributes -> true);

    private final String text;
    private final Predicate<Map<String, String>> condition;

    private Filter(String text, Predicate<Map<String, String>> condition) {
        this.text = text;
        this.condition = condition;
    }

    /**
     * Parses a filter. The empty one passes everything.
     *
     * @throws BrokerException if it is too long or malformed; the message gives the position
     */
    public static Filter parse(String text) {
        if (text.isEmpty()) {
            return EVERYTHING;
        }
        int bytes = text.getBytes(UTF_8).length;
        if (bytes > MAX_BYTES) {
            throw new BrokerException(
                    Code.INVALID_ARGUMENT,
                    "The filter has " + bytes + " bytes, and the limit is " + MAX_BYTES
                            + ": shorten it, or have the publisher set one attribute that sums the condition up.");
        }
        return new Filter(text, new FilterParser(text).parse());
    }

    /** Whether a message with these attributes passes. */
    public boolean matches(Map<String, String> attributes) {
        return condition.test(attributes);
    }

    /** Whether this is the empty filter, which needs no evaluating. */
    public boolean passesEverything() {
        return text.isEmpty();
    }

    /** The filter as it was written. */
    @Override
    public String toString() {
        return text;
    }
}
