package dev.serai.broker.internal.delivery;

import com.google.common.primitives.Longs;
import dev.serai.broker.admin.Activity;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** For backends: counts how one subscription's deliveries end. Times are elapsed milliseconds. For one thread. */
public final class DeliveryCounters {

    private static final long[] BOUNDS = Longs.toArray(Activity.LATENCY_BOUNDS_MILLIS);

    /** The last is for what exceeds every bound. */
    private final long[] acksByLatency = new long[BOUNDS.length + 1];

    private long acked;
    private long nacked;
    private long expiredDeadlines;
    private long ackLatencyMillis;
    private long lastAckAt;
    private long lastExpiryAt;

    /** Starts at zero. */
    public DeliveryCounters() {}

    /** A delivery that started at one time was acked at another. */
    public void acked(long startedAt, long now) {
        long latency = Math.max(0, now - startedAt);
        int bucket = 0;
        while (bucket < BOUNDS.length && latency > BOUNDS[bucket]) {
            bucket++;
        }
        acksByLatency[bucket]++;
        acked++;
        ackLatencyMillis += latency;
        lastAckAt = now;
    }

    /** A consumer reported a failure. */
    public void nacked() {
        nacked++;
    }

    /** A lease ran out. */
    public void expired(long now) {
        expiredDeadlines++;
        lastExpiryAt = now;
    }

    /** Null if there has been none. */
    public @Nullable Duration sinceLastAck(long now) {
        return acked == 0 ? null : Duration.ofMillis(now - lastAckAt);
    }

    /** Null if there has been none. */
    public @Nullable Duration sinceLastExpiredDeadline(long now) {
        return expiredDeadlines == 0 ? null : Duration.ofMillis(now - lastExpiryAt);
    }

    /** The counts so far. */
    public Activity activity() {
        long[] within = Arrays.copyOf(acksByLatency, BOUNDS.length);
        for (int i = 1; i < within.length; i++) {
            within[i] += within[i - 1];
        }
        return new Activity(
                acked,
                nacked,
                expiredDeadlines,
                ackLatencyMillis,
                Arrays.stream(within).boxed().toList());
    }
}
