package dev.serai.broker.internal.schema;

import com.google.common.base.CharMatcher;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Rewrites the tokens of a .proto file that Wire reads otherwise than protoc does. Wire refuses comments in some places,
 * takes {@code 010} for ten, and knows hexadecimal for only some numbers. Every line keeps its number.
 */
final class ProtoTokens {

    private static final String COMMENT = "//[^\\n]*+|/\\*.*?\\*/";

    /** Strings and names are matched only so that nothing inside them is taken for a comment or a number. */
    private static final Pattern TOKEN = Pattern.compile(
            String.join(
                    "|",
                    "\"(?:[^\"\\\\]|\\\\.)*+\"?",
                    "'(?:[^'\\\\]|\\\\.)*+'?",
                    "[A-Za-z_]\\w*+",
                    "(?<minus>-)(?:\\s|" + COMMENT + ")*+",
                    "(?<blank>[\\f\\x0b]|" + COMMENT + ")",
                    "(?<unclosed>/\\*)",
                    "(?<hex>0[xX]\\w*+)",
                    "(?<octal>0\\d\\w*+)",
                    "(?<decimal>\\.?\\d(?:[eE][+-]|[\\w.])*+)"),
            Pattern.DOTALL);

    private ProtoTokens() {}

    /** The same definition with no comment, and with every number in decimal. */
    static String normalize(String text) throws SchemaViolation {
        StringBuilder plain = new StringBuilder(text.length());
        Matcher token = TOKEN.matcher(text);
        while (token.find()) {
            token.appendReplacement(plain, Matcher.quoteReplacement(rewrite(token, text)));
        }
        return token.appendTail(plain).toString();
    }

    private static String rewrite(Matcher token, String text) throws SchemaViolation {
        String written = token.group();
        if (token.group("unclosed") != null) {
            throw new SchemaViolation("the comment on line " + lineOf(token, text) + " has no end");
        }
        if (token.group("blank") != null) {
            return blank(written);
        }
        if (token.group("minus") != null) {
            // Wire needs the sign right before its number.
            return blank(written.substring(1)) + "-";
        }
        if (token.group("decimal") != null) {
            // Wire would end the number at an exponent's plus.
            return written.replace("+", "");
        }
        boolean hex = token.group("hex") != null;
        if (!hex && token.group("octal") == null) {
            return written;
        }
        try {
            return Long.toUnsignedString(
                    hex ? Long.parseUnsignedLong(written.substring(2), 16) : Long.parseUnsignedLong(written, 8));
        } catch (NumberFormatException e) {
            throw new SchemaViolation(
                    written + " on line " + lineOf(token, text) + " is no " + (hex ? "hexadecimal" : "octal")
                            + " number of up to 64 bits" + (hex ? "" : ", which its leading 0 says that it is"));
        }
    }

    private static String blank(String text) {
        return CharMatcher.isNot('\n').replaceFrom(text, ' ');
    }

    private static int lineOf(Matcher token, String text) {
        return 1 + CharMatcher.is('\n').countIn(text.substring(0, token.start()));
    }
}
