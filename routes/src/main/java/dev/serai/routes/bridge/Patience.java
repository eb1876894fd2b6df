package dev.serai.routes.bridge;

import dev.serai.broker.BrokerClock;
import dev.serai.routes.bridge.BridgeStatus.State;
import java.time.Duration;

/** Tells when a leader has failed for so long that another node should try. It is asked every second of one term. */
final class Patience {

    private static final Duration WHILE_STALLED = Duration.ofSeconds(30);

    /** Part of the source still works, and a change of leader interrupts that part. */
    private static final Duration WHILE_PUBLISHING = Duration.ofMinutes(5);

    private final Monitor monitor;
    private final BrokerClock clock;

    private long failures;
    private long published;
    private boolean failing;
    private long failingSince;
    private long lastPublished;

    Patience(Monitor monitor, BrokerClock clock) {
        this.monitor = monitor;
        this.clock = clock;
        this.failures = monitor.failures();
    }

    /** Only a new failure exhausts it, so an attempt that is merely slow is never cut short. */
    boolean isExhausted() {
        long now = clock.elapsedMillis();
        long failuresBefore = failures;
        failures = monitor.failures();
        BridgeStatus status = monitor.status();
        if (!failing || status.published() > published) {
            published = status.published();
            lastPublished = now;
        }
        if (status.state() != State.DOWN) {
            failing = false;
            return false;
        }
        if (failures == failuresBefore) {
            return false;
        }
        if (!failing) {
            failing = true;
            failingSince = now;
        }
        return now - lastPublished >= WHILE_STALLED.toMillis() || now - failingSince >= WHILE_PUBLISHING.toMillis();
    }
}
