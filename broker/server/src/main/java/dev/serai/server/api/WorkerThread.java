package dev.serai.server.api;

import com.google.common.util.concurrent.MoreExecutors;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;

/** A thread for work that an event loop must not do. Once closed, it refuses with {@code UNAVAILABLE}. */
final class WorkerThread implements Executor, AutoCloseable {

    private final ExecutorService thread;

    WorkerThread(String name) {
        thread = Executors.newSingleThreadExecutor(threadFactory(name));
    }

    static ThreadFactory threadFactory(String name) {
        return new ThreadFactoryBuilder().setNameFormat(name).setDaemon(true).build();
    }

    @Override
    public void execute(Runnable task) {
        try {
            thread.execute(task);
        } catch (RejectedExecutionException closed) {
            throw Statuses.stopping();
        }
    }

    /** Finishes the work that is waiting. */
    @Override
    public void close() {
        MoreExecutors.shutdownAndAwaitTermination(thread, Duration.ofSeconds(10));
    }
}
