package dev.serai.remote.connection;

import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.PendingFutures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the calls that a user makes on the broker, by the rules that every broker keeps: a call fails only through its
 * future, with a {@link BrokerException}, and the future completes on a thread that may block. It also tracks the
 * calls, so that the broker can wait for them when it closes.
 */
public final class UserCalls {

    private final BrokerAddress address;
    private final Executor callbacks;
    private final PendingFutures pending = new PendingFutures();
    private final AtomicBoolean stopped = new AtomicBoolean();

    public UserCalls(BrokerAddress address, Executor callbacks) {
        this.address = address;
        this.callbacks = callbacks;
    }

    /** Starts a call on this thread, and passes its result to a callback thread. */
    public <T extends @Nullable Object> CompletableFuture<T> run(Supplier<CompletableFuture<T>> call) {
        return start(() -> {
            CompletableFuture<T> answer = new CompletableFuture<>();
            var unused = track(call.get())
                    .whenCompleteAsync(
                            (result, failure) -> {
                                if (failure == null) {
                                    answer.complete(result);
                                } else {
                                    answer.completeExceptionally(RemoteFailures.of(address, failure));
                                }
                            },
                            callbacks);
            return answer;
        });
    }

    /** Like {@link #run}, for a call whose result the user does not get. */
    public CompletableFuture<Void> runVoid(Supplier<CompletableFuture<?>> call) {
        return run(() -> call.get().thenRun(() -> {}));
    }

    /**
     * Starts a call that tracks itself and uses a callback thread itself. If it throws, or the broker is closing, the
     * result is a failed future.
     */
    public <T extends @Nullable Object> CompletableFuture<T> start(Supplier<CompletableFuture<T>> call) {
        try {
            return stopped.get() ? failedFuture(RemoteFailures.closed()) : call.get();
        } catch (BrokerException refusal) {
            return failedFuture(refusal);
        }
    }

    /** Makes {@link #whenAllDone} wait for this work. */
    @CanIgnoreReturnValue
    public <T extends @Nullable Object> CompletableFuture<T> track(CompletableFuture<T> work) {
        return pending.add(work);
    }

    /** Completes once the calls made so far have ended. It never fails. */
    public CompletableFuture<?> whenAllDone() {
        return pending.whenAllDone();
    }

    /** Refuses new calls from now on. Returns false if they were refused already. */
    public boolean stop() {
        return stopped.compareAndSet(false, true);
    }

    public boolean isStopped() {
        return stopped.get();
    }
}
