package dev.serai.routes.cost;

import com.google.common.primitives.Longs;
import dev.serai.broker.internal.yaml.YamlNode;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One service's part of a price sheet. A value that will not do is refused with its file and line. */
final class PriceSection {

    /** What volume is priced by, such as {@code TiB}. */
    record Unit(String name, BigDecimal bytes) {

        BigDecimal count(BigDecimal volume) {
            return volume.divide(bytes, MathContext.DECIMAL128);
        }

        String show(BigDecimal volume) {
            return NumberText.number(count(volume)) + " " + name;
        }
    }

    private static final List<String> PROVENANCE = List.of("date", "source");
    private static final Pattern DATE = Pattern.compile("\\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\\d|3[01]))?)?");

    private final YamlNode node;
    private final Map<String, YamlNode> values = new HashMap<>();

    /**
     * Lays a section over the one that it extends. The date and the source are not inherited, since they do not cover
     * the new prices.
     */
    PriceSection(YamlNode node, @Nullable YamlNode base, List<String> keys) {
        this.node = node;
        if (base != null) {
            values.putAll(base.entries());
            PROVENANCE.forEach(values::remove);
        }
        values.putAll(
                node.entries(Stream.concat(PROVENANCE.stream(), keys.stream()).toList()));
    }

    String provenance() {
        String date = get("date").publicText().strip();
        if (!DATE.matcher(date).matches()) {
            throw get("date").error("'date' must be like 2026-10-30, 2026-10 or 2026, not '" + date + "'.");
        }
        return get("source").publicText().strip() + "; " + date;
    }

    YamlNode get(String key) {
        YamlNode value = values.get(key);
        if (value == null) {
            throw node.error("These prices need '" + key + "'.");
        }
        return value;
    }

    Optional<YamlNode> find(String key) {
        return Optional.ofNullable(values.get(key));
    }

    Unit unit(String key) {
        return new Unit(get(key).publicText().strip(), read(get(key), Quantities::unit));
    }

    static BigDecimal price(YamlNode value) {
        return read(value, Quantities::price);
    }

    static BigDecimal size(YamlNode value) {
        return read(value, Quantities::size);
    }

    static BigDecimal positiveSize(YamlNode value) {
        return positive(value, size(value));
    }

    static BigDecimal positiveRate(YamlNode value) {
        return positive(value, read(value, Quantities::rate));
    }

    static BigDecimal positiveCount(YamlNode value) {
        Long count = Longs.tryParse(value.publicText().strip());
        if (count == null) {
            throw value.error("'" + value.publicText() + "' is not a whole number, such as 1000.");
        }
        return positive(value, BigDecimal.valueOf(count));
    }

    private static BigDecimal positive(YamlNode value, BigDecimal number) {
        if (number.signum() <= 0) {
            throw value.error("'" + value.publicText() + "' must be more than zero.");
        }
        return number;
    }

    private static BigDecimal read(YamlNode value, Function<String, BigDecimal> parser) {
        try {
            return parser.apply(value.publicText());
        } catch (IllegalArgumentException e) {
            throw value.error(String.valueOf(e.getMessage()));
        }
    }
}
