package dev.serai.kafka.concurrent;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Futures that have not ended yet. Safe for any number of threads. */
public final class PendingFutures {

    private final Map<Object, CompletableFuture<?>> futures = new ConcurrentHashMap<>();

    /** Waits, for the timeout at most, until these have ended in any way. */
    public static void await(Collection<? extends CompletableFuture<?>> futures, Duration timeout) {
        CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
                .handle((result, failure) -> true)
                .completeOnTimeout(false, timeout.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    public void add(CompletableFuture<?> future) {
        Object key = new Object();
        futures.put(key, future);
        var unused = future.whenComplete((result, failure) -> futures.remove(key));
    }

    public List<CompletableFuture<?>> all() {
        return new ArrayList<>(futures.values());
    }
}
