package dev.serai.broker.internal.memory;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.Callbacks;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Makes publishers wait while too many bytes are unwritten, or too many callbacks unfinished. */
public final class Backpressure {

    /** The most bytes of small publishes, and of large ones, that wait to be written. It keeps a write short. */
    public static final int MAX_UNWRITTEN_BYTES = 32 << 20;

    private static final int SMALL_BYTES = 64 << 10;

    /** Each may block a thread in its callback. A publish from such a callback can pass this limit. */
    public static final int MAX_UNANSWERED_CALLS = 4096;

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

    @SuppressWarnings("serial")
    private static final class CallPermits extends Semaphore {
        CallPermits() {
            super(MAX_UNANSWERED_CALLS);
        }

        void acquireBeyondLimit() {
            reducePermits(1);
        }
    }

    /** An account grants in order, so small publishes have their own, or they would queue behind large ones. */
    private final MemoryAccount small;

    private final MemoryAccount large;
    private final LoadingCache<Object, MemoryAccount> byKey;
    private final long maxBytes;
    private final long timeoutNanos;
    private final CallPermits calls = new CallPermits();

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
        return admitTo(size <= SMALL_BYTES ? small : large, size);
    }

    /**
     * The same for a store that can be slow for one key alone, such as a topic. Each key has its own limit on the bytes, and its
     * unwritten publishes take half of the calls at most.
     */
    public Permit admit(Object key, long size) {
        return admitTo(byKey.getUnchecked(key), Math.max(size, maxBytes / (MAX_UNANSWERED_CALLS / 2)));
    }

    private Permit admitTo(MemoryAccount account, long size) {
        acquireCall();
        Reservation memory = account.newReservation();
        try {
            if (!memory.tryGrow(size)) {
                memory.grow(size).get(timeoutNanos, TimeUnit.NANOSECONDS);
            }
            return new Permit(memory);
        } catch (InterruptedException | TimeoutException | ExecutionException e) {
            memory.close();
            calls.release();
            throw e instanceof InterruptedException interrupt
                    ? interrupted(interrupt)
                    : new BrokerException(
                            Code.UNAVAILABLE, "Earlier publishes were not confirmed in time; nothing was sent.", e);
        }
    }

    private void acquireCall() {
        if (Callbacks.isCallbackThread()) {
            // Its callback may hold a permit, so waiting could deadlock. Others wait for longer in its place.
            calls.acquireBeyondLimit();
            return;
        }
        try {
            calls.acquire();
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    private static BrokerException interrupted(InterruptedException e) {
        Thread.currentThread().interrupt();
        return new BrokerException(Code.CANCELLED, "Interrupted while waiting to publish; nothing was sent.", e);
    }
}
