package dev.serai.kafka;

import com.google.common.primitives.ImmutableLongArray;
import java.util.Arrays;
import java.util.List;

/** What a topic keeps though it is acked. */
final class Retention {

    private Retention() {}

    static boolean keepsAcked(TopicEntry topic, List<SubscriptionEntry> subscriptions) {
        return topic.retentionMillis() > 0
                || subscriptions.stream().anyMatch(entry -> entry.settings().getRetainAckedMessages());
    }

    /** For each partition, the offset from which the topic or one of these subscriptions retains all. It blocks. */
    static ImmutableLongArray floors(
            Cluster cluster,
            TopicEntry topic,
            List<SubscriptionEntry> subscriptions,
            ImmutableLongArray ends,
            long wallMillis) {
        long[] floors = (topic.retentionMillis() > 0
                        ? cluster.since(topic, wallMillis - topic.retentionMillis(), ends)
                        : ends)
                .toArray();
        for (SubscriptionEntry entry : subscriptions) {
            if (entry.settings().getRetainAckedMessages()) {
                ImmutableLongArray since = cluster.since(topic, wallMillis - entry.retentionMillis(), ends);
                Arrays.setAll(
                        floors,
                        p -> Math.min(
                                floors[p],
                                Math.max(since.get(p), entry.firstOffsets().get(p))));
            }
        }
        return ImmutableLongArray.copyOf(floors);
    }
}
