package dev.serai.broker.internal.transaction;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.internal.memory.Reservation;
import dev.serai.broker.internal.text.Amounts;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * What one transaction holds of the memory budget.
 *
 * <p>A transaction can give nothing back before its commit. So when memory is short, one transaction at a time gets the
 * overdraft and keeps it to its end, and they finish in turns. But the one that has it runs the user's code, which may
 * wait for a thread or a lock that a waiting one holds. So a wait has a time limit, as a database's wait for a lock does.
 */
final class TransactionMemory {
    private final Reservation reservation;

    private final Duration longestWait;

    TransactionMemory(MemoryBudget budget, Duration longestWait) {
        reservation = budget.newAccount(MemoryUse.TRANSACTIONS).newReservation();

        this.longestWait = longestWait;
    }

    /**
     * Waits until it holds {@code more} beyond {@code held}, or is closed. Only one thread may do so at a time. After a
     * failure, close it.
     */
    void grow(long held, long more) {
        if (reservation.tryGrow(more)) {
            return;
        }
        // The overdraft goes only to an account that asks for more than it holds.
        long asked = Math.max(more, held + 1);
        try {
            reservation.grow(asked).get(longestWait.toNanos(), TimeUnit.NANOSECONDS);
            reservation.release(asked - more);
        } catch (TimeoutException e) {
            throw new BrokerException(
                    Code.UNAVAILABLE,
                    "A transaction was dropped, because the memory budget had no room for it within "
                            + Amounts.duration(longestWait)
                            + ". If this repeats, raise the heap, or run fewer at once.");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BrokerException(
                    Code.CANCELLED, "Interrupted while waiting for memory; the transaction is dropped.", e);
        } catch (CancellationException | ExecutionException closed) {
            // The caller knows why.
        }
    }

    /** Gives back everything, and ends a wait. */
    void close() {
        reservation.close();
    }
}
