package dev.serai.routes.bridge;

import dev.serai.broker.BrokerClock;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** A request to stop, which ends every pause. */
final class StopSignal {

    private final BrokerClock clock;
    private final CompletableFuture<Void> raised = new CompletableFuture<>();
    private final Set<Thread> paused = ConcurrentHashMap.newKeySet();

    StopSignal(BrokerClock clock) {
        this.clock = clock;
    }

    void raise() {
        raised.complete(null);
        wake();
    }

    /** Has every pause look at its condition again. */
    void wake() {
        paused.forEach(LockSupport::unpark);
    }

    boolean isRaised() {
        return raised.isDone();
    }

    void onRaise(Runnable action) {
        var unused = raised.thenRun(action);
    }

    void join() {
        raised.join();
    }

    /** Waits for the signal, or for this to end in any way. */
    void joinOr(CompletableFuture<?> other) {
        CompletableFuture.anyOf(raised, other).handle((first, failure) -> true).join();
    }

    /** Whether the whole time passed. */
    boolean pause(Duration duration) throws InterruptedException {
        pauseUnless(() -> false, duration);
        return !isRaised();
    }

    /** Also ends once the condition holds. Whoever makes it hold must {@link #wake} this. */
    void pauseUnless(BooleanSupplier condition, Duration duration) throws InterruptedException {
        long end = clock.elapsedMillis() + duration.toMillis();
        paused.add(Thread.currentThread());
        try {
            while (!isRaised() && !condition.getAsBoolean() && clock.elapsedMillis() < end) {
                clock.parkUntil(end);
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
            }
        } finally {
            paused.remove(Thread.currentThread());
        }
    }
}
