package dev.serai.kafka.retention;

import com.google.common.primitives.ImmutableLongArray;
import com.google.protobuf.util.Timestamps;
import dev.serai.broker.internal.retention.RetentionPolicy;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.kafka.catalog.KafkaCatalog;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.progress.KafkaPartition;
import dev.serai.kafka.progress.ProgressTopic;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.PostedCommand;
import dev.serai.kafka.record.SnapshotEntry;
import dev.serai.kafka.record.SubscriptionEntry;
import dev.serai.kafka.record.TopicEntry;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Expires the messages and snapshots that have outlived their retention. Every call blocks, and takes the wall time on
 * which this node's clock and Kafka's agree.
 */
final class KafkaExpiry {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaExpiry.class);

    private final KafkaCluster cluster;
    private final TopologyTopic topology;
    private final ProgressTopic progressTopic;

    KafkaExpiry(KafkaCluster cluster, TopologyTopic topology, ProgressTopic progressTopic) {
        this.cluster = cluster;
        this.topology = topology;
        this.progressTopic = progressTopic;
    }

    /** Posts a command to each partition of a subscription that has expired messages. */
    void expireMessages(
            SubscriptionEntry entry, TopicEntry topic, List<LogPosition> ends, long agreedWall, ClockReading at) {
        RetentionPolicy retention = entry.expiry(topic).orElse(null);
        if (retention == null) {
            return;
        }
        ImmutableLongArray firstKept =
                cluster.since(topic, retention.expiredUpToMillis(agreedWall), LogPosition.offsets(ends));
        Set<String> otherLiveNodes = progressTopic.otherLiveNodes().keySet();
        long expired = 0;
        for (int p = 0; p < entry.partitions(); p++) {
            String owner = progressTopic.view(entry, p).owner();
            boolean abandoned = !cluster.nodeId().equals(owner) && !otherLiveNodes.contains(owner);
            expired +=
                    expireBelow(ends.get(p).at(firstKept.get(p)), progressTopic.partition(entry, p, at, abandoned), at);
        }
        retention.logExpired(expired);
    }

    void expireSnapshots(KafkaCatalog catalog, long agreedWall) {
        for (SnapshotEntry snapshot : catalog.snapshots()) {
            if (Timestamps.toMillis(snapshot.settings().getExpireTime()) <= agreedWall) {
                LOG.info("The snapshot {} has expired.", snapshot.settings().getName());
                KafkaFailures.await(topology.edit(draft -> draft.deleteSnapshotIfUnchanged(snapshot)));
            }
        }
    }

    /** Tries the command on a copy of the partition before it posts it, and returns how many messages expired there. */
    private long expireBelow(LogPosition firstKept, KafkaPartition copy, ClockReading at) {
        PostedCommand command = PostedCommand.expiring(copy.id(), firstKept);
        long before = copy.totals().expired();
        copy.apply(command, at.elapsed());
        long expired = copy.totals().expired() - before;
        // The copy keeps what it believes to be in flight. Only the owner knows that for sure, so it gets the command
        // then too.
        if (expired > 0 || copy.backlog().needsAny(0, firstKept.offset() - 1)) {
            KafkaFailures.await(progressTopic.post(command));
        }
        return expired;
    }
}
