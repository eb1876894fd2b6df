package dev.serai.kafka.fetch;

import dev.serai.broker.internal.memory.MemoryAccount;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.internal.memory.Reservation;
import java.util.concurrent.CompletableFuture;

/**
 * The account on which the cursors of one subscription, or of one operator's call, reserve their pages. Only one of them at
 * a time waits at the budget. So accounts take turns there, however many partitions each has.
 */
public final class FetchAccount {

    private final MemoryAccount account;
    private CompletableFuture<?> lastGrowth = CompletableFuture.completedFuture(true);

    public FetchAccount(MemoryBudget budget) {
        account = budget.newAccount(MemoryUse.READS);
    }

    public Reservation newReservation() {
        return account.newReservation();
    }

    /** See {@link MemoryAccount#excess}. */
    public long excess() {
        return account.excess();
    }

    /** Whether one of its cursors waits for memory. */
    public synchronized boolean isWaiting() {
        return !lastGrowth.isDone();
    }

    /** Like {@link Reservation#grow}, once the earlier calls have ended. */
    synchronized CompletableFuture<?> grow(Reservation reservation, long bytes) {
        lastGrowth = lastGrowth.handle((granted, cancelled) -> bytes).thenCompose(reservation::grow);
        return lastGrowth;
    }
}
