package dev.serai.broker.internal.filter;

import com.google.common.base.CharMatcher;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Parses by recursive descent, whose depth the limit on a filter's length bounds.
 *
 * <pre>
 * expression = term { "AND" term } | term { "OR" term }
 * term       = [ "NOT" | "-" ] ( "(" expression ")" | test )
 * test       = "attributes" ":" key
 *            | "attributes." key ( "=" | "!=" ) string
 *            | "hasPrefix" "(" "attributes." key "," string ")"
 * key        = word | string
 * </pre>
 */
final class FilterParser {

    private static final CharMatcher WORD = CharMatcher.inRange('a', 'z')
            .or(CharMatcher.inRange('A', 'Z'))
            .or(CharMatcher.inRange('0', '9'))
            .or(CharMatcher.anyOf("-_"));

    private final String text;
    private int position;

    FilterParser(String text) {
        this.text = text;
    }

    Predicate<Map<String, String>> parse() {
        Predicate<Map<String, String>> filter = expression();
        if (position < text.length()) {
            throw error("expected AND or OR, in capitals, or the end of the filter");
        }
        return filter;
    }

    private Predicate<Map<String, String>> expression() {
        Predicate<Map<String, String>> result = term();
        boolean conjunction = atWord("AND");
        while (acceptWord(conjunction ? "AND" : "OR")) {
            result = conjunction ? result.and(term()) : result.or(term());
        }
        if (atWord(conjunction ? "OR" : "AND")) {
            throw error("AND and OR together need parentheses, as in a AND (b OR c)");
        }
        return result;
    }

    private Predicate<Map<String, String>> term() {
        skipSpace();
        boolean negated = accept("-");
        if (!negated && acceptWord("NOT")) {
            negated = true;
            skipSpace();
        }
        Predicate<Map<String, String>> operand = operand();
        skipSpace();
        return negated ? operand.negate() : operand;
    }

    private Predicate<Map<String, String>> operand() {
        if (accept("(")) {
            Predicate<Map<String, String>> inner = expression();
            expect(")", "expected AND or OR, in capitals, or a closing parenthesis");
            return inner;
        }
        if (acceptWord("hasPrefix")) {
            return prefixTest();
        }
        if (!acceptWord("attributes")) {
            throw error("expected attributes:KEY, attributes.KEY = \"VALUE\", hasPrefix(attributes.KEY, \"PREFIX\")"
                    + " or an opening parenthesis");
        }
        if (accept(".")) {
            return comparison();
        }
        expect(":", "expected '.' or ':' after attributes");
        skipSpace();
        String key = key();
        return attributes -> attributes.containsKey(key);
    }

    private Predicate<Map<String, String>> comparison() {
        String key = key();
        skipSpace();
        boolean negated = accept("!=");
        if (!negated) {
            expect("=", "expected = or !=, the only comparisons");
        }
        String value = string();
        return attributes -> value.equals(attributes.get(key)) != negated;
    }

    private Predicate<Map<String, String>> prefixTest() {
        String usage = "expected the form hasPrefix(attributes.KEY, \"PREFIX\")";
        expect("(", usage);
        expect("attributes.", usage);
        String key = key();
        expect(",", usage);
        String prefix = string();
        expect(")", usage);
        return attributes -> {
            String value = attributes.get(key);
            return value != null && value.startsWith(prefix);
        };
    }

    private String key() {
        if (text.startsWith("\"", position)) {
            return string();
        }
        String key = word();
        if (key.isEmpty()) {
            throw error("expected a key: letters, digits, '-' and '_', or anything in double quotes");
        }
        position += key.length();
        if (text.startsWith(".", position)) {
            throw error("a key with a dot needs double quotes, as in attributes.\"a.b\"");
        }
        return key;
    }

    private String string() {
        expect("\"", "expected a value in double quotes, as in \"5\"");
        int opening = position - 1;
        StringBuilder value = new StringBuilder();
        while (position < text.length()) {
            char next = text.charAt(position++);
            if (next == '"') {
                return value.toString();
            }
            value.appendCodePoint(next == '\\' && position < text.length() ? escape() : next);
        }
        position = opening;
        throw error("this double quote is never closed");
    }

    private int escape() {
        int backslash = position - 1;
        char kind = text.charAt(position++);
        long codePoint =
                switch (kind) {
                    case '\\', '"', '\'', '`', '?' -> kind;
                    case 'a' -> 0x07;
                    case 'b' -> '\b';
                    case 'f' -> '\f';
                    case 'n' -> '\n';
                    case 'r' -> '\r';
                    case 't' -> '\t';
                    case 'v' -> 0x0B;
                    case 'x', 'X' -> number(position, 2, 16);
                    case 'u' -> number(position, 4, 16);
                    case 'U' -> number(position, 8, 16);
                    case '0', '1', '2', '3' -> number(position - 1, 3, 8);
                    default -> -1;
                };
        if (codePoint < 0 || codePoint > Character.MAX_CODE_POINT) {
            position = backslash;
            throw error("this is not an escape such as \\\", \\n, \\x41, \\101 or \\u0041; a backslash itself is \\\\");
        }
        return (int) codePoint;
    }

    /** Reads exactly this many digits, or returns -1. */
    private long number(int start, int digits, int radix) {
        position = start + digits;
        if (position > text.length() || !text.substring(start, position).chars().allMatch(c -> isDigit(c, radix))) {
            return -1;
        }
        return Long.parseLong(text, start, position, radix);
    }

    private static boolean isDigit(int character, int radix) {
        return character < 0x80 && Character.digit(character, radix) >= 0;
    }

    private String word() {
        int end = WORD.negate().indexIn(text, position);
        return text.substring(position, end < 0 ? text.length() : end);
    }

    private boolean atWord(String word) {
        return word().equals(word);
    }

    private boolean acceptWord(String word) {
        return atWord(word) && accept(word);
    }

    private boolean accept(String symbol) {
        boolean found = text.startsWith(symbol, position);
        if (found) {
            position += symbol.length();
        }
        return found;
    }

    private void expect(String symbol, String problem) {
        skipSpace();
        if (!accept(symbol)) {
            throw error(problem);
        }
    }

    private void skipSpace() {
        while (position < text.length() && Character.isWhitespace(text.charAt(position))) {
            position++;
        }
    }

    private BrokerException error(String problem) {
        return new BrokerException(
                Code.INVALID_ARGUMENT,
                "The filter '" + text + "' is wrong at position " + (text.codePointCount(0, position) + 1) + ": "
                        + problem + ".");
    }
}
