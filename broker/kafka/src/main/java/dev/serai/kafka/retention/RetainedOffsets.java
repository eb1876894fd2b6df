package dev.serai.kafka.retention;

import com.google.common.primitives.ImmutableLongArray;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.record.SubscriptionEntry;
import dev.serai.kafka.record.TopicEntry;
import java.util.Arrays;
import java.util.List;

/** Works out which offsets a topic keeps although they are acked. */
public final class RetainedOffsets {

    private RetainedOffsets() {}

    static boolean keepsAcked(TopicEntry topic, List<SubscriptionEntry> subscriptions) {
        return topic.retentionMillis() > 0
                || subscriptions.stream().anyMatch(entry -> entry.settings().getRetainAckedMessages());
    }

    /** For each partition, the offset from which the topic or one of these subscriptions retains all. It blocks. */
    public static ImmutableLongArray floors(
            KafkaCluster cluster,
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
                ImmutableLongArray since =
                        cluster.since(topic, wallMillis - entry.retention(topic).ownMillis(), ends);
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
