package dev.serai.kafka.publish;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LingerPolicyTest {

    private static final int BATCH_BYTES = 10_000;

    private final LingerPolicy flood = new LingerPolicy(BATCH_BYTES, 0);

    @Test
    void aCallerWhoAwaitsEachAnswerNeverWaitsForOthers() {
        for (int call = 0; call < 3; call++) {
            assertThat(flood.join(5 * BATCH_BYTES, call)).isFalse();
            flood.answered(5 * BATCH_BYTES);
        }
    }

    @Test
    void itBeginsBehindAWholeBatchAndEndsALingerAfterTheLast() {
        assertThat(flood.join(BATCH_BYTES - 1, 0)).isFalse();
        assertThat(flood.join(1, 0)).isFalse();
        assertThat(flood.join(1, 0)).isTrue();
        flood.answered(BATCH_BYTES + 1);

        assertThat(flood.join(1, LingerPolicy.LINGER.toNanos() - 1)).isTrue();
        assertThat(flood.join(1, LingerPolicy.LINGER.toNanos())).isFalse();
    }
}
