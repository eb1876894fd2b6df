package dev.serai.broker.admin;

import com.google.pubsub.v1.Topic;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A broker at one moment. Each list is in name order.
 *
 * @param disk null if the broker has no disk of its own
 */
public record Overview(
        BrokerHealth health,
        @Nullable Disk disk,
        List<TopicReport> topics,
        List<SubscriptionReport> subscriptions,
        List<BridgeReport> bridges) {

    /**
     * The broker's disk.
     *
     * @param usedBytes the size of the store's files
     * @param freeBytes the free space of their file system
     */
    public record Disk(long usedBytes, long freeBytes) {}

    /** A topic's settings and figures. */
    public record TopicReport(Topic settings, TopicStatus status) {}
}
