package dev.serai.broker.internal.text;

import java.time.Duration;

/**
 * Allows one line in an interval, for a line that states a condition or carries its own total. It is cheap enough to
 * ask for every message. For failures, which differ and must be counted, use a {@code SummarizingLogger}.
 */
public final class LogThrottle {

    private final long intervalMillis;
    private long quietUntil = Long.MIN_VALUE;

    public LogThrottle(Duration interval) {
        intervalMillis = interval.toMillis();
    }

    /** Whether the line may be logged at this elapsed time. If so, the next interval begins. */
    public boolean allows(long now) {
        if (now < quietUntil) {
            return false;
        }
        quietUntil = now + intervalMillis;
        return true;
    }
}
