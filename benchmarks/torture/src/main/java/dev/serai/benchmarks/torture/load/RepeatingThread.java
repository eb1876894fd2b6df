package dev.serai.benchmarks.torture.load;

import com.google.common.util.concurrent.Uninterruptibles;

/** A thread that repeats a step until it is closed. */
public final class RepeatingThread implements AutoCloseable {

    /** What the thread repeats. */
    public interface Step {
        /** Runs once. */
        void run() throws InterruptedException;
    }

    private final Thread thread;
    private volatile boolean closed;

    /** Starts the thread. */
    public RepeatingThread(String name, Step step) {
        thread = new Thread(() -> repeat(step), name);
        thread.setDaemon(true);
        thread.start();
    }

    private void repeat(Step step) {
        try {
            while (!closed) {
                step.run();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Waits for the present step to end. */
    @Override
    public void close() {
        closed = true;
        Uninterruptibles.joinUninterruptibly(thread);
    }
}
