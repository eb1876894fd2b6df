package dev.serai.broker.internal.delivery.local;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Leased messages that have not started. A retry has had its wait, so it does not queue behind a full prefetch too; but
 * retries only take turns with first attempts, or slow failures would starve them.
 */
final class PrefetchQueue {

    private final Queue<LocalDelivery> firstAttempts = new ArrayDeque<>();
    private final Queue<LocalDelivery> retries = new ArrayDeque<>();

    /** Those with a {@link LocalDelivery#depth}. Each was leased for a poll that is waiting, so there are few. */
    private final Queue<LocalDelivery> forPolls = new ArrayDeque<>(0);

    private boolean retryWentLast;

    boolean isEmpty() {
        return size() == 0;
    }

    int size() {
        return firstAttempts.size() + retries.size() + forPolls.size();
    }

    /** Whether a subscriber of this depth may start any. */
    boolean hasAnyFor(int depth) {
        return size() > forPolls.size() || firstForPoll(depth) != null;
    }

    void add(LocalDelivery delivery) {
        queueOf(delivery).add(delivery);
    }

    LocalDelivery removeNextFor(int depth) {
        LocalDelivery polled = firstForPoll(depth);
        if (polled != null) {
            forPolls.remove(polled);
            return polled;
        }
        retryWentLast = !retries.isEmpty() && (!retryWentLast || firstAttempts.isEmpty());
        return (retryWentLast ? retries : firstAttempts).remove();
    }

    void remove(LocalDelivery delivery) {
        queueOf(delivery).remove(delivery);
    }

    List<LocalDelivery> removeAll() {
        List<LocalDelivery> all = new ArrayList<>(forPolls);
        all.addAll(retries);
        all.addAll(firstAttempts);
        forPolls.clear();
        retries.clear();
        firstAttempts.clear();
        return all;
    }

    /** Removes those that only a subscriber of a greater depth may start. */
    List<LocalDelivery> removeDeeperThan(int depth) {
        List<LocalDelivery> deeper = new ArrayList<>(0);
        forPolls.removeIf(delivery -> delivery.depth > depth && deeper.add(delivery));
        return deeper;
    }

    private @Nullable LocalDelivery firstForPoll(int depth) {
        if (depth > 0) {
            for (LocalDelivery delivery : forPolls) {
                if (delivery.depth <= depth) {
                    return delivery;
                }
            }
        }
        return null;
    }

    private Queue<LocalDelivery> queueOf(LocalDelivery delivery) {
        if (delivery.depth > 0) {
            return forPolls;
        }
        return delivery.attempt() == 1 ? firstAttempts : retries;
    }
}
