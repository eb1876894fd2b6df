package dev.serai.kafka.retention;

import com.google.common.collect.Lists;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.retention.ExpiryGuard;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.kafka.catalog.KafkaCatalog;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.progress.LogTruncations;
import dev.serai.kafka.progress.ProgressTopic;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.PartitionProgress;
import dev.serai.kafka.record.SnapshotEntry;
import dev.serai.kafka.record.SubscriptionEntry;
import dev.serai.kafka.record.TopicEntry;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;

/**
 * Runs the passes that take the place of Kafka's own retention. A pass expires old messages and snapshots, trims from
 * the logs what nothing needs, and removes what is left of deleted resources. Every node runs passes, so each step is
 * safe to do twice.
 */
public final class LogCleanup {
    private final Logger log = SummarizingLogger.of(LogCleanup.class);

    /** One at a time, their removal would not keep up with clients that create and delete topics side by side. */
    private static final int TOPICS_PER_REMOVAL = 25;

    private final KafkaCluster cluster;
    private final TopologyTopic topology;
    private final ProgressTopic progressTopic;
    private final LogTruncations truncations;
    private final BrokerClock clock;
    private final BooleanSupplier closing;
    private final ExpiryGuard guard;
    private final KafkaExpiry expiry;
    private final StalledPartitions stalledPartitions;
    private final LogTrimmer trimmer;
    private final AbandonedTopics abandonedTopics;

    /** The deleted topics that nothing uses, by id. Each is removed when a second pass finds it so. */
    private final TwoPassMap<Long, TopicEntry> unusedTopics = new TwoPassMap<>();

    private long dueAt;

    /** Once {@code closing} says that the node is closing, failures are no longer logged. */
    public LogCleanup(
            KafkaCluster cluster,
            TopologyTopic topology,
            ProgressTopic progressTopic,
            LogTruncations truncations,
            BrokerClock clock,
            BooleanSupplier closing) {
        this.cluster = cluster;
        this.topology = topology;
        this.progressTopic = progressTopic;
        this.truncations = truncations;
        this.clock = clock;
        this.closing = closing;
        expiry = new KafkaExpiry(cluster, topology, progressTopic);
        stalledPartitions = new StalledPartitions(progressTopic);
        trimmer = new LogTrimmer(cluster);
        abandonedTopics = new AbandonedTopics(cluster, topology);
        ClockReading at = ClockReading.of(clock);
        guard = new ExpiryGuard(at);
        dueAt = at.elapsed() + ExpiryGuard.PASS_INTERVAL_MILLIS;
    }

    /** Runs a pass if it is time for one. It blocks. */
    public void runIfDue() {
        ClockReading at = ClockReading.of(clock);
        if (at.elapsed() < dueAt) {
            return;
        }
        guard.watch(at);
        attempt("Kafka", () -> pass(at));
        unusedTopics.endPass();
        stalledPartitions.endPass();
        trimmer.endPass();
        // The interval counts from the end of the pass, so that a slow pass does not shorten it.
        dueAt = clock.elapsedMillis() + ExpiryGuard.PASS_INTERVAL_MILLIS;
    }

    private void pass(ClockReading at) {
        KafkaCatalog catalog = topology.current();
        progressTopic.catchUp();
        progressTopic.deleteObsolete(catalog);
        boolean mayExpire = guard.allowsExpiry(at.elapsed());
        // Nothing is old until both this node's clock and Kafka's say so.
        long agreedWall = mayExpire ? Math.min(at.wall(), progressTopic.kafkaMillis()) : 0;
        List<TopicEntry> toRemove = new ArrayList<>();
        for (TopicEntry topic : catalog.storedTopics()) {
            if (catalog.isUsed(topic)) {
                attempt(topic.log(), () -> cleanTopic(catalog, topic, at, agreedWall));
            } else if (unusedTopics.put(topic.id(), topic) != null) {
                toRemove.add(topic);
            }
        }
        // This comes first, since Kafka goes on listing the topics that are removed next for a moment.
        attempt("unfinished topics", abandonedTopics::remove);
        Lists.partition(toRemove, TOPICS_PER_REMOVAL)
                .forEach(topics -> attempt("deleted topics", () -> remove(topics)));
        attempt("some partitions", trimmer::trim);

        if (mayExpire) {
            expiry.expireSnapshots(catalog, agreedWall);
        }
    }

    private void remove(List<TopicEntry> topics) {
        cluster.delete(topics.stream().map(TopicEntry::log).toList());
        KafkaFailures.await(topology.edit(draft -> topics.forEach(draft::forget)));
    }

    /** Expires the old messages of a topic's subscriptions, and tells the trimmer what is still needed. */
    private void cleanTopic(KafkaCatalog catalog, TopicEntry topic, ClockReading at, long agreedWall) {
        List<LogPosition> ends = cluster.endPositions(topic);
        List<SubscriptionEntry> subscriptions = catalog.attachedTo(topic).toList();
        boolean repaired = false;
        for (SubscriptionEntry entry : subscriptions) {
            repaired |= truncations.repairIfNeeded(entry, topic, progressTopic.partitions(entry, at), ends, at);
        }
        if (repaired) {
            // This pass's catalog lacks the repair, so the topic waits for the next pass.
            return;
        }
        boolean mayExpire = guard.allowsExpiry(at.elapsed());
        long[] firstNeeded = mayExpire || !RetainedOffsets.keepsAcked(topic, subscriptions)
                ? RetainedOffsets.floors(cluster, topic, subscriptions, LogPosition.offsets(ends), agreedWall)
                        .toArray()
                : new long[topic.partitions()];
        for (SubscriptionEntry entry : subscriptions) {
            boolean hasBacklog = false;
            for (int p = 0; p < firstNeeded.length; p++) {
                long firstUnacked = stalledPartitions.catchUp(entry, p, at);
                firstNeeded[p] = Math.min(firstNeeded[p], firstUnacked);
                hasBacklog |= firstUnacked < ends.get(p).offset();
            }
            if (mayExpire && hasBacklog) {
                expiry.expireMessages(entry, topic, ends, agreedWall, at);
            }
        }
        for (SnapshotEntry snapshot : catalog.snapshotsOf(topic).toList()) {
            Arrays.setAll(firstNeeded, p -> Math.min(firstNeeded[p], firstOffsetOf(snapshot, topic, p, ends.get(p))));
        }
        for (int p = 0; p < firstNeeded.length; p++) {
            trimmer.setFirstNeeded(topic.partition(p), ends.get(p).at(firstNeeded[p]));
        }
    }

    private long firstOffsetOf(SnapshotEntry snapshot, TopicEntry topic, int partition, LogPosition end) {
        Backlog backlog = truncations.backlogOf(snapshot, topic, partition, end);
        return PartitionProgress.startingWith(backlog, end, Totals.ZERO).floor();
    }

    /** Logs the failure of a step, so that the other steps still run. */
    private void attempt(String where, Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            if (!closing.getAsBoolean()) {
                log.warn(
                        "The clearing of {} failed, and will be tried again. {}",
                        where,
                        KafkaFailures.of(e).getMessage());
            }
        }
    }
}
