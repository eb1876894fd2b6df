package dev.serai.kafka.progress;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.primitives.ImmutableLongArray;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.fetch.LogReaders;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.PartitionProgress;
import dev.serai.kafka.record.SnapshotEntry;
import dev.serai.kafka.record.SubscriptionEntry;
import dev.serai.kafka.record.TopicEntry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out when Kafka has lost the end of a partition's log, and takes subscriptions back to what is left. Otherwise
 * they would count the next messages, which get the lost offsets, as acked. Like a seek, a repair starts a new
 * generation, so that no lease, ack id or command from before can touch those messages. Every call blocks.
 */
public final class LogTruncations {

    private static final Logger LOG = LoggerFactory.getLogger(LogTruncations.class);

    /** One validation of a position. Its result stays true until the leader's epoch changes. */
    private record Check(TopicPartition partition, LogPosition position, int leaderEpoch) {}

    private final KafkaCluster cluster;
    private final LogReaders readers;
    private final TopologyTopic topology;
    private final ProgressTopic progressTopic;
    private final BrokerClock clock;
    private final Cache<Check, Long> checked =
            CacheBuilder.newBuilder().maximumSize(20_000).build();

    public LogTruncations(
            KafkaCluster cluster,
            LogReaders readers,
            TopologyTopic topology,
            ProgressTopic progressTopic,
            BrokerClock clock) {
        this.clock = clock;
        this.cluster = cluster;
        this.readers = readers;
        this.topology = topology;
        this.progressTopic = progressTopic;
    }

    /** A snapshot's backlog of one partition, in the log as that is now, with this end. */
    public Backlog backlogOf(SnapshotEntry snapshot, TopicEntry topic, int partition, LogPosition end) {
        return Backlog.imported(snapshot.backlogs().get(partition).toArray())
                .truncatedAt(intactUpTo(topic, partition, snapshot.ends().get(partition), end));
    }

    /** The offset up to which a log is still as it was at a position. {@code end} is its end at any recent moment. */
    private long intactUpTo(TopicEntry topic, int partition, LogPosition position, LogPosition end) {
        // The position may simply be newer than that end.
        LogPosition present =
                isAhead(position, end) ? cluster.endPositions(topic).get(partition) : end;
        if (position.isBefore(present.leaderEpoch())) {
            Check check = new Check(topic.partition(partition), position, present.leaderEpoch());
            Long answer = checked.getIfPresent(check);
            if (answer == null) {
                answer = readers.validate(check.partition(), position);
                checked.put(check, answer);
            }
            return answer;
        }
        // With no epoch to go by, any record that is there may be new.
        return isAhead(position, present)
                ? Math.min(
                        position.offset(),
                        cluster.offsets(topic, OffsetSpec.earliest()).get(partition))
                : position.offset();
    }

    /** Repairs a subscription if any of its partitions has read what is now lost, and returns whether one had. */
    public boolean repairIfNeeded(
            SubscriptionEntry entry,
            TopicEntry topic,
            List<KafkaPartition> partitions,
            List<LogPosition> ends,
            ClockReading at) {
        Map<Integer, LogPosition> truncations = truncations(topic, partitions, ends);
        if (!truncations.isEmpty()) {
            restart(entry, topic, partitions, truncations, at);
        }
        return !truncations.isEmpty();
    }

    /**
     * Repairs a subscription whose owner has read a new record at an offset that it had passed. The stored progress may
     * not show that.
     */
    public void repair(SubscriptionEntry entry, TopicEntry topic, int partition, long offset) {
        progressTopic.catchUp();
        ClockReading at = ClockReading.of(clock);
        List<KafkaPartition> partitions = progressTopic.partitions(entry, at);
        List<LogPosition> ends = cluster.endPositions(topic);
        Map<Integer, LogPosition> truncations = truncations(topic, partitions, ends);
        truncations.merge(partition, ends.get(partition).at(offset), (a, b) -> a.offset() < b.offset() ? a : b);
        restart(entry, topic, partitions, truncations, at);
    }

    private static boolean isAhead(LogPosition position, LogPosition end) {
        return position.offset() > end.offset() || end.isBefore(position.leaderEpoch());
    }

    private Map<Integer, LogPosition> truncations(
            TopicEntry topic, List<KafkaPartition> partitions, List<LogPosition> ends) {
        Map<Integer, LogPosition> truncations = new HashMap<>();
        for (KafkaPartition partition : partitions) {
            int p = partition.number();
            long intact = intactUpTo(topic, p, partition.end(), ends.get(p));
            if (intact < partition.end().offset()) {
                truncations.put(p, ends.get(p).at(intact));
            }
        }
        return truncations;
    }

    private void restart(
            SubscriptionEntry entry,
            TopicEntry topic,
            List<KafkaPartition> partitions,
            Map<Integer, LogPosition> truncations,
            ClockReading at) {
        List<PartitionProgress> starts = partitions.stream()
                .map(each -> each.restartedAt(truncations.getOrDefault(each.number(), each.end()), at))
                .toList();
        ImmutableLongArray first = entry.firstOffsets();
        ImmutableLongArray firstOffsets = ImmutableLongArray.copyOf(IntStream.range(0, first.length())
                .mapToLong(p -> truncations.containsKey(p)
                        ? Math.min(first.get(p), truncations.get(p).offset())
                        : first.get(p)));
        boolean isFirst = KafkaFailures.await(topology.change(draft -> {
            SubscriptionEntry current = draft.subscriptionById(entry.id());
            if (current == null || current.generation() != entry.generation()) {
                return false;
            }
            draft.restart(current.withFirstOffsets(firstOffsets), starts);
            return true;
        }));
        if (isFirst) {
            truncations.forEach((p, truncation) -> LOG.error(
                    "Kafka has lost the end of {}, and with it confirmed messages. {} goes back to offset {}, so that it"
                            + " misses none of those published since. Some messages may come again.",
                    topic.partition(p),
                    entry.name(),
                    truncation.offset()));
        }
    }
}
