package dev.serai.routes.cost;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;

/** Writes numbers for people, the same in every locale. */
final class NumberText {

    private static final List<String> UNITS = List.of("B", "KB", "MB", "GB", "TB", "PB");
    private static final List<String> BINARY_UNITS = List.of("B", "KiB", "MiB", "GiB", "TiB", "PiB");
    private static final BigDecimal THOUSAND = BigDecimal.valueOf(1_000);
    private static final BigDecimal KIBI = BigDecimal.valueOf(1_024);

    private NumberText() {}

    /** With enough digits that the arithmetic can be checked to the cent: four decimals, or four that are not zero. */
    static String number(BigDecimal value) {
        BigDecimal rounded = value.compareTo(BigDecimal.ONE) < 0
                ? value.round(new MathContext(4))
                : value.setScale(4, RoundingMode.HALF_UP);
        return grouped(rounded, 0);
    }

    static String dollars(BigDecimal amount) {
        return (amount.signum() < 0 ? "-$" : "$") + grouped(amount.abs(), 2);
    }

    /** In powers of 1,000, unless it is a round number only in powers of 1,024. */
    static String size(BigDecimal bytes) {
        boolean binary =
                bytes.remainder(KIBI).signum() == 0 && bytes.remainder(THOUSAND).signum() != 0;
        BigDecimal step = binary ? KIBI : THOUSAND;
        BigDecimal value = bytes;
        int unit = 0;
        for (; value.compareTo(step) >= 0 && unit < UNITS.size() - 1; unit++) {
            value = value.divide(step, MathContext.DECIMAL128);
        }
        return number(value) + " " + (binary ? BINARY_UNITS : UNITS).get(unit);
    }

    static String rate(BigDecimal bytesPerSecond) {
        return size(bytesPerSecond) + "/s";
    }

    private static String grouped(BigDecimal value, int minimumDecimals) {
        int decimals = Math.max(minimumDecimals, value.stripTrailingZeros().scale());
        return String.format(Locale.ROOT, "%,." + decimals + "f", value);
    }
}
