package dev.serai.broker.internal.topology;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Rewrites a duration as people write it, such as {@code 100ms} or {@code 1h30m}, in protobuf's form: seconds. */
public final class DurationText {

    private static final Pattern PART = Pattern.compile("(\\d{1,12}(?:\\.\\d{1,9})?) ?(ms|s|m|h|d) ?");

    private DurationText() {}

    /** Empty if the text is not a duration. A bare number is not: to Camel it means milliseconds, to others seconds. */
    public static Optional<String> toSeconds(String text) {
        if (text.equals("0")) {
            return Optional.of("0s");
        }
        BigDecimal millis = BigDecimal.ZERO;
        Matcher part = PART.matcher(text);
        do {
            if (!part.lookingAt()) {
                return Optional.empty();
            }
            long unit =
                    switch (part.group(2)) {
                        case "d" -> 86_400_000;
                        case "h" -> 3_600_000;
                        case "m" -> 60_000;
                        case "s" -> 1_000;
                        default -> 1;
                    };
            millis = millis.add(new BigDecimal(part.group(1)).multiply(BigDecimal.valueOf(unit)));
            part.region(part.end(), text.length());
        } while (part.regionStart() < text.length());
        return Optional.of(millis.movePointLeft(3).setScale(9, RoundingMode.UP).toPlainString() + "s");
    }
}
