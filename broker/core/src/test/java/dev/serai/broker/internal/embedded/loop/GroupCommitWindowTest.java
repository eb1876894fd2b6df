package dev.serai.broker.internal.embedded.loop;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class GroupCommitWindowTest {

    private static final long MILLI = 1_000_000;

    private final GroupCommitWindow regrouping = new GroupCommitWindow();
    private long now;

    private void arrive(int publishes) {
        for (int i = 0; i < publishes; i++) {
            regrouping.arrived();
        }
    }

    private void write(int publishes, long nanos) {
        for (int i = 0; i < publishes; i++) {
            regrouping.applied();
        }
        now += nanos;
        regrouping.written(now - nanos, now);
    }

    @Test
    void aLonePublisherNeverWaits() {
        arrive(1);
        write(1, 10 * MILLI);

        assertThat(regrouping.waits(now)).isFalse();
    }

    @Test
    void nobodyWaitsOnAFastDisk() {
        arrive(16);
        write(16, MILLI / 10);

        assertThat(regrouping.waits(now)).isFalse();
    }

    @Test
    void waitsForThoseWhoWereAnsweredAndNotForThoseAlreadyQueued() {
        arrive(8);
        write(4, 2 * MILLI);
        arrive(3);
        assertThat(regrouping.waits(now)).isTrue();

        arrive(1);

        assertThat(regrouping.waits(now)).isFalse();
    }

    @Test
    void waitsForHalfTheWriteAndNeverOverFiveMilliseconds() {
        arrive(4);
        write(4, 2 * MILLI);
        assertThat(regrouping.waits(now + MILLI - 1)).isTrue();
        assertThat(regrouping.waits(now + MILLI)).isFalse();

        write(4, 2 * MILLI);
        write(4, 60_000 * MILLI);
        assertThat(regrouping.waits(now + 5 * MILLI - 1)).isTrue();
        assertThat(regrouping.waits(now + 5 * MILLI)).isFalse();
    }

    @Test
    void publishersThatDoNotComeBackAreHardlyEverWaitedFor() {
        int waits = 0;
        for (int round = 0; round < 10_000; round++) {
            arrive(10);
            write(10, 2 * MILLI);
            waits += regrouping.waits(now) ? 1 : 0;
            assertThat(regrouping.waits(now + MILLI)).isFalse();
        }

        assertThat(waits).isBetween(1, 50);
    }
}
