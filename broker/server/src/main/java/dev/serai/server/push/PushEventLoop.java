package dev.serai.server.push;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;

/**
 * The one thread that owns the state of every push subscription, with timers on the broker's clock. It never blocks.
 */
final class PushEventLoop implements Executor {

    private static final long IDLE_MILLIS = 3_600_000;

    record Timer(long dueMillis, long sequence, Runnable task) {}

    private final BrokerClock clock;
    private final ThreadGuard guard;
    private final Thread thread = ThreadGuard.daemon("serai-push", this::run);
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final NavigableSet<Timer> timers =
            new TreeSet<>(Comparator.comparingLong(Timer::dueMillis).thenComparingLong(Timer::sequence));
    private long sequence;
    private volatile boolean stopped;

    /** A task that throws may leave a subscription waiting for ever, so it is reported to the guard. */
    PushEventLoop(BrokerClock clock, ThreadGuard guard) {
        this.guard = guard;
        this.clock = clock;
    }

    void start() {

        thread.start();
    }

    /** Safe from any thread. */
    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        LockSupport.unpark(thread);
    }

    BrokerClock clock() {
        return clock;
    }

    long now() {
        return clock.elapsedMillis();
    }

    @CanIgnoreReturnValue
    Timer after(long millis, Runnable task) {
        Timer timer = new Timer(now() + millis, sequence++, task);
        timers.add(timer);
        return timer;
    }

    void cancel(Timer timer) {
        timers.remove(timer);
    }

    /** Runs the tasks that are waiting, and ends the thread. */
    void stop() {
        execute(() -> stopped = true);
        Uninterruptibles.joinUninterruptibly(thread);
    }

    private void run() {
        Runnable step = guard.guarded(this::step);
        while (!stopped || !tasks.isEmpty()) {
            step.run();
        }
    }

    private void step() {
        long due = timers.isEmpty() ? now() + IDLE_MILLIS : timers.first().dueMillis();
        Runnable task = due <= now() ? takeTimer() : tasks.poll();
        if (task == null) {
            clock.parkUntil(due);
            // With the interrupt flag set, parking would return at once, and this loop would spin.
            Thread.interrupted();
        } else {
            task.run();
        }
    }

    private Runnable takeTimer() {
        Timer timer = timers.first();
        timers.remove(timer);
        return timer.task();
    }
}
