package dev.serai.server.api;

import com.google.common.util.concurrent.MoreExecutors;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * A fixed number of threads for work that an event loop must not do. Small and large requests have different threads, so
 * the small ones never wait behind the large. Once closed, it refuses with {@code UNAVAILABLE}.
 */
public final class Workers implements AutoCloseable {

    /** The size up to which a request counts as small. */
    public static final int MAX_SMALL_BYTES = 64 << 10;

    private final ExecutorService small;
    private final ExecutorService large;

    /** Threads start as they are needed. */
    public Workers(String name, int smallThreads, int largeThreads) {
        small = newPool(name, smallThreads);
        large = newPool(name + "-large", largeThreads);
    }

    /** The threads for a request of this size. */
    public Executor forSize(long bytes) {
        return bytes <= MAX_SMALL_BYTES ? small : large;
    }

    /** Finishes the work that is waiting. */
    @Override
    public void close() {
        MoreExecutors.shutdownAndAwaitTermination(small, Duration.ofSeconds(10));
        MoreExecutors.shutdownAndAwaitTermination(large, Duration.ofSeconds(10));
    }

    /** A pool whose idle threads end. Its queue has no limit, so each task must belong to something that holds memory of the budget. */
    public static ExecutorService newPool(String name, int threads) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads,
                threads,
                1,
                TimeUnit.MINUTES,
                new LinkedBlockingQueue<>(),
                work -> ThreadGuard.daemon(name, work),
                (task, closed) -> {
                    throw Statuses.stopping();
                });
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
