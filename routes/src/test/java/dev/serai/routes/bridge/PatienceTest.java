package dev.serai.routes.bridge;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.ManualClock;
import java.time.Duration;
import java.time.Instant;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;

class PatienceTest {

    private static final int NEVER = -1;

    private final ManualClock clock = new ManualClock(Instant.EPOCH);
    private final Monitor monitor = new Monitor("test", "scripted", clock);
    private final Patience patience = new Patience(monitor, clock);

    @Test
    void itEndsWithTheFirstFailureAfterThirtySeconds() {
        assertThat(secondsUntilExhausted(second -> failIf(second % 20 == 0))).isEqualTo(40);
    }

    @Test
    void aLeaderThatStillPublishesHasFiveMinutes() {
        assertThat(secondsUntilExhausted(second -> {
                    failIf(true);
                    monitor.sent(1, 0);
                }))
                .isEqualTo(300);
    }

    @Test
    void aSlowAttemptIsNotCutShort() {
        assertThat(secondsUntilExhausted(second -> failIf(second == 0))).isEqualTo(NEVER);
    }

    @Test
    void shortOutagesDoNotAddUp() {
        assertThat(secondsUntilExhausted(second -> {
                    monitor.connected();
                    failIf(second % 25 > 0);
                }))
                .isEqualTo(NEVER);
    }

    private void failIf(boolean fails) {
        if (fails) {
            monitor.down("It is away.");
        }
    }

    private int secondsUntilExhausted(IntConsumer eachSecond) {
        for (int second = 0; second < 1_000; second++) {
            eachSecond.accept(second);
            if (patience.isExhausted()) {
                return second;
            }
            clock.advance(Duration.ofSeconds(1));
        }
        return NEVER;
    }
}
