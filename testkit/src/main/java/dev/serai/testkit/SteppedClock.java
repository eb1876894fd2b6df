package dev.serai.testkit;

import dev.serai.broker.BrokerClock;
import dev.serai.broker.ManualClock;
import java.time.Duration;
import java.time.Instant;

/**
 * A manual clock that knows when its broker sleeps, and until when. That lets a test jump from one timer of the broker
 * to the next.
 */
final class SteppedClock implements BrokerClock {

    private static final long AWAKE = Long.MIN_VALUE;

    private final ManualClock time = new ManualClock(Instant.parse("2030-01-01T00:00:00Z"));
    private long asleepUntil = AWAKE;

    @Override
    public long wallMillis() {
        return time.wallMillis();
    }

    @Override
    public long elapsedMillis() {
        return time.elapsedMillis();
    }

    @Override
    public void parkUntil(long elapsedMillis) {
        setAsleepUntil(elapsedMillis);
        time.parkUntil(elapsedMillis);
        setAsleepUntil(AWAKE);
    }

    /** Waits until the broker has done all that is due, and returns when it has more to do. */
    synchronized long awaitSleep() throws InterruptedException {
        while (asleepUntil <= time.elapsedMillis()) {
            wait();
        }
        return asleepUntil;
    }

    void advanceTo(long elapsedMillis) {
        time.advance(Duration.ofMillis(elapsedMillis - time.elapsedMillis()));
    }

    /**
     * It uses a monitor, because a lock that parks the thread could use up the permit that is meant to wake the broker.
     */
    private synchronized void setAsleepUntil(long elapsedMillis) {
        asleepUntil = elapsedMillis;
        notifyAll();
    }
}
