package dev.serai.remote.subscribe;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Decides which leased message starts next. Of the messages that share an ordering key, only the oldest is ready. */
final class ReadyQueue {

    private final Deque<LeasedMessage> firstAttempts = new ArrayDeque<>();
    private final Deque<LeasedMessage> retries = new ArrayDeque<>();
    private final Map<String, Deque<LeasedMessage>> byOrderingKey = new HashMap<>();

    void add(LeasedMessage leased) {
        if (!leased.orderingKey.isEmpty()) {
            Deque<LeasedMessage> sameKey =
                    byOrderingKey.computeIfAbsent(leased.orderingKey, orderingKey -> new ArrayDeque<>(2));
            sameKey.add(leased);
            if (sameKey.size() > 1) {
                return;
            }
        }
        offer(leased);
    }

    boolean hasReady() {
        return !retries.isEmpty() || !firstAttempts.isEmpty();
    }

    LeasedMessage take() {
        LeasedMessage leased = retries.isEmpty() ? firstAttempts.remove() : retries.remove();
        leased.taken = true;
        return leased;
    }

    /** Undoes {@link #take}. */
    void putBack(LeasedMessage leased) {
        leased.taken = false;
        if (!leased.deferred) {
            retries.add(leased);
        }
    }

    /** Lets a deferred message start in its turn. */
    void endDeferral(LeasedMessage leased) {
        leased.deferred = false;
        if (isFirst(leased)) {
            offer(leased);
        }
    }

    /** The later messages of the same ordering key, in their order. */
    List<LeasedMessage> behind(LeasedMessage leased) {
        Deque<LeasedMessage> sameKey = byOrderingKey.get(leased.orderingKey);
        return sameKey == null
                ? List.of()
                : sameKey.stream()
                        .dropWhile(other -> !other.equals(leased))
                        .skip(1)
                        .toList();
    }

    /** Removes a message. If others waited for it, the first of them becomes ready. */
    void remove(LeasedMessage leased) {
        Deque<LeasedMessage> sameKey = byOrderingKey.get(leased.orderingKey);
        boolean first = isFirst(leased);
        if (first && !leased.taken && !leased.deferred && !retries.remove(leased)) {
            firstAttempts.remove(leased);
        }
        if (sameKey == null) {
            return;
        }
        sameKey.remove(leased);
        if (sameKey.isEmpty()) {
            byOrderingKey.remove(leased.orderingKey);
        } else if (first) {
            offer(sameKey.element());
        }
    }

    private boolean isFirst(LeasedMessage leased) {
        Deque<LeasedMessage> sameKey = byOrderingKey.get(leased.orderingKey);
        return sameKey == null || sameKey.element().equals(leased);
    }

    private void offer(LeasedMessage leased) {
        if (leased.deferred) {
            return;
        }
        // A retry has already waited for its backoff, so it goes before the prefetched messages.
        if (leased.attempt > 1) {
            retries.add(leased);
        } else {
            firstAttempts.add(leased);
        }
    }
}
