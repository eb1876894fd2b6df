package dev.serai.broker.internal.status;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.admin.Activity;
import dev.serai.broker.internal.delivery.ConsumerSummary;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.time.ClockReading;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a backend knows of one subscription at one moment. {@link StatusCollector} makes the reports from it. */
public interface SubscriptionFacts {

    /**
     * The size and age of a backlog.
     *
     * @param oldestMillis when its oldest message was published; the present time if it is empty
     * @param skipped how many more messages the backend has yet to pass over, because they are not for this
     *     subscription
     */
    record BacklogSize(long messages, long bytes, long oldestMillis, long skipped) {}

    /** The subscription of the dead-letter topic that holds most, its backlog, and how many that topic has. */
    record DeadLetterHolder(String subscription, long backlog, long subscriptionsOfTopic) {}

    Subscription settings();

    ClockReading at();

    /** When an operator paused it; null if it is not paused. */
    @Nullable
    Instant pausedSince();

    List<? extends PartitionFacts> partitions();

    /** One for each process that has had consumers, this one included. */
    List<ConsumerSummary> consumers();

    /** What has happened in this process alone. */
    Activity ownActivity();

    BacklogSize backlog();

    int inFlight();

    /** The sum over all partitions. */
    Totals totals();

    /** How many messages its topic has had since it was created. */
    long published();

    /** How long its oldest message that can expire has left; null if there is none. */
    @Nullable
    Duration untilExpiry();

    /** Null if no subscription of the dead-letter topic holds anything. */
    @Nullable
    DeadLetterHolder deadLetterHolder();

    /** How many messages of its topic wait for their delivery time. */
    default long scheduledMessages() {
        return 0;
    }

    /** When the first of those is due. */
    default @Nullable Instant nextScheduled() {
        return null;
    }

    /** Why its next message cannot be read. */
    default @Nullable String damage() {
        return null;
    }

    /** Why its topic's next scheduled message cannot be read, or null. */
    default @Nullable String scheduleDamage() {
        return null;
    }

    /** What keeps messages on the broker's own disk. */
    default Symptoms.@Nullable DiskUse diskUse() {
        return null;
    }
}
