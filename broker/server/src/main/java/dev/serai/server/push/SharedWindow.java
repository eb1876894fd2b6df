package dev.serai.server.push;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.primitives.Ints;
import dev.serai.broker.internal.memory.MemoryBudget;

/**
 * Limits the requests that all push subscriptions have open, and so their connections. The subscriptions that have any
 * open get equal shares, and each may always open one. It belongs to the {@link PushEventLoop}'s thread.
 */
final class SharedWindow {

    /** One request may be open for each this many bytes of the budget. A connection's buffers take up to half as much. */
    private static final int BUDGET_BYTES_PER_REQUEST = 128 << 10;

    private final MemoryBudget budget;
    private final Multiset<Object> open = HashMultiset.create();

    SharedWindow(MemoryBudget budget) {
        this.budget = budget;
    }

    /** How many more requests a pusher may open now. */
    int room(Object pusher) {
        long size = budget.capacity() / BUDGET_BYTES_PER_REQUEST;
        int own = open.count(pusher);
        int busy = open.elementSet().size() + (own == 0 ? 1 : 0);
        return Ints.saturatedCast(Math.max(own == 0 ? 1 : 0, Math.min(size / busy - own, size - open.size())));
    }

    void opened(Object pusher) {
        open.add(pusher);
    }

    void closed(Object pusher) {
        open.remove(pusher);
    }
}
