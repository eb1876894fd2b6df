package dev.serai.kafka.admin;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.delivery.partition.RunningDelivery;
import dev.serai.broker.internal.delivery.state.FailureSummary;
import dev.serai.broker.internal.status.PartitionFacts;
import dev.serai.broker.internal.status.Symptoms;
import dev.serai.kafka.fetch.LogReader;
import dev.serai.kafka.progress.KafkaPartition;
import dev.serai.kafka.record.LogRecord;
import dev.serai.kafka.record.PartitionProgress;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One partition of a {@link SubscriptionView}, for reports. Reading a message blocks. */
record KafkaPartitionFacts(SubscriptionView view, KafkaPartition partition, LogReader reader)
        implements PartitionFacts {

    static List<KafkaPartitionFacts> allOf(SubscriptionView view, LogReader reader) {
        return view.partitions().stream()
                .map(partition -> new KafkaPartitionFacts(view, partition, reader))
                .toList();
    }

    @Override
    public String messageId(long offset) {
        return view.topic().messageId(partition.number(), offset);
    }

    /** A copy has read no message, and so knows of blocked keys only what the owner stored. */
    @Override
    public FailureSummary failures() {
        FailureSummary failures = partition.leases().failures();
        FailureSummary.BlockedKeys blocked = partition.storedHints().blocked();
        return new FailureSummary(
                failures.backoff(),
                blocked != null && partition.isUnacked(blocked.oldest()) ? blocked : null,
                failures.suspect());
    }

    @Override
    public @Nullable RunningDelivery oldestRunning() {
        PartitionProgress.Hints hints = partition.storedHints();
        return isInFlight(hints.running())
                ? new RunningDelivery(hints.running(), view.at().toElapsed(hints.runningSince()))
                : null;
    }

    @Override
    public boolean isInFlight(long offset) {
        return view.isInFlight(partition, offset);
    }

    @Override
    public Symptoms.Failing failing(long offset) {
        return partition.failing(offset, view.at());
    }

    @Override
    public @Nullable PubsubMessage find(long offset) {
        return reader.find(view.topic(), partition.number(), offset)
                .map(record -> record.message().decode())
                .orElse(null);
    }

    @Override
    public Iterator<LogRecord> unacked() {
        BacklogScan scan = new BacklogScan(reader, view, partition);
        return Iterators.concat(new AbstractIterator<Iterator<LogRecord>>() {
            @Override
            protected @Nullable Iterator<LogRecord> computeNext() {
                return scan.hasMore() ? scan.page().iterator() : endOfData();
            }
        });
    }
}
