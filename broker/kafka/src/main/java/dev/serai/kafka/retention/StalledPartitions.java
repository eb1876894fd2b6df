package dev.serai.kafka.retention;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static java.util.Objects.requireNonNull;

import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.progress.KafkaPartition;
import dev.serai.kafka.progress.ProgressTopic;
import dev.serai.kafka.record.PartitionProgress;
import dev.serai.kafka.record.SubscriptionEntry;
import java.util.List;

/**
 * Stores the progress of partitions whose owner is missing or does nothing. Without this, the commands for a
 * subscription that no node consumes would wait for ever, and its log could never be trimmed.
 */
final class StalledPartitions {
    /** How far a partition's owner has come. A partition is stalled if this is the same in two passes in a row. */
    private record OwnerPosition(long epoch, long lastAppliedCommand, long oldestCommand) {
        static OwnerPosition of(ProgressTopic.View view) {
            return new OwnerPosition(
                    view.epoch(),
                    PartitionProgress.lastCommandIn(view.progress()),
                    view.commands().isEmpty() ? NONE : view.commands().firstKey());
        }
    }

    private final ProgressTopic progressTopic;
    private final TwoPassMap<PartitionId, OwnerPosition> withPendingWork = new TwoPassMap<>();

    StalledPartitions(ProgressTopic progressTopic) {
        this.progressTopic = progressTopic;
    }

    /**
     * Deletes a partition's superseded rows, and applies its commands if it is stalled. It blocks.
     *
     * @return the first unacked offset before those commands, or zero while the latest owner has stored no progress
     */
    long catchUp(SubscriptionEntry entry, int partition, ClockReading at) {
        PartitionId id = entry.partitionId(partition);
        progressTopic.deleteSuperseded(id);
        ProgressTopic.View view = progressTopic.view(entry, partition);
        if (view.hasPendingWork()) {
            OwnerPosition position = OwnerPosition.of(view);
            if (position.equals(withPendingWork.put(id, position))) {
                claimAndStore(entry, id, at);
            }
        }
        return view.ownerHasStored() ? PartitionProgress.decode(view.progress()).floor() : 0;
    }

    void endPass() {
        withPendingWork.endPass();
    }

    private void claimAndStore(SubscriptionEntry entry, PartitionId id, ClockReading at) {
        long epoch = requireNonNull(progressTopic.claim(List.of(id)).get(id));
        KafkaPartition copy = progressTopic.partition(entry, id.number(), at, true);
        PartitionProgress progress = copy.progress(at, copy.wasClean(), copy.storedHints());
        KafkaFailures.await(progressTopic.store(id, epoch, progress.encode()));
    }
}
