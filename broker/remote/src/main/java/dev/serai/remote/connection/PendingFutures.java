package dev.serai.remote.connection;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.serai.broker.BrokerException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A set of futures that have not completed yet. It is thread-safe. */
@SuppressWarnings("CollectionUndefinedEquality") // A future equals only itself, which is what is wanted.
public final class PendingFutures {

    private final Set<CompletableFuture<?>> pending = ConcurrentHashMap.newKeySet();

    @CanIgnoreReturnValue
    public <T extends @Nullable Object> CompletableFuture<T> add(CompletableFuture<T> future) {
        if (pending.add(future)) {
            var unused = future.whenComplete((result, failure) -> pending.remove(future));
        }
        return future;
    }

    /** Completes once all the futures that are pending now have completed. It never fails. */
    public CompletableFuture<?> whenAllDone() {
        return CompletableFuture.allOf(pending.toArray(CompletableFuture<?>[]::new))
                .handle((result, failure) -> true);
    }

    void failAll(BrokerException failure) {
        pending.forEach(future -> future.completeExceptionally(failure));
    }
}
