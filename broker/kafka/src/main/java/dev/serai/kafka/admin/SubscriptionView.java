package dev.serai.kafka.admin;

import dev.serai.broker.admin.Activity;
import dev.serai.broker.internal.delivery.ConsumerSummary;
import dev.serai.broker.internal.delivery.partition.OutstandingMessage;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.kafka.progress.KafkaPartition;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.SubscriptionEntry;
import dev.serai.kafka.record.TopicEntry;
import java.util.List;
import java.util.Set;

/**
 * One subscription across the cluster at one moment, as copies that any one thread may read.
 *
 * @param partitions each with its waiting commands applied, and extended to the end of its log
 * @param withLiveOwner the numbers of those whose owner is alive and at work
 * @param consumers one for each live node that has had any
 * @param activity this node's own
 */
record SubscriptionView(
        SubscriptionEntry entry,
        TopicEntry topic,
        List<KafkaPartition> partitions,
        Set<Integer> withLiveOwner,
        List<ConsumerSummary> consumers,
        Activity activity,
        ClockReading at) {

    boolean isInFlight(KafkaPartition partition, long offset) {
        OutstandingMessage message = partition.leases().outstandingAt(offset);
        return message != null && isInFlight(partition, message);
    }

    int inFlight() {
        return (int) partitions.stream()
                .flatMap(partition ->
                        partition.leases().outstanding().stream().filter(message -> isInFlight(partition, message)))
                .count();
    }

    List<LogPosition> ends() {
        return partitions.stream().map(KafkaPartition::end).toList();
    }

    /** The latest publish time that has outlived the retention. */
    long expiredUpToMillis() {
        return entry.expiry(topic)
                .map(retention -> retention.expiredUpToMillis(at.wall()))
                .orElse(Long.MIN_VALUE);
    }

    /** What a dead node had in its own process is in flight no longer. */
    private boolean isInFlight(KafkaPartition partition, OutstandingMessage message) {
        return message.isClientLease()
                ? message.deadlineMillis() > at.elapsed()
                : withLiveOwner.contains(partition.number());
    }
}
