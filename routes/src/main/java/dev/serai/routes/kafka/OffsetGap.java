package dev.serai.routes.kafka;

import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;

/**
 * How a bridge recovers from an offset that its partition no longer has: where to go on, and what to tell the user.
 * Offsets that compaction or a transaction leaves unused never get here, since the consumer steps over them.
 */
record OffsetGap(OffsetAndMetadata resumeAt, Optional<String> report) {

    static OffsetGap explain(
            TopicPartition partition, long position, OffsetOutOfRangeException failure, ClusterAdmin cluster)
            throws InterruptedException {
        OffsetAndMetadata divergence = failure instanceof LogTruncationException truncation
                ? truncation.divergentOffsets().get(partition)
                : null;
        if (divergence != null) {
            return new OffsetGap(
                    divergence,
                    Optional.of("Kafka cut " + partition + " back to offset " + divergence.offset()
                            + " when its leader changed. The records up to offset " + (position - 1)
                            + " stay published, and those that replaced them are published too."));
        }
        OffsetAndMetadata earliest = Objects.requireNonNull(
                cluster.offsets(Set.of(partition), OffsetSpec.earliest()).get(partition));
        // The leader epoch is left out, since a log that has been emptied may not be able to confirm it.
        OffsetAndMetadata resumeAt = new OffsetAndMetadata(earliest.offset());
        if (position < earliest.offset()) {
            return new OffsetGap(
                    resumeAt,
                    Optional.of("Offsets " + position + " to " + (earliest.offset() - 1) + " of " + partition
                            + " were deleted from Kafka before they were read."));
        }
        if (position == earliest.offset()) {
            return new OffsetGap(resumeAt, Optional.empty());
        }
        return new OffsetGap(
                resumeAt,
                Optional.of("The log of " + partition + " no longer leads to offset " + position
                        + ", and Kafka cannot tell where it changed. It is read from offset " + earliest.offset()
                        + ", so records may repeat."));
    }
}
