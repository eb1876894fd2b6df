package dev.serai.kafka;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.primitives.ImmutableLongArray;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out when Kafka has lost the end of a partition's log, and takes subscriptions back to what is left. Otherwise they
 * would count the next messages, which get the lost offsets, as acked. Like a seek, a repair starts a new generation, so
 * that no lease, ack id or order from before can touch those messages. Every call blocks.
 */
final class Truncations {

    private static final Logger LOG = LoggerFactory.getLogger(Truncations.class);

    /** Its answer holds for as long as the leader's epoch does. */
    private record Question(TopicPartition partition, LogPosition position, int leaderEpoch) {}

    private final Cluster cluster;
    private final Readers readers;
    private final Topology topology;
    private final Ledger ledger;
    private final Cache<Question, Long> answers =
            CacheBuilder.newBuilder().maximumSize(20_000).build();

    Truncations(Cluster cluster, Readers readers, Topology topology, Ledger ledger) {
        this.cluster = cluster;
        this.readers = readers;
        this.topology = topology;
        this.ledger = ledger;
    }

    /** The offset up to which a log is still as it was at a position. {@code end} is its end at any recent moment. */
    long intactUpTo(TopicEntry topic, int partition, LogPosition position, LogPosition end) {
        // The position may simply be newer than that end.
        LogPosition present =
                isAhead(position, end) ? cluster.endPositions(topic).get(partition) : end;
        if (position.isBefore(present.leaderEpoch())) {
            Question question = new Question(topic.partition(partition), position, present.leaderEpoch());
            Long answer = answers.getIfPresent(question);
            if (answer == null) {
                answer = readers.validate(question.partition(), position);
                answers.put(question, answer);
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

    /** Repairs a subscription if any of its partitions has read what is now lost, and tells whether one had. */
    boolean repairIfNeeded(
            SubscriptionEntry entry, TopicEntry topic, List<Partition> partitions, List<LogPosition> ends, Moment at) {
        Map<Integer, LogPosition> cuts = cuts(topic, partitions, ends);
        if (!cuts.isEmpty()) {
            restart(entry, topic, partitions, cuts, at);
        }
        return !cuts.isEmpty();
    }

    /** For an owner that has met a new record at an offset it had passed. What it has stored may not show that. */
    void repair(SubscriptionEntry entry, TopicEntry topic, int partition, long offset, Moment at) {
        ledger.catchUp();
        List<Partition> partitions = ledger.partitions(entry, at);
        List<LogPosition> ends = cluster.endPositions(topic);
        Map<Integer, LogPosition> cuts = cuts(topic, partitions, ends);
        cuts.merge(partition, ends.get(partition).at(offset), (a, b) -> a.offset() < b.offset() ? a : b);
        restart(entry, topic, partitions, cuts, at);
    }

    private static boolean isAhead(LogPosition position, LogPosition end) {
        return position.offset() > end.offset() || end.isBefore(position.leaderEpoch());
    }

    private Map<Integer, LogPosition> cuts(TopicEntry topic, List<Partition> partitions, List<LogPosition> ends) {
        Map<Integer, LogPosition> cuts = new HashMap<>();
        for (Partition partition : partitions) {
            int p = partition.slot.partition();
            long intact = intactUpTo(topic, p, partition.end(), ends.get(p));
            if (intact < partition.end().offset()) {
                cuts.put(p, ends.get(p).at(intact));
            }
        }
        return cuts;
    }

    private void restart(
            SubscriptionEntry entry,
            TopicEntry topic,
            List<Partition> partitions,
            Map<Integer, LogPosition> cuts,
            Moment at) {
        List<Progress> starts = partitions.stream()
                .map(each -> each.restartedAt(cuts.getOrDefault(each.slot.partition(), each.end()), at))
                .toList();
        ImmutableLongArray first = entry.firstOffsets();
        ImmutableLongArray firstOffsets = ImmutableLongArray.copyOf(IntStream.range(0, first.length())
                .mapToLong(p ->
                        cuts.containsKey(p) ? Math.min(first.get(p), cuts.get(p).offset()) : first.get(p)));
        boolean isFirst = Failures.await(topology.change(draft -> {
            SubscriptionEntry current = draft.catalog.subscriptionById(entry.id());
            if (current == null || current.generation() != entry.generation()) {
                return false;
            }
            draft.catalog.put(current.withFirstOffsets(firstOffsets).restartedAt(starts));
            return true;
        }));
        if (isFirst) {
            cuts.forEach((p, cut) -> LOG.error(
                    "Kafka has lost the end of {}, and with it confirmed messages. {} goes back to offset {}, so that it"
                            + " misses none of those published since. Some messages may come again.",
                    topic.partition(p),
                    entry.name(),
                    cut.offset()));
        }
    }
}
