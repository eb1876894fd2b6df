package dev.serai.server.push;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class PushWindowTest {

    private final PushWindow window = new PushWindow();

    @Test
    void thePauseDoublesUpToAMinuteUntilASuccess() {
        assertThat(LongStream.generate(window::failed).limit(12))
                .startsWith(100L, 200L, 400L)
                .endsWith(51_200L, 60_000L, 60_000L);
        assertThat(window.size()).isEqualTo(1);
        window.succeeded(1);
        assertThat(window.failed()).isEqualTo(100);
    }

    @Test
    void theWindowGrowsOnlyWhileItIsUsedAndOnlySoFar() {
        for (int i = 0; i < 1_000; i++) {
            window.succeeded(1);
        }
        assertThat(window.size()).isEqualTo(4);
        for (int i = 0; i < 1_000; i++) {
            window.succeeded(window.size());
        }
        assertThat(window.size()).isEqualTo(256);
    }
}
