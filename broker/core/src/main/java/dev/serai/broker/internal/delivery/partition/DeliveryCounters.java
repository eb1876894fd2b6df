package dev.serai.broker.internal.delivery.partition;

import com.google.common.primitives.Longs;
import dev.serai.broker.admin.Activity;
import dev.serai.broker.internal.outage.Outage;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Counts how one subscription's deliveries end. Times are elapsed milliseconds. For one thread. */
public final class DeliveryCounters {

    private static final long[] BOUNDS = Longs.toArray(Activity.LATENCY_BOUNDS_MILLIS);

    /** A consumer that has not probed for this long is taken to have gone. */
    private static final long OUTAGE_MEMORY_MILLIS = 120_000;

    /** The last is for what exceeds every bound. */
    private final long[] acksByLatency = new long[BOUNDS.length + 1];

    private long acked;
    private long nacked;
    private long expiredDeadlines;
    private long ackLatencyMillis;
    private long lastAckMillis;
    private long lastExpiredDeadlineMillis;
    private @Nullable Outage outage;
    private long lastOutageReleaseMillis;

    public long acked() {
        return acked;
    }

    /** It means nothing unless there has been an ack. */
    public long lastAckMillis() {
        return lastAckMillis;
    }

    /** It means nothing unless a deadline has expired. */
    public long lastExpiredDeadlineMillis() {
        return lastExpiredDeadlineMillis;
    }

    /**
     * The outage for which messages are being released, with none processed in between. That is all that shows of a
     * pause in another process.
     */
    public @Nullable Outage outage(long now) {
        return now - lastOutageReleaseMillis < OUTAGE_MEMORY_MILLIS ? outage : null;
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

    void count(Outcome outcome, long startedAtMillis, long now) {
        switch (outcome.kind()) {
            case ACK -> countAck(Math.max(0, now - startedAtMillis), now);
            case NACK, DEAD_LETTER -> {
                nacked++;
                outage = null;
            }
            case RELEASE -> {
                if (outcome.isOutage()) {
                    countOutage(outcome.reason(), now);
                }
            }
            case EXPIRED -> {
                expiredDeadlines++;
                lastExpiredDeadlineMillis = now;
            }
            case DUPLICATE, REMOVED, TAKEN_BACK -> {}
        }
    }

    private void countAck(long latency, long now) {
        int bucket = 0;
        while (bucket < BOUNDS.length && latency > BOUNDS[bucket]) {
            bucket++;
        }
        acksByLatency[bucket]++;
        acked++;
        ackLatencyMillis += latency;
        lastAckMillis = now;
        outage = null;
    }

    private void countOutage(String failure, long now) {
        Outage ongoing = outage(now);
        if (ongoing == null) {
            outage = new Outage(failure, now);
        } else {
            ongoing.probeFailed(failure, now);
        }
        lastOutageReleaseMillis = now;
    }
}
