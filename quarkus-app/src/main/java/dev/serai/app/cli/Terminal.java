package dev.serai.app.cli;

import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Helps to write to the user's terminal, so that text from elsewhere cannot send it control sequences. */
public final class Terminal {

    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    private Terminal() {}

    /** Whether the output goes to a terminal that can redraw a line. */
    @SuppressWarnings("SystemConsoleNull") // It is the only test in Java 17, and it works again in Java 25.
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
