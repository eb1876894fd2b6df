package dev.serai.server.transport;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;

/**
 * The parts of large responses that wait to be written on one event loop. Netty runs dozens of tasks before it looks at
 * its sockets again, however long they take. So these go in short slices, between which the loop reads requests and
 * writes small responses.
 */
final class WriteQueue {

    static final long SLICE_NANOS = Duration.ofMillis(1).toNanos();
    private static final ThreadLocal<WriteQueue> OF_EVENT_LOOP = ThreadLocal.withInitial(WriteQueue::new);

    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private boolean scheduled;

    private WriteQueue() {}

    /** Runs a write after those that already wait on this thread, whose {@link HttpStream#afterReading} is given. */
    static void add(Executor afterReading, Runnable write) {
        WriteQueue queue = OF_EVENT_LOOP.get();
        queue.waiting.add(write);
        queue.schedule(afterReading);
    }

    private void schedule(Executor afterReading) {
        if (!scheduled && !waiting.isEmpty()) {
            afterReading.execute(() -> writeSlice(afterReading));
            scheduled = true;
        }
    }

    private void writeSlice(Executor afterReading) {
        long start = System.nanoTime();
        try {
            do {
                waiting.remove().run();
            } while (!waiting.isEmpty() && System.nanoTime() - start < SLICE_NANOS);
        } finally {
            scheduled = false;
            schedule(afterReading);
        }
    }
}
