package dev.serai.server.transport;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import dev.serai.broker.internal.memory.MemoryAccount;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.internal.memory.Reservation;
import dev.serai.server.api.Limits;
import dev.serai.server.api.Statuses;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The memory of all of a server's requests. Any thread may use it.
 *
 * <p>Most of it is in the {@link MemoryBudget}. But HTTP lets a client send the start of a request unasked, so the server
 * holds some bytes before the budget can grant them. These <i>waiting bytes</i> have a limit of their own, beside the
 * budget, where they cannot take the room that the requests are waiting for.
 */
final class RequestMemory {

    /** The requests of one queue get their memory in order, so those that must not wait for each other have different ones. */
    private record RequestQueue(String connection, MemoryUse use, RequestFormat.Kind kind) {}

    private final MemoryBudget budget;
    private final LoadingCache<RequestQueue, MemoryAccount> accounts;
    private final AtomicLong waitingBytes = new AtomicLong();

    RequestMemory(MemoryBudget budget) {
        this.budget = budget;
        accounts =
                CacheBuilder.newBuilder().weakValues().build(CacheLoader.from(queue -> budget.newAccount(queue.use())));
    }

    Reservation newReservation(String connection, RequestFormat.Kind kind, boolean small) {
        MemoryUse use = small ? MemoryUse.SMALL_REQUESTS : MemoryUse.REQUESTS;
        return accounts.getUnchecked(new RequestQueue(connection, use, kind)).newReservation();
    }

    /**
     * Counts more waiting bytes, or refuses with {@code UNAVAILABLE}.
     *
     * @param hasPriority whether they may use the last part of the limit
     */
    void addWaiting(long bytes, boolean hasPriority) {
        long limit = budget.capacity() / 16 * (hasPriority ? 7 : 6);
        if (waitingBytes.addAndGet(bytes) > limit) {
            removeWaiting(bytes);
            throw Statuses.overloaded("Too many requests are waiting for memory");
        }
    }

    void removeWaiting(long bytes) {
        waitingBytes.addAndGet(-bytes);
    }

    /**
     * Takes memory for a call that cannot wait, because it holds some already. It refuses with {@code UNAVAILABLE} if
     * there is none.
     *
     * @return how to give it back, once
     */
    Runnable takeNow(long bytes) {
        Reservation reservation = budget.newAccount(MemoryUse.REQUESTS).newReservation();
        if (reservation.grow(bytes).isDone()) {
            return reservation::close;
        }
        reservation.close();
        addWaiting(bytes, bytes <= Limits.STREAM_WINDOW_BYTES);
        return () -> removeWaiting(bytes);
    }
}
