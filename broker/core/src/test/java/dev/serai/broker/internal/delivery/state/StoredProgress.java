package dev.serai.broker.internal.delivery.state;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import dev.serai.broker.internal.rules.DeliveryPolicy;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.LongUnaryOperator;

/** All that a state machine has emitted up to some write, from which another can be recovered. */
final class StoredProgress implements ProgressWriter {

    private record History(Attempts attempts, long retryAt, long delay) {}

    private final Map<Long, long[]> gaps = new HashMap<>();
    private final NavigableMap<Long, History> histories = new TreeMap<>();
    private long[] leases = {};
    private long cursor;

    /** The image after one more write. */
    StoredProgress after(SubscriptionState state) {
        StoredProgress next = new StoredProgress();
        next.gaps.putAll(gaps);
        next.histories.putAll(histories);
        next.leases = leases;
        next.cursor = state.backlog().cursor();
        state.drainChanges(next);
        return next;
    }

    SubscriptionState recover(long logEnd, LongUnaryOperator keyOf, DeliveryPolicy policy, long now) {
        OffsetSet unacked = new OffsetSet();
        gaps.values().forEach(unacked::addRanges);
        OffsetSet leased = new OffsetSet();
        leased.addRanges(leases);
        SubscriptionState state = new SubscriptionState(new Backlog(cursor, unacked, logEnd), policy);
        histories.forEach((offset, history) -> {
            if (!leased.contains(offset)) {
                state.restore(offset, history.attempts(), history.retryAt(), history.delay(), now);
            }
        });
        for (long offset = leased.next(0); offset != NONE; offset = leased.next(offset + 1)) {
            Attempts stored =
                    histories.containsKey(offset) ? histories.get(offset).attempts() : null;
            state.crash(state.restoreLease(offset, keyOf.applyAsLong(offset), stored, now), now);
        }
        return state;
    }

    Iterable<Long> offsetsWithHistory() {
        return histories.keySet();
    }

    @Override
    public void gaps(long page, long[] ranges) {
        gaps.put(page, ranges);
    }

    @Override
    public void leases(long[] ranges) {
        leases = ranges;
    }

    @Override
    public void attempts(long offset, Attempts attempts, long retryAtMillis, long delayMillis) {
        histories.put(offset, new History(attempts, retryAtMillis, delayMillis));
    }

    @Override
    public void forget(long offset) {
        histories.remove(offset);
    }
}
