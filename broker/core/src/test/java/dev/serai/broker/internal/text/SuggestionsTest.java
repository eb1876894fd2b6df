package dev.serai.broker.internal.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SuggestionsTest {

    @ParameterizedTest
    @ValueSource(strings = {"order", "odrers", "ORDERS", "orders-of-the-day"})
    void namesTheNearMatch(String given) {
        assertThat(Suggestions.didYouMean(given, List.of("billing", "orders"))).isEqualTo(" Did you mean 'orders'?");
    }

    @Test
    void namesThreeAtMostAndTheNearestFirst() {
        assertThat(Suggestions.didYouMean("orders", List.of("orders-dead", "borders2", "order", "orders-dead-kept")))
                .isEqualTo(" Did you mean 'order', 'borders2' or 'orders-dead'?");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "xyz", "payments", "orders"})
    void saysNothingWhenNoOtherNameIsNear(String given) {
        assertThat(Suggestions.didYouMean(given, List.of("abc", "orders"))).isEmpty();
    }
}
