package dev.serai.broker.internal.rules;

import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.Subscription;

/**
 * The settings of a subscription that decide when a message is delivered.
 *
 * @param maxAttempts the attempt after which a message is dead-lettered; zero for never
 * @param maximumBackoffMillis zero for no retry policy
 */
public record DeliveryPolicy(
        long ackDeadlineMillis, int maxAttempts, long minimumBackoffMillis, long maximumBackoffMillis) {

    /** Stands for the retry delay of a nack that asks for none. */
    public static final long NO_DELAY = -1;

    /** With no retry policy, this many attempts follow each other at once: the fewest that Pub/Sub can be set to. */
    private static final int UNPACED_ATTEMPTS = 5;

    private static final long FIRST_PAUSE_MILLIS = 100;
    private static final long LONGEST_PAUSE_MILLIS = 60_000;

    /** However short the delays that a consumer asks for, a message that keeps failing slows down to this. */
    private static final long PACED_DELAY_MILLIS = 1_000;

    /** Reads the policy of a subscription whose defaults are filled in. */
    public static DeliveryPolicy of(Subscription subscription) {
        return new DeliveryPolicy(
                subscription.getAckDeadlineSeconds() * 1_000L,
                subscription.getDeadLetterPolicy().getMaxDeliveryAttempts(),
                Durations.toMillis(subscription.getRetryPolicy().getMinimumBackoff()),
                Durations.toMillis(subscription.getRetryPolicy().getMaximumBackoff()));
    }

    /** Whether the message is dead-lettered if the attempt with this number, counted from 1, fails. */
    public boolean isLastAttempt(int attempt) {
        return maxAttempts > 0 && attempt >= maxAttempts;
    }

    /** The wait after this many failures with no retry policy, and after this many releases with any. */
    public static long defaultBackoffMillis(int times) {
        return doubled(FIRST_PAUSE_MILLIS, times - UNPACED_ATTEMPTS, LONGEST_PAUSE_MILLIS);
    }

    /** The wait after this many failures. */
    public long backoffMillis(int failures) {
        if (maximumBackoffMillis == 0) {
            return defaultBackoffMillis(failures);
        }
        // Twice zero would never grow.
        return minimumBackoffMillis == 0
                ? doubled(FIRST_PAUSE_MILLIS, failures - 2, maximumBackoffMillis)
                : doubled(minimumBackoffMillis, failures - 1, maximumBackoffMillis);
    }

    /** The wait after this many failures, if the last asked for this retry delay or for {@link #NO_DELAY}. */
    public long waitMillis(int failures, long delayMillis) {
        return delayMillis == NO_DELAY
                ? backoffMillis(failures)
                : Math.max(delayMillis, Math.min(defaultBackoffMillis(failures), PACED_DELAY_MILLIS));
    }

    private static long doubled(long first, int times, long limit) {
        return times < 0 ? 0 : Math.min(limit, first << Math.min(times, 30));
    }
}
