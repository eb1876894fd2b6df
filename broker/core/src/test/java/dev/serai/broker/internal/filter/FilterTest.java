package dev.serai.broker.internal.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FilterTest {

    private static final Map<String, String> ATTRIBUTES = Map.of(
            "zone", "eu",
            "ce-type", "order",
            "k8s.io/app", "web",
            "café", "😀",
            "empty", "",
            "quote", "a\"b\\c\n",
            "AND", "1");

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            attributes:zone                                                   | true
            attributes : zone                                                 | true
            attributes:Zone                                                   | false
            attributes:AND AND attributes:zone                                | true
            NOT attributes:zone                                               | false
            NOT(attributes:debug)                                             | true
            -attributes:debug                                                 | true
            -(attributes:zone OR attributes:debug)                            | false
            attributes.zone="eu"                                              | true
            attributes.zone = "EU"                                            | false
            attributes.ce-type != "ping"                                      | true
            attributes.zone != "eu"                                           | false
            attributes.missing != "x"                                         | true
            attributes.empty = ""                                             | true
            attributes.missing = ""                                           | false
            attributes."k8s.io/app" = "web"                                   | true
            attributes:"caf\\u00E9"                                           | true
            attributes."caf\\xe9" = "\\U0001F600"                             | true
            attributes."caf\\351" = "\\uD83D\\uDE00"                          | true
            attributes.quote = "a\\"b\\\\c\\n"                                | true
            hasPrefix(attributes.ce-type, "ord")                              | true
            hasPrefix( attributes.ce-type , "rd" )                            | false
            hasPrefix(attributes.missing, "")                                 | false
            NOT attributes:zone OR attributes:empty                           | true
            NOT attributes:debug AND attributes:debug                         | false
            attributes:a OR attributes:b OR NOT hasPrefix(attributes.c, "x")  | true
            attributes:zone AND attributes:empty AND attributes:a             | false
            attributes:zone AND (attributes.b = "1" OR attributes.zone = "eu") | true
            """)
    void evaluates(String filter, boolean expected) {
        assertThat(Filter.parse(filter).matches(ATTRIBUTES)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            attributes:a AND attributes:b OR attributes:c | 31 | need parentheses
            attributes:a OR attributes:b AND attributes:c | 30 | need parentheses
            attributes:a and attributes:b                 | 14 | in capitals
            attributes:a attributes:b                     | 14 | AND or OR
            "eu" = attributes.zone                        | 1  | attributes.KEY
            attributes.src = attributes.dst               | 18 | double quotes
            attributes.size = 5                           | 19 | double quotes
            attributes.zone = 'eu'                        | 19 | double quotes
            attributes.size > "5"                         | 17 | = or !=
            hasSuffix(attributes.f, ".csv")               | 1  | hasPrefix
            NOT NOT attributes:a                          | 5  | expected attributes
            NOTattributes:a                               | 1  | expected attributes
            - attributes:a                                | 2  | expected attributes
            attributes. zone = "eu"                       | 12 | expected a key
            attributes.a.b = "c"                          | 13 | a key with a dot
            (attributes:a                                 | 14 | closing parenthesis
            attributes:a)                                 | 13 | the end of the filter
            attributes.a = "b                             | 16 | never closed
            attributes.a = "b\\                           | 16 | never closed
            attributes."😀" = "\\q"                        | 19 | not an escape
            attributes.a = "\\u+123"                      | 17 | not an escape
            attributes.a = "\\UFFFFFFFF"                  | 17 | not an escape
            `  `                                          | 3  | expected attributes
            """)
    void refusesWithThePosition(String filter, int position, String fix) {
        assertThatThrownBy(() -> Filter.parse(filter))
                .isInstanceOfSatisfying(
                        BrokerException.class, e -> assertThat(e.code()).isEqualTo(Code.INVALID_ARGUMENT))
                .hasMessageContaining("position " + position + ":")
                .hasMessageContaining(fix);
    }

    @Test
    void onlyTheEmptyFilterPassesEverything() {
        assertThat(Filter.parse("").passesEverything()).isTrue();
        assertThat(Filter.parse("").matches(Map.of())).isTrue();
        assertThat(Filter.parse("NOT attributes:a").passesEverything()).isFalse();
    }

    @Test
    void limitCountsBytesNotCharacters() {
        String value = "é".repeat(119) + "x";
        assertThat(Filter.parse("attributes.a = \"" + value + "\"").matches(Map.of("a", value)))
                .isTrue();
        assertThatThrownBy(() -> Filter.parse("attributes.a = \"" + value + "x\""))
                .hasMessageContaining("257 bytes");
    }

    @Test
    void anyTruncatedOrMistypedFilterParsesOrIsRefusedWithAPosition() {
        String valid = "NOT (attributes.a != \"\\u00e9\\101\" OR -attributes:\"b\") AND hasPrefix(attributes.c, \"d\")";
        Random random = new Random(1);
        for (int i = 0; i < 5_000; i++) {
            StringBuilder text = new StringBuilder(valid.substring(0, 1 + random.nextInt(valid.length())));
            text.setCharAt(random.nextInt(text.length()), valid.charAt(random.nextInt(valid.length())));
            try {
                Filter.parse(text.toString());
            } catch (BrokerException e) {
                assertThat(e).hasMessageContaining("at position");
            }
        }
    }
}
