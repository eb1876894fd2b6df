package dev.serai.routes.kinesis;

import com.google.common.collect.Comparators;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Keeps one shard's reads within AWS's limits: five calls and 2 MB a second. */
final class ShardReadLimiter {

    static final Duration MIN_WAIT = Duration.ofMillis(200);

    private static final long BYTES_PER_MILLI = 2_000;
    private static final long FIRST_BACKOFF_MILLIS = 500;
    private static final long MAX_BACKOFF_MILLIS = 8_000;

    private final Duration pollInterval;
    private long backoffMillis = FIRST_BACKOFF_MILLIS;

    ShardReadLimiter(Duration pollInterval) {
        this.pollInterval = pollInterval;
    }

    /** The wait after a reply. A reader that has caught up leaves the spare calls to the stream's other readers. */
    Duration afterReply(long bytes, boolean caughtUp) {
        backoffMillis = FIRST_BACKOFF_MILLIS;
        return Comparators.max(caughtUp ? pollInterval : MIN_WAIT, Duration.ofMillis(bytes / BYTES_PER_MILLI));
    }

    /** The wait after a throttled call, with jitter so that readers which collided do not collide again. */
    Duration afterThrottling() {
        long wait = backoffMillis + ThreadLocalRandom.current().nextLong(backoffMillis / 2);
        backoffMillis = Math.min(2 * backoffMillis, MAX_BACKOFF_MILLIS);
        return Duration.ofMillis(wait);
    }
}
