package dev.serai.broker.internal.memory;

/**
 * One of the parties among which a {@link MemoryBudget} is shared, such as a connection or a stream. It needs no closing,
 * because the budget knows of it only while one of its reservations holds memory or waits.
 */
public final class MemoryAccount {

    final MemoryBudget budget;
    final MemoryUse use;
    final long limit;
    final int depth;

    /** This and the next field are guarded by the budget's lock. */
    long bytes;

    int waiting;

    MemoryAccount(MemoryBudget budget, MemoryUse use, long limit, int depth) {
        this.budget = budget;
        this.use = use;
        this.limit = limit;
        this.depth = depth;
    }

    /** A reservation that holds nothing yet. */
    public Reservation newReservation() {
        return new Reservation(this);
    }

    /**
     * How much more it holds than an equal part of the budget, because other accounts have come since it grew. Whoever
     * holds memory ahead of need, as a cache does, asks now and then and gives that much back.
     */
    public long excess() {
        return budget.excessOf(this);
    }
}
