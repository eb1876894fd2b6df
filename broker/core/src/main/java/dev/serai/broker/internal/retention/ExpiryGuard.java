package dev.serai.broker.internal.retention;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.serai.broker.internal.time.ClockReading;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds expiry back for an hour after a start, and after a jump of the wall clock. Consumers then get time to catch up,
 * and an operator gets time to set a wrong clock right. For one thread.
 */
public final class ExpiryGuard {

    /** How often a backend looks for messages that have expired. */
    public static final long PASS_INTERVAL_MILLIS = 60_000;

    private static final Logger LOG = LoggerFactory.getLogger(ExpiryGuard.class);
    private static final long GRACE_MILLIS = Duration.ofHours(1).toMillis();
    private static final long SMALLEST_JUMP_MILLIS = 60_000;

    private long wallMinusElapsed;
    private long allowedFromMillis;

    public ExpiryGuard(ClockReading start) {
        wallMinusElapsed = start.wall() - start.elapsed();
        allowedFromMillis = start.elapsed() + GRACE_MILLIS;
    }

    /** Returns by how much the wall clock has jumped since the last call; zero if that was too little to matter. */
    @CanIgnoreReturnValue
    public long watch(ClockReading at) {
        long jump = at.wall() - at.elapsed() - wallMinusElapsed;
        wallMinusElapsed += jump;
        if (Math.abs(jump) <= SMALLEST_JUMP_MILLIS) {
            return 0;
        }
        LOG.warn("The clock jumped by {}. This process will expire no message for an hour.", Duration.ofMillis(jump));
        allowedFromMillis = at.elapsed() + GRACE_MILLIS;
        return jump;
    }

    /** Whether the hour after the start, or after the last jump, is over. */
    public boolean allowsExpiry(long elapsedMillis) {
        return elapsedMillis >= allowedFromMillis;
    }
}
