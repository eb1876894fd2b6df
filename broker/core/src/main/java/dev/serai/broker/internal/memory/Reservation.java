package dev.serai.broker.internal.memory;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Memory that is held for one purpose. Grow it before the bytes are read or copied. Any thread may use it. */
public final class Reservation implements AutoCloseable {

    /** A call of {@link #grow} that has not been granted. */
    record Wait(long bytes, CompletableFuture<@Nullable Void> granted) {}

    final MemoryAccount account;

    /** This and the next fields are guarded by the budget's lock. */
    long bytes;

    @Nullable
    Wait wait;

    boolean closed;

    /** The part of its bytes that is beyond the budget. It is written under the lock, and seldom. */
    volatile long overdraft;

    Reservation(MemoryAccount account) {
        this.account = account;
    }

    /** Adds to it if the account's share allows that now. It never takes the overdraft, so it suits what can be done without. */
    public boolean tryGrow(long more) {
        return account.budget.tryGrow(this, more);
    }

    /**
     * Adds to it as soon as possible. One call may be open at a time, and the calls of an account are granted in order.
     *
     * <p>However large the request is, it is granted once the account holds less than it asks for and the overdraft is
     * free. So a caller that cannot release anything until it has more must ask for more than it holds.
     *
     * @return a future that is complete already, or completes on the budget's one thread, where nothing may block. It is
     *     cancelled if the reservation is closed first.
     */
    public CompletableFuture<Void> grow(long more) {
        return account.budget.grow(this, more);
    }

    /** Like {@link #grow}, for a thread that may block. After an interrupt, close the reservation. */
    public void awaitGrowth(long more) throws InterruptedException {
        if (!tryGrow(more)) {
            try {
                grow(more).get();
            } catch (ExecutionException e) {
                throw new AssertionError("A wait is only granted or cancelled", e);
            }
        }
    }

    /**
     * Makes it hold this much at once, whatever is free. That is only for memory which {@link MemoryBudget#readAheadLimit}
     * bounds. What would leave less than an eighth of the budget free is held beyond it.
     */
    public void set(long total) {
        account.budget.set(this, total);
    }

    /** Whether some of what it holds is beyond the budget. */
    public boolean isOverdrawn() {
        return overdraft > 0;
    }

    /** Whether it has an overdraft for which others may be waiting. */
    public boolean holdsUpOthers() {
        return isOverdrawn() && account.budget.isAwaited(account);
    }

    /** Gives back this much, or all that it holds if that is less. */
    public void release(long less) {
        account.budget.release(this, less);
    }

    /** Gives back all that it holds, and ends its wait. It cannot grow again. A second call does nothing. */
    @Override
    public void close() {
        account.budget.close(this);
    }
}
