package dev.serai.broker.internal.text;

import java.time.Duration;
import java.util.Locale;

/** Counts, sizes and durations as people read them. */
public final class Amounts {

    private Amounts() {}

    /** Such as {@code 1 message} or {@code 12,000 messages}. */
    public static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }

    /** Such as {@code 512 B} or {@code 1.5 GiB}. */
    public static String bytes(long bytes) {
        int unit = (Long.SIZE - 1 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10;
        return unit == 0
                ? bytes + " B"
                : String.format(
                        Locale.ROOT, "%.1f %ciB", bytes / (double) (1L << (10 * unit)), "KMGTPE".charAt(unit - 1));
    }

    /** The two largest units, such as {@code 40ms}, {@code 3m 20s} or {@code 6d}. */
    public static String duration(Duration duration) {
        if (duration.toDays() > 0) {
            return pair(duration.toDays() + "d", duration.toHoursPart(), "h");
        }
        if (duration.toHours() > 0) {
            return pair(duration.toHours() + "h", duration.toMinutesPart(), "m");
        }
        if (duration.toMinutes() > 0) {
            return pair(duration.toMinutes() + "m", duration.toSecondsPart(), "s");
        }
        return duration.toSeconds() > 0 ? duration.toSeconds() + "s" : duration.toMillis() + "ms";
    }

    private static String pair(String large, int small, String unit) {
        return small == 0 ? large : large + " " + small + unit;
    }
}
