package dev.serai.routes.bridge;

import dev.serai.broker.BrokerException;
import java.time.Duration;

/**
 * Tells a bridge's monitor how many quarantined records and gaps are stored. The monitor adds those that this process
 * stores, so one count is enough, unless other nodes write to the same state.
 */
final class LedgerCounter {

    private static final Duration PERIOD = Duration.ofSeconds(5);

    private final Destination destination;

    LedgerCounter(Destination destination) {
        this.destination = destination;
    }

    /** Counts before it returns, so that a bridge's first status is right. */
    void start(StopSignal stop) {
        if (!count()) {
            destination.newThread("-count", () -> keepCounting(stop)).start();
        }
    }

    private void keepCounting(StopSignal stop) {
        try {
            boolean settled = false;
            while (!settled && stop.pause(PERIOD)) {
                settled = count();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Tells whether the monitor can keep the counts from here on. */
    private boolean count() {
        try {
            destination
                    .monitor()
                    .counted(
                            new Quarantine(destination.broker(), destination.bridge()).size(),
                            new Gaps(destination.broker(), destination.bridge()).size());
            return !destination.state().isShared();
        } catch (BrokerException e) {
            // The bridge meets the same failure, and reports it.
            return false;
        }
    }
}
