package dev.serai.kafka.progress;

import com.google.common.primitives.ImmutableLongArray;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.delivery.state.Attempts;
import dev.serai.broker.internal.delivery.state.ProgressWriter;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.status.Symptoms;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.kafka.record.PartitionProgress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The attempts and last errors of a partition's messages. It adds up their changes, since progress is stored whole. */
final class AttemptHistories {

    /** Only the oldest failures keep their text. */
    private static final int MAX_ERRORS = 100;

    private final Map<Long, PartitionProgress.History> histories = new HashMap<>();
    private final NavigableMap<Long, String> errors = new TreeMap<>();
    private ImmutableLongArray localLeases = ImmutableLongArray.of();

    AttemptHistories(List<PartitionProgress.History> stored) {
        for (PartitionProgress.History history : stored) {
            histories.put(history.offset(), history);
            if (history.lastError() != null) {
                errors.put(history.offset(), history.lastError());
            }
        }
    }

    void failed(long offset, String reason) {
        if (errors.size() < MAX_ERRORS || offset <= errors.lastKey()) {
            errors.put(offset, DeadLetterRules.errorText(reason));
            if (errors.size() > MAX_ERRORS) {
                errors.pollLastEntry();
            }
        }
    }

    Symptoms.Failing failing(String messageId, long offset) {
        PartitionProgress.History history = histories.get(offset);
        return new Symptoms.Failing(
                messageId, history == null ? 0 : history.attempts().failures(), errors.get(offset));
    }

    List<PartitionProgress.History> all() {
        return histories.values().stream()
                .map(each -> new PartitionProgress.History(
                        each.offset(), each.attempts(), each.retryAt(), errors.get(each.offset())))
                .toList();
    }

    /** What was in flight in this process, as ranges. */
    ImmutableLongArray localLeases() {
        return localLeases;
    }

    /** Applies a partition's changes. The methods above answer as of the last call of this. */
    void update(SubscriptionPartition partition, ClockReading at) {
        partition.drainChanges(new ProgressWriter() {
            @Override
            public void gaps(long page, long[] ranges) {
                // The whole backlog is exported each time.
            }

            @Override
            public void leases(long[] ranges) {
                localLeases = ImmutableLongArray.copyOf(ranges);
            }

            @Override
            public void attempts(long offset, Attempts attempts, long retryAtMillis) {
                histories.put(offset, new PartitionProgress.History(offset, attempts, at.toWall(retryAtMillis), null));
            }

            @Override
            public void forget(long offset) {
                histories.remove(offset);
                errors.remove(offset);
            }
        });
    }
}
