package dev.serai.kafka.retention;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.record.LogPosition;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * Deletes the records at the start of each partition that nothing needs any more.
 *
 * <p>It deletes only what two passes in a row found unneeded. That leaves time to commit a seek, or a new subscription,
 * that was being prepared during the first pass.
 */
final class LogTrimmer {
    private final KafkaCluster cluster;
    private final TwoPassMap<TopicPartition, LogPosition> firstNeeded = new TwoPassMap<>();

    /** For each partition of this pass, the position below which both passes need nothing. */
    private final Map<TopicPartition, LogPosition> floors = new HashMap<>();

    /** How far this node has trimmed each partition, so that it does not ask Kafka for the same again. */
    private final Map<TopicPartition, Long> trimmed = new HashMap<>();

    LogTrimmer(KafkaCluster cluster) {
        this.cluster = cluster;
    }

    /** Records that this pass found nothing needed below a position. */
    void setFirstNeeded(TopicPartition partition, LogPosition position) {
        LogPosition before = requireNonNullElse(firstNeeded.put(partition, position), LogPosition.START);
        floors.put(partition, position.at(Math.min(position.offset(), before.offset())));
    }

    /** Deletes what both passes found unneeded. It blocks. */
    void trim() {
        trimmed.keySet().retainAll(floors.keySet());
        floors.entrySet().removeIf(floor -> floor.getValue().offset() <= trimmed.getOrDefault(floor.getKey(), 0L));
        for (TopicPartition partition : cluster.trim(floors)) {
            trimmed.put(partition, requireNonNull(floors.get(partition)).offset());
        }
    }

    void endPass() {
        firstNeeded.endPass();
        floors.clear();
    }
}
