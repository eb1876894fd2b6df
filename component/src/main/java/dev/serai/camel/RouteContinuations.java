package dev.serai.camel;

import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Limits the broker's threads on which one producer's exchanges go on along their route. A slow step after a publish would
 * otherwise take a thread for each exchange.
 *
 * <p>While all are busy, the producer's callers must do that work themselves. That slows them, which bounds the queue here.
 * It also prevents a deadlock: the last thread to call the producer again, and wait for that exchange, does not queue it.
 */
final class RouteContinuations {

    static final int MAX_THREADS = 64;

    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private volatile int threads;

    boolean areAllThreadsBusy() {
        return threads == MAX_THREADS;
    }

    /** Runs a continuation on this thread, and then those that wait. If all threads are busy, one of them runs it later. */
    void run(Runnable continuation) {
        for (Runnable next = enter(continuation); next != null; next = nextOrLeave()) {
            try {
                next.run();
            } catch (RuntimeException | Error e) {
                // The others must still run.
                Thread thread = Thread.currentThread();
                thread.getUncaughtExceptionHandler().uncaughtException(thread, e);
            }
            // One exchange's interrupt must not fail the next one.
            Thread.interrupted();
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Written under the lock.
    private synchronized @Nullable Runnable enter(Runnable continuation) {
        if (areAllThreadsBusy()) {
            waiting.add(continuation);
            return null;
        }
        threads++;
        return continuation;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Written under the lock.
    private synchronized @Nullable Runnable nextOrLeave() {
        Runnable next = waiting.poll();
        if (next == null) {
            threads--;
        }
        return next;
    }
}
