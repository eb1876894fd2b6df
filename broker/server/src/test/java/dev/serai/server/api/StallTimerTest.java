package dev.serai.server.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.ManualClock;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StallTimerTest {

    @ParameterizedTest
    @CsvSource({"1, true", "8000, true", "10000, false"})
    void aSlowTransferIsNotCutButAFewBytesNowAndThenAre(int bytesPerSecond, boolean cut) {
        ManualClock clock = new ManualClock(Instant.EPOCH);
        StallTimer timer = new StallTimer(clock);
        timer.restart(ServerTimeouts.DEFAULT.stall());

        while (clock.elapsedMillis() < 1_000_000 && !timer.isDue(clock.elapsedMillis())) {
            timer.moved(bytesPerSecond);
            clock.advance(Duration.ofSeconds(1));
        }

        assertThat(clock.elapsedMillis()).isEqualTo(cut ? 30_000 : 1_000_000);
    }
}
