package dev.serai.broker.internal.time;

import dev.serai.broker.BrokerClock;
import dev.serai.broker.internal.rules.ServingRules;
import java.time.Duration;

/**
 * Both of a {@link BrokerClock}'s times, read at one moment, in milliseconds. Deadlines in memory are elapsed times.
 * Only a wall time means anything to another process, so deadlines are converted when they are stored.
 */
public record ClockReading(long elapsed, long wall) {

    public static ClockReading of(BrokerClock clock) {
        return new ClockReading(clock.elapsedMillis(), clock.wallMillis());
    }

    /** Converts an elapsed time to a wall time. */
    public long toWall(long elapsedMillis) {
        return elapsedMillis - elapsed + wall;
    }

    /** Converts a wall time to an elapsed time. */
    public long toElapsed(long wallMillis) {
        return wallMillis - wall + elapsed;
    }

    /**
     * When a stored lease ends. The clock that stored it may have been ahead, so no lease gets more than the maximum.
     */
    public long toLeaseDeadline(long wallMillis) {
        return Math.min(toElapsed(wallMillis), elapsed + ServingRules.MAX_ACK_DEADLINE.toMillis());
    }

    /** The time since a wall time; zero if that lies ahead. */
    public Duration since(long wallMillis) {
        return Duration.ofMillis(Math.max(0, wall - wallMillis));
    }
}
