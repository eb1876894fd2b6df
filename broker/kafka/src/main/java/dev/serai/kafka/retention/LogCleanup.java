package dev.serai.kafka.retention;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static java.util.Objects.requireNonNull;

import com.google.common.primitives.ImmutableLongArray;
import com.google.protobuf.util.Timestamps;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.retention.ExpiryGuard;
import dev.serai.broker.internal.retention.RetentionPolicy;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.kafka.catalog.KafkaCatalog;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.progress.KafkaPartition;
import dev.serai.kafka.progress.LogTruncations;
import dev.serai.kafka.progress.ProgressTopic;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.PartitionProgress;
import dev.serai.kafka.record.PostedCommand;
import dev.serai.kafka.record.SnapshotEntry;
import dev.serai.kafka.record.SubscriptionEntry;
import dev.serai.kafka.record.TopicEntry;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does what Kafka's retention would, by Pub/Sub's rules: expires old messages, trims what nothing needs, and deletes
 * what is left of deleted resources. Every node has one, and all that it does may be done twice.
 *
 * <p>It trims only what two passes in a row found needless, which leaves time for a seek or a new subscription that was
 * being worked out to be committed. And nothing is old until both this node's clock and Kafka's say so.
 */
public final class LogCleanup {

    private static final Logger LOG = LoggerFactory.getLogger(LogCleanup.class);

    /** What one pass leaves for the next. */
    private static final class Notes {
        final Map<TopicPartition, LogPosition> floors = new HashMap<>();
        final Map<PartitionId, List<Long>> stalled = new HashMap<>();
        final Set<Long> unused = new HashSet<>();
    }

    private final KafkaCluster cluster;
    private final TopologyTopic topology;
    private final ProgressTopic progressTopic;
    private final LogTruncations truncations;
    private final BrokerClock clock;
    private final BooleanSupplier closing;
    private final AbandonedTopics abandonedTopics;
    private final ExpiryGuard guard;
    private final Map<TopicPartition, Long> trimmed = new HashMap<>();
    private Notes last = new Notes();
    private long dueAt;

    /** Once the node is {@code closing}, a failure is not worth a warning. */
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
        abandonedTopics = new AbandonedTopics(cluster, topology);
        ClockReading at = ClockReading.of(clock);
        guard = new ExpiryGuard(at);
        dueAt = at.elapsed() + ExpiryGuard.PASS_INTERVAL_MILLIS;
    }

    /** It blocks. */
    public void runIfDue() {
        ClockReading at = ClockReading.of(clock);
        if (at.elapsed() < dueAt) {
            return;
        }
        guard.watch(at);
        Notes notes = new Notes();
        attempt("Kafka", () -> pass(at, notes));
        last = notes;
        // From its end, so that a slow pass does not shorten the time between two.
        dueAt = clock.elapsedMillis() + ExpiryGuard.PASS_INTERVAL_MILLIS;
    }

    private void pass(ClockReading at, Notes notes) {
        KafkaCatalog catalog = topology.current();
        progressTopic.catchUp();
        progressTopic.deleteObsolete(catalog);
        long agreedWall = guard.allowsExpiry(at.elapsed()) ? Math.min(at.wall(), progressTopic.kafkaMillis()) : 0;
        for (TopicEntry topic : catalog.storedTopics()) {
            attempt(topic.log(), () -> {
                if (isUsed(catalog, topic)) {
                    cleanTopic(catalog, topic, cluster.endPositions(topic), at, agreedWall, notes);
                } else if (notes.unused.add(topic.id()) && last.unused.contains(topic.id())) {
                    cluster.delete(topic.log());
                    KafkaFailures.await(topology.edit(draft -> draft.catalog.forget(topic)));
                }
            });
        }
        attempt("some partitions", () -> trim(notes));
        attempt("unfinished topics", abandonedTopics::remove);
        if (guard.allowsExpiry(at.elapsed())) {
            expireSnapshots(catalog, agreedWall);
        }
    }

    /** A step that fails must not keep the others from their turn. */
    private void attempt(String where, Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            if (!closing.getAsBoolean()) {
                LOG.warn(
                        "The clearing of {} failed, and will be tried again. {}",
                        where,
                        KafkaFailures.of(e).getMessage());
            }
        }
    }

    private static boolean isUsed(KafkaCatalog catalog, TopicEntry topic) {
        return !topic.deleted()
                || catalog.subscriptionsOf(topic).findAny().isPresent()
                || catalog.snapshotsOf(topic).findAny().isPresent();
    }

    private void cleanTopic(
            KafkaCatalog catalog,
            TopicEntry topic,
            List<LogPosition> logEnds,
            ClockReading at,
            long agreedWall,
            Notes notes) {
        List<SubscriptionEntry> subscriptions = catalog.attachedTo(topic).toList();
        boolean repaired = false;
        for (SubscriptionEntry entry : subscriptions) {
            repaired |= truncations.repairIfNeeded(entry, topic, progressTopic.partitions(entry, at), logEnds, at);
        }
        if (repaired) {
            return;
        }
        boolean trusted = guard.allowsExpiry(at.elapsed());
        ImmutableLongArray ends = LogPosition.offsets(logEnds);
        long[] floors = trusted || !RetainedOffsets.keepsAcked(topic, subscriptions)
                ? RetainedOffsets.floors(cluster, topic, subscriptions, ends, agreedWall)
                        .toArray()
                : new long[topic.partitions()];
        for (SubscriptionEntry entry : subscriptions) {
            long[] firstUnacked = IntStream.range(0, topic.partitions())
                    .mapToLong(p -> applyUnownedCommands(entry, p, at, notes))
                    .toArray();
            Arrays.setAll(floors, p -> Math.min(floors[p], firstUnacked[p]));
            if (trusted && IntStream.range(0, firstUnacked.length).anyMatch(p -> firstUnacked[p] < ends.get(p))) {
                entry.expiry(topic)
                        .ifPresent(retention -> expire(
                                entry,
                                cluster.since(topic, retention.expiredUpToMillis(agreedWall), ends),
                                logEnds,
                                retention,
                                at));
            }
        }
        catalog.snapshotsOf(topic)
                .forEach(snapshot -> Arrays.setAll(
                        floors, p -> Math.min(floors[p], firstNeeded(snapshot, topic, p, logEnds.get(p)))));
        IntStream.range(0, floors.length)
                .forEach(
                        p -> notes.floors.put(topic.partition(p), logEnds.get(p).at(floors[p])));
    }

    private long firstNeeded(SnapshotEntry snapshot, TopicEntry topic, int partition, LogPosition end) {
        return PartitionProgress.startingWith(truncations.backlogOf(snapshot, topic, partition, end), end, Totals.ZERO)
                .floor();
    }

    /**
     * Applies the commands that no owner has applied since the last pass, and returns the partition's first unacked
     * offset.
     */
    private long applyUnownedCommands(SubscriptionEntry entry, int partition, ClockReading at, Notes notes) {
        PartitionId id = entry.partitionId(partition);
        progressTopic.deleteSuperseded(id);
        ProgressTopic.View view = progressTopic.view(entry, partition);
        if (view.hasPendingWork()) {
            List<Long> mark = List.of(
                    view.epoch(),
                    PartitionProgress.lastCommandIn(view.progress()),
                    view.commands().isEmpty() ? NONE : view.commands().firstKey());
            notes.stalled.put(id, mark);
            if (mark.equals(last.stalled.get(id))) {
                long epoch = requireNonNull(progressTopic.claim(List.of(id)).get(id));
                KafkaPartition copy = progressTopic.partition(entry, partition, at, true);
                KafkaFailures.await(progressTopic.store(
                        id,
                        epoch,
                        copy.progress(at, copy.wasClean(), copy.storedHints()).encode()));
            }
        }
        return view.settled() ? PartitionProgress.decode(view.progress()).floor() : 0;
    }

    private void expire(
            SubscriptionEntry entry,
            ImmutableLongArray horizons,
            List<LogPosition> ends,
            RetentionPolicy retention,
            ClockReading at) {
        Set<String> otherLiveNodes = progressTopic.otherLiveNodes().keySet();
        long expired = 0;
        for (int p = 0; p < entry.partitions(); p++) {
            String owner = progressTopic.view(entry, p).owner();
            KafkaPartition partition = progressTopic.partition(
                    entry, p, at, !cluster.nodeId.equals(owner) && !otherLiveNodes.contains(owner));
            LogPosition horizon = ends.get(p).at(horizons.get(p));
            PostedCommand command = PostedCommand.expiring(partition.id(), horizon);
            long before = partition.totals().expired();
            partition.apply(command, at.elapsed());
            long gone = partition.totals().expired() - before;
            // Only an owner knows what is in flight now, so it is also told of what this copy has spared.
            if (gone > 0 || partition.backlog().needsAny(0, horizon.offset() - 1)) {
                KafkaFailures.await(progressTopic.post(command));
                expired += gone;
            }
        }
        retention.logExpired(expired);
    }

    private void trim(Notes notes) {
        trimmed.keySet().retainAll(notes.floors.keySet());
        Map<TopicPartition, LogPosition> floors = new HashMap<>();
        notes.floors.forEach((partition, floor) -> {
            long agreed = Math.min(
                    floor.offset(),
                    last.floors.getOrDefault(partition, LogPosition.START).offset());
            if (agreed > trimmed.getOrDefault(partition, 0L)) {
                floors.put(partition, floor.at(agreed));
            }
        });
        cluster.trim(floors)
                .forEach(partition -> trimmed.put(
                        partition, requireNonNull(floors.get(partition)).offset()));
    }

    private void expireSnapshots(KafkaCatalog catalog, long agreedWall) {
        for (SnapshotEntry snapshot : catalog.snapshots.all()) {
            String name = snapshot.settings().getName();
            if (Timestamps.toMillis(snapshot.settings().getExpireTime()) <= agreedWall) {
                LOG.info("The snapshot {} has expired.", name);
                KafkaFailures.await(topology.edit(draft -> {
                    if (snapshot.equals(draft.catalog.snapshots.find(name))) {
                        draft.catalog.removeSnapshot(name);
                    }
                }));
            }
        }
    }
}
