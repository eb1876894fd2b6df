package dev.serai.kafka;

import dev.serai.broker.BrokerClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one thread that owns a node's delivery state. It never waits for Kafka, and runs no user code. */
final class Loop {

    private static final Logger LOG = LoggerFactory.getLogger(Loop.class);

    /** Ends a round even if commands keep coming. */
    private static final int MAX_ROUND = 4_096;

    private final BrokerClock clock;
    private final LongUnaryOperator endRound;
    private final Thread thread = Clients.threads("delivery").newThread(this::work);
    private final Queue<Runnable> submitted = new ConcurrentLinkedQueue<>();
    private final Unfinished unanswered = new Unfinished();
    private final List<Runnable> answers = new ArrayList<>();
    private volatile boolean parked;
    private volatile boolean closed;

    /** {@code endRound} is told the time, and returns when the next round is due if no command comes first. */
    Loop(BrokerClock clock, LongUnaryOperator endRound) {
        this.clock = clock;
        this.endRound = endRound;
    }

    void start() {
        thread.start();
    }

    void submit(Runnable command) {
        if (!closed) {
            submitted.add(command);
            if (parked) {
                parked = false;
                LockSupport.unpark(thread);
            }
        }
    }

    /** Has the next round run a command, without bringing that round forward. */
    void defer(Runnable command) {
        if (!closed) {
            submitted.add(command);
        }
    }

    /** Answers on the loop's thread, after the round in which the action ran. */
    <T extends @Nullable Object> CompletableFuture<T> call(Supplier<T> action) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        unanswered.add(answer);

        submit(() -> {
            try {
                T result = action.get();
                answers.add(() -> answer.complete(result));
            } catch (RuntimeException e) {
                answer.completeExceptionally(e);
            }
        });
        if (closed) {
            answer.completeExceptionally(Failures.closed());
        }
        return answer;
    }

    /** Starts something on the loop's thread, and answers when that ends. */
    @SuppressWarnings("FutureReturnValueIgnored") // The inner future is composed at once.
    CompletableFuture<Void> begin(Supplier<CompletableFuture<Void>> action) {
        return call(action).thenCompose(begun -> begun);
    }

    CompletableFuture<Void> run(Runnable action) {
        return this.<@Nullable Void>call(() -> {
            action.run();
            return null;
        });
    }

    /** Waits until all that was submitted, and the time, have been acted on. */
    void pass() {
        Failures.await(run(() -> {}));
    }

    void close() {
        closed = true;
        LockSupport.unpark(thread);
    }

    boolean isClosed() {
        return closed;
    }

    private void work() {
        try {
            while (!closed) {
                long next = round();
                parked = true;
                if (submitted.isEmpty() && !closed) {
                    // A bounded time, so that turning it into nanoseconds cannot overflow.
                    clock.parkUntil(Math.min(
                            next, clock.elapsedMillis() + Duration.ofHours(1).toMillis()));
                    Thread.interrupted();
                }
                parked = false;
            }
        } finally {
            closed = true;
            unanswered.all().forEach(answer -> answer.completeExceptionally(Failures.closed()));
        }
    }

    private long round() {
        for (int done = 0; done < MAX_ROUND && !submitted.isEmpty(); done++) {
            try {
                submitted.remove().run();
            } catch (RuntimeException e) {
                LOG.error("A command of the delivery thread failed.", e);
            }
        }
        long next = endRound.applyAsLong(clock.elapsedMillis());
        answers.forEach(Runnable::run);
        answers.clear();
        return next;
    }
}
