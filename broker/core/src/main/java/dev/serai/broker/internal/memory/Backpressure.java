package dev.serai.broker.internal.memory;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.CallLimit;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Makes publishers wait while too many bytes are unwritten, or too many callbacks unfinished. */
public final class Backpressure {

    /** The most bytes of small publishes, and of large ones, that wait to be written. It keeps a write short. */
    public static final int MAX_UNWRITTEN_BYTES = 32 << 20;

    private static final int SMALL_BYTES = 64 << 10;

    /** The part of the limits that one publish holds. Each of its methods is called once. */
    public final class Permit {
        private final Reservation memory;

        private Permit(Reservation memory) {
            this.memory = memory;
        }

        /** The messages have been written, or never will be. */
        public void written() {
            memory.close();
        }

        /** The caller's callback has returned. */
        public void answered() {
            calls.release();
        }
    }

    /** An account grants in order, so small publishes have their own, or they would queue behind large ones. */
    private final MemoryAccount small;

    private final MemoryAccount large;
    private final LoadingCache<Object, MemoryAccount> byKey;
    private final long maxBytes;
    private final long timeoutNanos;
    private final CallLimit calls = new CallLimit();

    /** Publishers wait for as long as it takes. */
    public Backpressure(MemoryBudget budget) {
        this(budget, MAX_UNWRITTEN_BYTES, ChronoUnit.FOREVER.getDuration());
    }

    /**
     * Sets the limits.
     *
     * @param maxBytes the most that waits to be written under one key, unless a single publish is larger
     * @param timeout how long a publisher waits for memory
     */
    public Backpressure(MemoryBudget budget, long maxBytes, Duration timeout) {
        this.maxBytes = maxBytes;
        timeoutNanos = TimeUnit.NANOSECONDS.convert(timeout);
        small = budget.newAccount(MemoryUse.PUBLISHING, maxBytes);
        large = budget.newAccount(MemoryUse.PUBLISHING, maxBytes);
        byKey = CacheBuilder.newBuilder()
                .weakValues()
                .build(CacheLoader.from(() -> budget.newAccount(MemoryUse.PUBLISHING, maxBytes)));
    }

    /**
     * Waits until the limits allow a publish of this many bytes.
     *
     * @throws BrokerException if the thread is interrupted, or at the timeout
     */
    public Permit admit(long size) {
        calls.acquire();
        try {
            return new Permit(reserveIn(size <= SMALL_BYTES ? small : large, size));
        } catch (BrokerException noMemory) {
            calls.release();
            throw noMemory;
        }
    }

    /**
     * Waits for the bytes alone, for a store that can be slow for one key, such as a topic. Each key has its own limit, at which
     * its unwritten publishes take half of a {@link CallLimit} at most. The caller closes the result once they are written.
     */
    public Reservation reserve(Object key, long size) {
        return reserveIn(byKey.getUnchecked(key), Math.max(size, maxBytes / (CallLimit.MAX_UNANSWERED_CALLS / 2)));
    }

    private Reservation reserveIn(MemoryAccount account, long size) {
        Reservation memory = account.newReservation();
        try {
            if (!memory.tryGrow(size)) {
                memory.grow(size).get(timeoutNanos, TimeUnit.NANOSECONDS);
            }
            return memory;
        } catch (InterruptedException | TimeoutException | ExecutionException e) {
            memory.close();
            throw e instanceof InterruptedException interrupt
                    ? CallLimit.interrupted(interrupt)
                    : new BrokerException(
                            Code.UNAVAILABLE, "Earlier publishes were not confirmed in time; nothing was sent.", e);
        }
    }
}
