package dev.serai.kafka;

import com.google.common.primitives.ImmutableLongArray;
import dev.serai.broker.internal.admin.Symptoms;
import dev.serai.broker.internal.delivery.state.Attempts;
import dev.serai.broker.internal.delivery.state.ProgressWriter;
import dev.serai.broker.internal.delivery.state.SubscriptionState;
import dev.serai.broker.internal.rules.DeadLetterRules;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Adds up the changes that a {@link SubscriptionState} emits, since a {@link Progress} is written whole. */
final class Histories {

    /** Only the oldest failures keep their text. */
    private static final int MAX_ERRORS = 100;

    private final SubscriptionState state;
    private final Map<Long, Progress.History> histories = new HashMap<>();
    private final NavigableMap<Long, String> errors = new TreeMap<>();
    private ImmutableLongArray localRanges = ImmutableLongArray.of();

    Histories(SubscriptionState state, List<Progress.History> stored) {
        this.state = state;
        for (Progress.History history : stored) {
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

    Symptoms.Failing failing(String messageId, long offset, Moment at) {
        drain(at);
        Progress.History history = histories.get(offset);
        return new Symptoms.Failing(
                messageId, history == null ? 0 : history.attempts().failures(), errors.get(offset));
    }

    /** As of the last {@link #drain}. */
    List<Progress.History> all() {
        return histories.values().stream()
                .map(each ->
                        new Progress.History(each.offset(), each.attempts(), each.retryAt(), errors.get(each.offset())))
                .toList();
    }

    /** What was in flight in this process at the last {@link #drain}. */
    ImmutableLongArray localRanges() {
        return localRanges;
    }

    void drain(Moment at) {
        state.drainChanges(new ProgressWriter() {
            @Override
            public void gaps(long page, long[] ranges) {
                // A progress holds the whole backlog.
            }

            @Override
            public void leases(long[] ranges) {
                localRanges = ImmutableLongArray.copyOf(ranges);
            }

            @Override
            public void attempts(long offset, Attempts attempts, long retryAtMillis) {
                histories.put(offset, new Progress.History(offset, attempts, at.toWall(retryAtMillis), null));
            }

            @Override
            public void forget(long offset) {
                histories.remove(offset);
                errors.remove(offset);
            }
        });
    }
}
