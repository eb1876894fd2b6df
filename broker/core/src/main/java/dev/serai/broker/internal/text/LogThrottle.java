package dev.serai.broker.internal.text;

import java.time.Duration;

/** Keeps a warning that could come with every message to one line in an interval. */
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
