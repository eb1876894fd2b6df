package dev.serai.broker.internal.delivery.local;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/**
 * Leased messages that have not started. A retry has had its wait, so it does not queue behind a full prefetch too; but
 * retries only take turns with first attempts, or slow failures would starve them.
 */
final class PrefetchQueue {

    private final Queue<LocalDelivery> firstAttempts = new ArrayDeque<>();
    private final Queue<LocalDelivery> retries = new ArrayDeque<>();
    private boolean retryWentLast;

    boolean isEmpty() {
        return size() == 0;
    }

    int size() {
        return firstAttempts.size() + retries.size();
    }

    void add(LocalDelivery delivery) {
        (delivery.attempt() == 1 ? firstAttempts : retries).add(delivery);
    }

    LocalDelivery remove() {
        retryWentLast = !retries.isEmpty() && (!retryWentLast || firstAttempts.isEmpty());
        return (retryWentLast ? retries : firstAttempts).remove();
    }

    void remove(LocalDelivery delivery) {
        (delivery.attempt() == 1 ? firstAttempts : retries).remove(delivery);
    }

    List<LocalDelivery> removeAll() {
        List<LocalDelivery> all = new ArrayList<>(retries);
        all.addAll(firstAttempts);
        retries.clear();
        firstAttempts.clear();
        return all;
    }
}
