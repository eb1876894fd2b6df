package dev.serai.kafka.group;

import static java.util.Objects.requireNonNullElseGet;

import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.CommandQueue;
import dev.serai.broker.internal.concurrent.PendingFutures;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.kafka.client.KafkaClients;
import dev.serai.kafka.client.KafkaFailures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** The one thread that owns a node's delivery state. It never waits for Kafka, and runs no user code. */
public final class DeliveryLoop {

    private final Logger log = SummarizingLogger.of(DeliveryLoop.class);

    /** Ends a round even if commands keep coming. */
    private static final int MAX_ROUND = 4_096;

    private final BrokerClock clock;
    private final ThreadGuard guard;
    private LongUnaryOperator endRound = now -> Long.MAX_VALUE;
    private Consumer<BrokerException> onDown = why -> {};
    private final Thread thread = KafkaClients.threads("delivery").newThread(this::run);
    private final CommandQueue<Runnable> submitted;
    private final PendingFutures unanswered = new PendingFutures();
    private final List<Runnable> answers = new ArrayList<>();

    public DeliveryLoop(BrokerClock clock, ThreadGuard guard) {
        this.guard = guard;
        this.clock = clock;
        submitted = new CommandQueue<>(thread, clock);
    }

    /**
     * Starts the thread.
     *
     * @param endOfRound is told the time, and returns when the next round is due if no command comes
     * @param onDown the thread's last work, if it or any other thread of the guard has failed
     */
    public void start(LongUnaryOperator endOfRound, Consumer<BrokerException> onDown) {
        endRound = endOfRound;
        this.onDown = onDown;
        thread.start();
    }

    public void submit(Runnable command) {
        if (!isClosed()) {
            submitted.add(command);
        }
    }

    /** Has the next round run a command, without bringing that round forward. */
    void defer(Runnable command) {
        if (!isClosed()) {
            submitted.addWithoutWaking(command);
        }
    }

    /** Answers on the loop's thread, after the round in which the action ran. */
    public <T extends @Nullable Object> CompletableFuture<T> call(Supplier<T> action) {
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
        if (isClosed()) {
            answer.completeExceptionally(whyClosed());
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
    public void awaitRound() {
        KafkaFailures.await(run(() -> {}));
    }

    public void close() {
        submitted.close();
    }

    public boolean isClosed() {
        return submitted.isClosed();
    }

    private void run() {
        guard.guarded(this::work).run();
        close();
        unanswered.failAll(whyClosed());
        BrokerException failure = guard.failure();
        if (failure != null) {
            onDown.accept(failure);
        }
    }

    private BrokerException whyClosed() {
        return requireNonNullElseGet(guard.failure(), KafkaFailures::closed);
    }

    private void work() {
        while (!isClosed()) {
            long next = round();
            // A bounded time, so that turning it into nanoseconds cannot overflow.
            submitted.await(
                    Math.min(next, clock.elapsedMillis() + Duration.ofHours(1).toMillis()));
        }
    }

    private long round() {
        for (int done = 0; done < MAX_ROUND; done++) {
            Runnable command = submitted.poll();
            if (command == null) {
                break;
            }
            try {
                command.run();
            } catch (RuntimeException e) {
                log.error("A command of the delivery thread failed.", e);
            }
        }
        long next = endRound.applyAsLong(clock.elapsedMillis());
        answers.forEach(Runnable::run);
        answers.clear();
        return next;
    }
}
