package dev.serai.broker.internal.outage;

import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.time.ClockReading;

/**
 * One outage of something that work depends on, and when to try again. Each try is a <i>probe</i>. Times are elapsed
 * milliseconds. It is not thread-safe.
 */
public final class Outage {

    private static final long FIRST_WAIT_MILLIS = 100;

    /** Work starts again at most this long after the outage has ended. */
    private static final long LONGEST_WAIT_MILLIS = 10_000;

    /** A probe that hangs delays the next one by this long. */
    private static final long PROBE_TIMEOUT_MILLIS = 60_000;

    private final long sinceMillis;
    private String failure;
    private long waitMillis = FIRST_WAIT_MILLIS;
    private long nextProbeMillis;

    /** Begins with this failure. */
    public Outage(String failure, long now) {
        this.failure = DeadLetterRules.errorText(failure);
        sinceMillis = now;
        nextProbeMillis = now + waitMillis;
    }

    public long sinceMillis() {
        return sinceMillis;
    }

    /** The latest failure, with secrets masked. */
    public String failure() {
        return failure;
    }

    public OutageReport report(ClockReading at) {
        return new OutageReport(at.toWall(sinceMillis), failure);
    }

    public long nextProbeMillis() {
        return nextProbeMillis;
    }

    public void probeStarted(long now) {
        nextProbeMillis = now + PROBE_TIMEOUT_MILLIS;
    }

    /** The probe found that the outage goes on. */
    public void probeFailed(String latestFailure, long now) {
        failure = DeadLetterRules.errorText(latestFailure);
        waitMillis = Math.min(2 * waitMillis, LONGEST_WAIT_MILLIS);
        nextProbeMillis = now + waitMillis;
    }

    /** The probe ended with no result. */
    public void probeAbandoned(long now) {
        nextProbeMillis = now + waitMillis;
    }
}
