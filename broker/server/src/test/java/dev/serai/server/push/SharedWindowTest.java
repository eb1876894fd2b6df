package dev.serai.server.push;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.internal.memory.MemoryBudget;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SharedWindowTest {

    /** For eight requests. */
    private final SharedWindow window = new SharedWindow(new MemoryBudget(1 << 20));

    @Test
    void aLaterSubscriptionStartsWithOneRequestAndGetsItsHalfAsTheFirstOnesEnd() {
        IntStream.range(0, window.room("first")).forEach(n -> window.opened("first"));
        assertThat(window.room("first")).isZero();
        assertThat(window.room("later")).isOne();

        window.opened("later");
        assertThat(window.room("later")).isZero();

        IntStream.range(0, 4).forEach(n -> window.closed("first"));
        assertThat(window.room("first")).isZero();
        assertThat(window.room("later")).isEqualTo(3);
    }
}
