package dev.serai.broker.internal.filter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Mutations;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Also a target of {@code benchmarks/fuzz}. */
public class FilterPropertiesTest {

    private static final List<String> KEYS = List.of("a", "AND", "x-1", "a.b", "é");
    private static final List<String> VALUES = List.of("", "a", "ab", "\"\\", "😀 OR");

    /** A filter's text, and whether it holds for the attributes that it was made for. */
    private record Sample(String text, boolean holds) {}

    private final Random random = new Random(1);

    /** Any text is refused with a reason, or is a filter whose negation passes just what it does not. */
    public static void fuzzerTestOneInput(byte[] input) {
        String text = new String(input, UTF_8);
        Filter filter;
        try {
            filter = Filter.parse(text);
        } catch (BrokerException refusal) {
            assertThat(refusal.code()).isEqualTo(Code.INVALID_ARGUMENT);
            assertThat(refusal.getMessage()).containsAnyOf("at position", "the limit is");
            return;
        }
        if (!text.isEmpty() && text.getBytes(UTF_8).length <= 250) {
            Map<String, String> attributes = Map.of("a", "ab", "b", "");
            assertThat(Filter.parse("NOT (" + text + ")").matches(attributes)).isEqualTo(!filter.matches(attributes));
        }
    }

    @Test
    void aFilterMeansWhatItWasBuiltToMean() {
        int passed = 0;
        for (int i = 0; i < 5_000; i++) {
            Map<String, String> attributes = new HashMap<>();
            KEYS.stream().filter(key -> random.nextInt(4) > 0).forEach(key -> attributes.put(key, any(VALUES)));
            Sample sample = expression(attributes, 2);
            if (sample.text().getBytes(UTF_8).length <= 256) {
                assertThat(Filter.parse(sample.text()).matches(attributes))
                        .as("%s on %s", sample.text(), attributes)
                        .isEqualTo(sample.holds());
                passed += sample.holds() ? 1 : 0;
            }
        }
        assertThat(passed).isBetween(1_000, 4_000);
    }

    @Test
    void aMistypedFilterIsRefusedOrMeansSomething() {
        for (int i = 0; i < 5_000; i++) {
            fuzzerTestOneInput(Mutations.of(expression(Map.of(), 1).text().getBytes(UTF_8), random));
        }
    }

    private Sample expression(Map<String, String> attributes, int depth) {
        boolean conjunction = random.nextBoolean();
        Sample all = term(attributes, depth);
        for (int more = random.nextInt(3); more > 0; more--) {
            Sample next = term(attributes, depth);
            all = conjunction
                    ? new Sample(all.text() + " AND " + next.text(), all.holds() && next.holds())
                    : new Sample(all.text() + "\tOR\n" + next.text(), all.holds() || next.holds());
        }
        return all;
    }

    private Sample term(Map<String, String> attributes, int depth) {
        Sample operand = test(attributes);
        if (depth > 0 && random.nextInt(4) == 0) {
            Sample inner = expression(attributes, depth - 1);
            operand = new Sample("(" + inner.text() + ")", inner.holds());
        }
        return random.nextInt(3) == 0
                ? new Sample(any(List.of("NOT ", "-")) + operand.text(), !operand.holds())
                : operand;
    }

    private Sample test(Map<String, String> attributes) {
        String key = any(KEYS);
        String value = any(VALUES);
        String name = key.matches("[\\w-]+") && random.nextBoolean() ? key : quote(key);
        String actual = attributes.get(key);
        return switch (random.nextInt(4)) {
            case 0 -> new Sample("attributes:" + name, actual != null);
            case 1 -> new Sample("attributes." + name + "=" + quote(value), value.equals(actual));
            case 2 -> new Sample("attributes." + name + " != " + quote(value), !value.equals(actual));
            default ->
                new Sample(
                        "hasPrefix(attributes." + name + ", " + quote(value) + ")",
                        actual != null && actual.startsWith(value));
        };
    }

    private String quote(String text) {
        return text.codePoints().mapToObj(this::spell).collect(Collectors.joining("", "\"", "\""));
    }

    private String spell(int character) {
        if (random.nextInt(4) > 0) {
            return (character == '"' || character == '\\' ? "\\" : "") + Character.toString(character);
        }
        String escape = character > 0x7f ? "\\U%08x" : any(List.of("\\x%02x", "\\%03o", "\\u%04X"));
        return String.format(Locale.ROOT, escape, character);
    }

    private String any(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
