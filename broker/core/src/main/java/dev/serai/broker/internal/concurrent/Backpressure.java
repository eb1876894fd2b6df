package dev.serai.broker.internal.concurrent;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.memory.MemoryAccount;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.internal.memory.Reservation;
import java.util.concurrent.Semaphore;

/** Makes publishers wait while too many bytes are unwritten, or too many callbacks unfinished. */
public final class Backpressure {

    /** The most bytes of small publishes, and of large ones, that wait to be written. It keeps a write short. */
    public static final int MAX_UNWRITTEN_BYTES = 32 << 20;

    private static final int SMALL_BYTES = 64 << 10;

    /** Each may block a thread in its callback, so this bounds the threads too. */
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
    private final CallPermits calls = new CallPermits();

    public Backpressure(MemoryBudget budget) {
        small = budget.newAccount(MemoryUse.PUBLISHING, MAX_UNWRITTEN_BYTES);
        large = budget.newAccount(MemoryUse.PUBLISHING, MAX_UNWRITTEN_BYTES);
    }

    /**
     * Waits until the limits allow a publish of this many bytes.
     *
     * @throws BrokerException if the thread is interrupted
     */
    public Permit admit(long size) {
        Reservation memory = (size <= SMALL_BYTES ? small : large).newReservation();
        try {
            if (Callbacks.isCallbackThread()) {
                // Its callback may hold a permit, so waiting for one could deadlock. Other publishers wait for longer
                // in its place.
                calls.acquireBeyondLimit();
            } else {
                calls.acquire();
            }
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
        try {
            memory.awaitGrowth(size);
        } catch (InterruptedException e) {
            memory.close();
            calls.release();
            throw interrupted(e);
        }
        return new Permit(memory);
    }

    private static BrokerException interrupted(InterruptedException e) {
        Thread.currentThread().interrupt();
        return new BrokerException(Code.CANCELLED, "Interrupted while waiting to publish; nothing was sent.", e);
    }
}
