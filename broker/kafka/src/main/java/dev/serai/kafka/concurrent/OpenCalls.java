package dev.serai.kafka.concurrent;

import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.Callbacks;
import dev.serai.broker.internal.concurrent.PendingFutures;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import dev.serai.kafka.client.KafkaFailures;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The calls that a node has accepted and not yet answered. Answers come on callback threads, and a close waits for
 * them.
 */
public final class OpenCalls implements Executor {

    private final Callbacks threads = new Callbacks();
    /** The number of open calls, plus one until {@link #finish} is called. */
    private final AtomicInteger open = new AtomicInteger(1);

    private final CompletableFuture<@Nullable Void> finished = new CompletableFuture<>();
    private final ThreadGuard guard;
    private volatile boolean closed;

    /** Calls are refused once the guard has taken the node down. */
    public OpenCalls(ThreadGuard guard) {
        this.guard = guard;
    }

    /** Runs a task that may block on a callback thread. A close does not wait for it. */
    @Override
    public void execute(Runnable task) {
        threads.execute(task);
    }

    /** Lets the idle threads end, once the node has closed. */
    public void stopIdleThreads() {
        threads.stopIdleThreads();
    }

    /** Makes a call that may block, away from the caller's thread. */
    public <T extends @Nullable Object> CompletableFuture<T> supply(Supplier<T> call) {
        return start(() -> CompletableFuture.supplyAsync(call, threads));
    }

    /** A {@link #supply} with no result. */
    public CompletableFuture<Void> run(Runnable call) {
        return start(() -> CompletableFuture.runAsync(call, threads));
    }

    /** Begins a call on the caller's thread. */
    public <T extends @Nullable Object> CompletableFuture<T> start(Supplier<CompletableFuture<T>> call) {
        return start(call, () -> {});
    }

    /** Also runs something once the caller's callbacks have returned. */
    public <T extends @Nullable Object> CompletableFuture<T> start(
            Supplier<CompletableFuture<T>> call, Runnable afterwards) {
        CompletableFuture<T> work;
        try {
            BrokerException refusal = closed ? KafkaFailures.closed() : guard.failure();
            if (refusal != null) {
                throw refusal;
            }
            work = call.get();
        } catch (RuntimeException refusal) {
            afterwards.run();
            return CompletableFuture.failedFuture(KafkaFailures.of(refusal));
        }
        CompletableFuture<T> answer = new CompletableFuture<>();
        open.incrementAndGet();
        var unused = work.whenCompleteAsync(
                (result, failure) -> {
                    ended();
                    if (failure == null) {
                        answer.complete(result);
                    } else {
                        answer.completeExceptionally(KafkaFailures.of(failure));
                    }
                    afterwards.run();
                },
                threads);
        return answer;
    }

    public boolean isClosed() {
        return closed;
    }

    /** Refuses further calls, and returns false if it was closed already. */
    public synchronized boolean close() {
        boolean first = !closed;
        closed = true;
        return first;
    }

    /** Waits for the calls that are open. It is called once. */
    public void finish(Duration timeout) {
        ended();
        PendingFutures.await(List.of(finished), timeout);
    }

    private void ended() {
        if (open.decrementAndGet() == 0) {
            finished.complete(null);
        }
    }
}
