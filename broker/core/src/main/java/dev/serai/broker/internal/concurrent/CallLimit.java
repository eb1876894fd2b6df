package dev.serai.broker.internal.concurrent;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import java.util.concurrent.Semaphore;

/** Makes publishers wait while too many callbacks are unfinished, since each of those may block a thread. */
public final class CallLimit {

    /** A publish from a callback can pass this limit. */
    public static final int MAX_UNANSWERED_CALLS = 4096;

    @SuppressWarnings("serial")
    private static final class Permits extends Semaphore {
        Permits() {
            super(MAX_UNANSWERED_CALLS);
        }

        void acquireBeyondLimit() {
            reducePermits(1);
        }
    }

    private final Permits permits = new Permits();

    /**
     * Waits until another call may begin.
     *
     * @throws BrokerException if the thread is interrupted
     */
    public void acquire() {
        if (Callbacks.isCallbackThread()) {
            // Its callback may hold a permit, so waiting could deadlock. Others wait for longer in its place.
            permits.acquireBeyondLimit();
            return;
        }
        try {
            permits.acquire();
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    /** A caller's callback has returned. */
    public void release() {
        permits.release();
    }

    /** Restores the thread's interrupt, and returns the failure of a publisher whose wait it has ended. */
    public static BrokerException interrupted(InterruptedException e) {
        Thread.currentThread().interrupt();
        return new BrokerException(Code.CANCELLED, "Interrupted while waiting to publish; nothing was sent.", e);
    }
}
