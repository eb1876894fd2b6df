package dev.serai.routes.kinesis;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ShardReadLimiterTest {

    private final ShardReadLimiter limiter = new ShardReadLimiter(ofSeconds(1));

    @Test
    void staysWithinFiveCallsAndTwoMegabytesASecond() {
        assertThat(limiter.afterReply(100, false)).isEqualTo(ofMillis(200));
        assertThat(limiter.afterReply(100, true)).isEqualTo(ofSeconds(1));
        assertThat(limiter.afterReply(10_000_000, true)).isEqualTo(ofSeconds(5));
    }

    @Test
    void backsOffWhileThrottledAndRecoversAtTheFirstReply() {
        assertThat(limiter.afterThrottling()).isBetween(ofMillis(500), ofMillis(750));
        assertThat(limiter.afterThrottling()).isBetween(ofMillis(1_000), ofMillis(1_500));
        for (int i = 0; i < 100; i++) {
            assertThat(limiter.afterThrottling()).isBetween(ofSeconds(2), ofSeconds(12));
        }
        limiter.afterReply(0, true);
        assertThat(limiter.afterThrottling()).isBetween(ofMillis(500), ofMillis(750));
    }
}
