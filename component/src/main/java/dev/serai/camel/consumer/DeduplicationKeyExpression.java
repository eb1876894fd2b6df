package dev.serai.camel.consumer;

import com.google.common.hash.Hashing;
import java.util.ArrayList;
import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Expression;
import org.apache.camel.spi.Language;
import org.jspecify.annotations.Nullable;

/**
 * A deduplication key that is written in Camel's Simple language. Its functions are evaluated one by one, because the
 * text of the whole expression can be equal for messages that differ: Simple prints nothing for a missing header, and
 * the same character for every invalid byte.
 */
final class DeduplicationKeyExpression {

    private final List<Expression> functions = new ArrayList<>();

    DeduplicationKeyExpression(CamelContext context, String text) {
        Language simple = context.resolveLanguage("simple");
        // Simple reports a mistake in the whole, such as a brace that is never closed.
        simple.createExpression(text).init(context);
        for (String function : outermostFunctions(text.replace("$simple{", "${"))) {
            Expression expression = simple.createExpression(function);
            expression.init(context);
            functions.add(expression);
        }
    }

    private static List<String> outermostFunctions(String text) {
        List<String> found = new ArrayList<>();
        for (int start = text.indexOf("${"); start >= 0; ) {
            int end = start + 2;
            for (int depth = 1; depth > 0 && end < text.length(); end++) {
                if (text.startsWith("${", end)) {
                    depth++;
                } else if (text.charAt(end) == '}' && text.charAt(end - 1) != '\\') {
                    depth--;
                }
            }
            found.add(text.substring(start, end));
            start = text.indexOf("${", end);
        }
        return found;
    }

    /** The key, or null if the message lacks any part of it. */
    @Nullable
    String evaluate(Exchange exchange) {
        StringBuilder key = new StringBuilder();
        for (Expression function : functions) {
            String part = text(function.evaluate(exchange, Object.class), exchange);
            if (part == null || part.isBlank()) {
                return null;
            }
            if (functions.size() == 1) {
                // The same key as the attribute's name would give.
                return part;
            }
            key.append(part.length()).append(':').append(part);
        }
        return key.toString();
    }

    private static @Nullable String text(@Nullable Object value, Exchange exchange) {
        if (value instanceof byte[] bytes) {
            return bytes.length == 0 ? null : Hashing.sha256().hashBytes(bytes).toString();
        }
        return exchange.getContext().getTypeConverter().convertTo(String.class, exchange, value);
    }
}
