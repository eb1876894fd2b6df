package dev.serai.broker.internal.delivery.state;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static dev.serai.broker.internal.delivery.state.SubscriptionState.NO_KEY;
import static dev.serai.broker.internal.rules.DeliveryPolicy.NO_DELAY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.internal.rules.DeliveryPolicy;
import org.junit.jupiter.api.Test;

class SubscriptionLimitsTest {

    private static final long BACKOFF = 600_000;

    private final SubscriptionState state = new SubscriptionState(
            new Backlog(0, new OffsetSet(), 20_000_000), new DeliveryPolicy(10_000, 0, BACKOFF, BACKOFF));

    @Test
    void readsNoFurtherWhileTooManyKeysAreBusy() {
        Lease first = state.take(state.next(0), 1, 0);
        for (int key = 2; key <= OrderingKeys.MAX_BUSY_KEYS; key++) {
            state.fail(state.take(state.next(0), key, 0), NO_DELAY, 0);
        }
        assertThat(state.next(0)).isEqualTo(NONE);

        state.ack(first);

        assertThat(state.next(0)).isEqualTo(OrderingKeys.MAX_BUSY_KEYS);
    }

    @Test
    void readsNoFurtherWhileTooManyMessagesWaitBehindTheirKeys() {
        Lease first = state.take(state.next(0), 1, 0);
        int waiting = 0;
        for (long offset = state.next(0); offset != NONE; offset = state.next(0)) {
            waiting += state.take(offset, 1, 0) == null ? 1 : 0;
        }
        assertThat(waiting).isEqualTo(OrderingKeys.MAX_WAITING_MESSAGES);

        state.ack(first);

        assertThat(state.next(0)).isEqualTo(1);
    }

    @Test
    void aCrowdedBackoffIsNeverEarlyAndUnderOnePercentLate() {
        int count = 20_000;
        for (int now = 0; now < count; now++) {
            state.fail(state.take(state.next(now), NO_KEY, now), NO_DELAY, now);
        }

        int retried = 0;
        while (retried < count) {
            long now = state.nextRetryMillis();
            Lease lease = state.take(state.next(now), NO_KEY, now);
            if (lease.attempt() == 2) {
                assertThat(now - lease.offset()).isBetween(BACKOFF, BACKOFF + BACKOFF / 100);
                retried++;
            }
        }
    }
}
