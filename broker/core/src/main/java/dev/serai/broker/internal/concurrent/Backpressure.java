package dev.serai.broker.internal.concurrent;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import java.util.concurrent.Semaphore;

/** Makes publishers wait while too many bytes are unwritten, or too many callbacks unfinished. */
public final class Backpressure {

    /** The most bytes that wait to be written. */
    public static final int MAX_UNWRITTEN_BYTES = 32 << 20;

    /** Each may block a thread in its callback, so this bounds the threads too. */
    private static final int MAX_UNANSWERED_CALLS = 4096;

    /** The part of the limits that one publish holds. Each of its methods is called once. */
    public final class Permit {
        private final int heldBytes;
        private final int heldCalls;

        private Permit(int heldBytes, int heldCalls) {
            this.heldBytes = heldBytes;
            this.heldCalls = heldCalls;
        }

        /** The messages have been written, or never will be. */
        public void written() {
            bytes.release(heldBytes);
        }

        /** The caller's callback has returned. */
        public void answered() {
            calls.release(heldCalls);
        }
    }

    // Fair, or small publishes could starve a large one.
    private final Semaphore bytes = new Semaphore(MAX_UNWRITTEN_BYTES, true);
    private final Semaphore calls = new Semaphore(MAX_UNANSWERED_CALLS);

    /**
     * Waits until the limits allow a publish of this many bytes.
     *
     * @throws BrokerException if the thread is interrupted
     */
    public Permit admit(long size) {
        // A batch larger than the whole budget goes alone.
        int heldBytes = (int) Math.min(size, MAX_UNWRITTEN_BYTES);
        // A callback that publishes already holds a permit; waiting for a second could deadlock.
        int heldCalls = Callbacks.isCallbackThread() ? 0 : 1;
        acquire(calls, heldCalls);
        try {
            acquire(bytes, heldBytes);
        } catch (BrokerException interrupted) {
            calls.release(heldCalls);
            throw interrupted;
        }
        return new Permit(heldBytes, heldCalls);
    }

    private static void acquire(Semaphore semaphore, int amount) {
        try {
            semaphore.acquire(amount);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BrokerException(Code.CANCELLED, "Interrupted while waiting to publish; nothing was sent.", e);
        }
    }
}
