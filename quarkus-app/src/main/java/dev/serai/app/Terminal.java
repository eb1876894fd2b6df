package dev.serai.app;

import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The user's terminal, which text from elsewhere must not steer. */
public final class Terminal {

    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    private Terminal() {}

    /** Whether a person is watching, on a terminal that can draw a line again. */
    @SuppressWarnings("SystemConsoleNull") // Java 17 has no other test, and 25 has gone back to it.
    public static boolean isInteractive() {
        return System.console() != null && !"dumb".equals(System.getenv("TERM"));
    }

    /** Escapes control and invisible characters as JSON does, so that a line of JSON keeps its meaning. */
    public static String escape(String text) {
        return UNPRINTABLE.matcher(text).replaceAll(found -> Matcher.quoteReplacement(escapeOf(found.group())));
    }

    private static String escapeOf(String character) {
        return switch (character) {
            case "\n" -> "\\n";
            case "\r" -> "\\r";
            case "\t" -> "\\t";
            default -> {
                StringBuilder units = new StringBuilder();
                character.chars().forEach(unit -> units.append("\\u")
                        .append(HexFormat.of().toHexDigits((char) unit)));
                yield units.toString();
            }
        };
    }
}
