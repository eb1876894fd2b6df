package dev.serai.routes.bridge;

import com.google.common.primitives.Longs;
import dev.serai.broker.internal.text.Secrets;
import dev.serai.broker.internal.text.Suggestions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.camel.util.TimeUtils;

/**
 * One value from a serai.yaml or a template parameter. It is text, read as the type that the caller asks for. If it
 * does not fit, the error names its place.
 */
public abstract class Setting {

    private static final Pattern DURATION =
            Pattern.compile("0|(\\d{1,9}d)?(\\d{1,9}h)?(\\d{1,9}m)?(\\d{1,9}s)?(\\d{1,9}ms)?");

    private final String key;

    Setting(String key) {
        this.key = key;
    }

    /** The key that it was given under. */
    public final String key() {
        return key;
    }

    /** The text of a value that logs may show, such as a host or a topic. */
    public abstract String text();

    /** The text of a value that may hold a secret: what it takes from the environment or a file is masked. */
    public abstract String sensitiveText();

    /** The items of a YAML list or a Java collection. A single value is one item, commas and all. */
    public abstract List<Setting> items();

    /** The entries of a YAML mapping or a Java map, in their order. */
    public abstract Map<String, Setting> entries();

    /** A path, relative to the serai.yaml if it comes from one. */
    public abstract Path path();

    /** An error that starts with this value's place, for the caller to throw. */
    public abstract RuntimeException error(String message);

    /** The text of a password or a token, which is masked from now on wherever it appears. */
    public final String secret() {
        String secret = sensitiveText();
        Secrets.register(secret);
        return secret;
    }

    /** The text of each of the {@link #items}, of which there must be at least one. */
    public final List<String> list() {
        List<String> texts = items().stream().map(Setting::text).toList();
        if (texts.isEmpty()) {
            throw error("'" + key + "' has no value: give it one, or remove it.");
        }
        return texts;
    }

    /** A whole number within these bounds, both included. */
    public final long number(long min, long max) {
        Long number = Longs.tryParse(text().strip());
        if (number == null || number < min || number > max) {
            throw mustBe("a whole number from " + min + " to " + max);
        }
        return number;
    }

    /** A duration with its unit, such as {@code 500ms} or {@code 1h30m}. It may be zero. */
    public final Duration duration() {
        String text = text().strip();
        // To Camel a bare number means milliseconds, and to most people seconds.
        if (text.isEmpty() || !DURATION.matcher(text).matches()) {
            throw mustBe("a duration in whole units, such as 500ms, 30s, 5m, 1h30m or 7d");
        }
        return TimeUtils.toDuration(text);
    }

    /** {@code true} or {@code false}. */
    public final boolean bool() {
        return oneOf(List.of("true", "false")).equals("true");
    }

    /** The choice that the text matches in any letter case, spelled as in {@code choices}. */
    public final String oneOf(List<String> choices) {
        String given = text().strip().toLowerCase(Locale.ROOT);
        return choices.stream()
                .filter(choice -> choice.toLowerCase(Locale.ROOT).equals(given))
                .findFirst()
                .orElseThrow(() -> mustBe(String.join(" or ", choices)));
    }

    /** An error of the form "'port' must be a number, not 'x'.", for the caller to throw. */
    public final RuntimeException mustBe(String expected) {
        return error("'" + key + "' must be " + expected + ", not '" + text() + "'.");
    }

    /** Refuses a setting whose key is not one of these. */
    public final void checkKey(List<String> known) {
        if (!known.contains(key)) {
            String nearest = Suggestions.didYouMean(key, known);
            throw error("Unknown key '" + key + "'."
                    + (nearest.isEmpty() ? " The keys here are " + String.join(", ", known) + "." : nearest));
        }
    }
}
