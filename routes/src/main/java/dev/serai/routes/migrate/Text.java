package dev.serai.routes.migrate;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Numbers and users' text, as reports show them. */
final class Text {

    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    private Text() {}

    static String number(long value) {
        return String.format(Locale.US, "%,d", value);
    }

    static String bytes(double value) {
        List<String> units = List.of("B", "KB", "MB", "GB", "TB");
        int unit = value < 1 ? 0 : Math.min(units.size() - 1, (int) Math.log10(value) / 3);
        return String.format(Locale.US, "%,.1f %s", value / Math.pow(1_000, unit), units.get(unit));
    }

    /** A key or a group's name must not forge a line, or steer the terminal. */
    static String line(String text) {
        return UNPRINTABLE.matcher(text).replaceAll("?");
    }
}
