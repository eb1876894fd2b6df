package dev.serai.remote;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Decides which lease starts next. The messages of one key arrive in runs, and only the first of a run is ready. */
final class Lineup {

    private final Deque<Lease> ready = new ArrayDeque<>();
    private final Deque<Lease> retries = new ArrayDeque<>();
    private final Map<String, Deque<Lease>> runs = new HashMap<>();

    void add(Lease lease) {
        if (!lease.key.isEmpty()) {
            Deque<Lease> run = runs.computeIfAbsent(lease.key, key -> new ArrayDeque<>(2));
            run.add(lease);
            if (run.size() > 1) {
                return;
            }
        }
        offer(lease);
    }

    boolean hasReady() {
        return !retries.isEmpty() || !ready.isEmpty();
    }

    Lease take() {
        Lease lease = retries.isEmpty() ? ready.remove() : retries.remove();
        lease.taken = true;
        return lease;
    }

    /** Undoes {@link #take}. */
    void putBack(Lease lease) {
        lease.taken = false;
        if (!lease.deferred) {
            retries.add(lease);
        }
    }

    /** Lets a deferred lease start in its turn. */
    void endDeferral(Lease lease) {
        lease.deferred = false;
        if (isFirst(lease)) {
            offer(lease);
        }
    }

    /** The leases that wait for this one, in their order. */
    List<Lease> behind(Lease lease) {
        Deque<Lease> run = runs.get(lease.key);
        return run == null
                ? List.of()
                : run.stream().dropWhile(other -> !other.equals(lease)).skip(1).toList();
    }

    /** Forgets a lease. If others waited for it, the first of them is ready. */
    void remove(Lease lease) {
        Deque<Lease> run = runs.get(lease.key);
        boolean first = isFirst(lease);
        if (first && !lease.taken && !lease.deferred && !retries.remove(lease)) {
            ready.remove(lease);
        }
        if (run == null) {
            return;
        }
        run.remove(lease);
        if (run.isEmpty()) {
            runs.remove(lease.key);
        } else if (first) {
            offer(run.element());
        }
    }

    private boolean isFirst(Lease lease) {
        Deque<Lease> run = runs.get(lease.key);
        return run == null || run.element().equals(lease);
    }

    private void offer(Lease lease) {
        if (lease.deferred) {
            return;
        }
        // A retry has had its wait, so it does not queue behind a full prefetch too.
        if (lease.attempt > 1) {
            retries.add(lease);
        } else {
            ready.add(lease);
        }
    }
}
