package dev.serai.server.api;

import dev.serai.broker.BrokerClock;
import java.time.Duration;

/** Tells when a transfer has gone too long without progress. One thread at a time may change it, and any may read it. */
public final class StallTimer {

    /** Less than this is not progress, or a byte now and then would hold a large part of the memory for ever. */
    private static final int MIN_PROGRESS_BYTES = 256 << 10;

    private static final long STOPPED = Long.MAX_VALUE;

    private final BrokerClock clock;
    private volatile long dueMillis = STOPPED;
    private long limitMillis;
    private long movedBytes;

    /** It is stopped at first. */
    public StallTimer(BrokerClock clock) {
        this.clock = clock;
    }

    /** Makes it due after this long without progress. */
    public void restart(Duration limit) {
        limitMillis = limit.toMillis();
        restart();
    }

    /** Like {@link #restart(Duration)}, but leaves a running timer as it is. */
    public void startIfStopped(Duration limit) {
        if (dueMillis == STOPPED) {
            restart(limit);
        }
    }

    /** Counts bytes of the transfer. Enough of them start the time again. */
    public void moved(int bytes) {
        movedBytes += bytes;
        if (movedBytes >= MIN_PROGRESS_BYTES && dueMillis != STOPPED) {
            restart();
        }
    }

    public void stop() {
        dueMillis = STOPPED;
    }

    public boolean isDue(long nowMillis) {
        return nowMillis >= dueMillis;
    }

    /** How long it is until the timer is due. If it is stopped, that is far in the future. */
    public long millisLeft(long nowMillis) {
        return dueMillis - nowMillis;
    }

    private void restart() {
        movedBytes = 0;
        dueMillis = clock.elapsedMillis() + limitMillis;
    }
}
