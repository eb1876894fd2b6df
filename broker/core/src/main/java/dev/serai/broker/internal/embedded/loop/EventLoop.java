package dev.serai.broker.internal.embedded.loop;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.internal.admin.AttachedBridges;
import dev.serai.broker.internal.concurrent.Callbacks;
import dev.serai.broker.internal.concurrent.CommandQueue;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import dev.serai.broker.internal.delivery.SubscriptionRuntime;
import dev.serai.broker.internal.embedded.admin.StepwiseJob;
import dev.serai.broker.internal.embedded.catalog.LiveTopic;
import dev.serai.broker.internal.embedded.catalog.SubscriptionRuntimes;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.memory.MemoryBudget;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * The one thread that owns the {@link Engine}. Each round takes every waiting command and ends in one write, which is
 * group commit with no fixed linger: a lone publish is written at once, and those that arrive meanwhile share the next
 * fsync. {@link GroupCommitWindow} keeps them together.
 *
 * <p>If a round fails, memory and disk may disagree, and a failed fsync cannot be retried. So the engine is thrown
 * away, and a new one recovers from the store as after a crash. Subscribers stay attached. If that
 * recovery fails in its turn, as it can for lack of memory, the broker is down for good.
 */
public final class EventLoop {

    private final Logger log = SummarizingLogger.of(EventLoop.class);

    private static final long REOPEN_PAUSE_MILLIS = 1_000;
    private static final long COMMIT_WINDOW_STEP_NANOS = 50_000;
    public static final String CLOSED = "The broker is closed.";

    private final Supplier<Store> stores;
    private final MemoryBudget budget;
    private final BrokerClock clock;
    private final ThreadGuard guard = new ThreadGuard("The broker", this::end);
    private final Thread thread = ThreadGuard.daemon("serai-engine", this::run);
    private final Callbacks callbacks = new Callbacks();
    private final GroupCommitWindow commitWindow = new GroupCommitWindow();
    private final PublishBudget publishBudget;
    private final SubscriptionRuntimes runtimes;
    private final AttachedBridges bridges = new AttachedBridges();
    private final List<Consumer<String>> watchers = new CopyOnWriteArrayList<>();

    /** Bounded by the publish budget and by flow control. */
    private final CommandQueue<Command> submitted;

    private final List<Command> round = new ArrayList<>();

    /** The commands that the last round did not finish, in the order of their calls. */
    private final List<Command> unfinished = new ArrayList<>();

    /** How many of the round's commands have been notified of its commit. */
    private int notified;

    private volatile @Nullable Engine engine;
    private volatile String outage = CLOSED;
    private volatile boolean ended;
    private long reopenAtMillis = Long.MIN_VALUE;
    private boolean crashAfterRound;

    private EventLoop(Supplier<Store> stores, MemoryBudget budget, BrokerClock clock) {
        this.stores = stores;
        this.budget = budget;
        this.clock = clock;
        submitted = new CommandQueue<>(thread, clock);
        publishBudget = new PublishBudget(budget, callbacks, commitWindow);
        runtimes = new SubscriptionRuntimes(this::submit, budget, clock, callbacks);
    }

    /** Recovers the store on the calling thread, so that a failure reaches the caller, and starts the loop. */
    public static EventLoop start(Supplier<Store> stores, MemoryBudget budget, BrokerClock clock) {
        EventLoop loop = new EventLoop(stores, budget, clock);
        loop.engine = loop.openEngine(true);

        loop.thread.start();
        return loop;
    }

    /** The threads on which callers get their answers. */
    public Callbacks callbacks() {
        return callbacks;
    }

    public BrokerClock clock() {
        return clock;
    }

    public MemoryBudget budget() {
        return budget;
    }

    public AttachedBridges bridges() {
        return bridges;
    }

    /** See {@link Broker#watchSubscriptions}. */
    public Broker.Watch watch(Consumer<String> watcher) {
        watchers.add(watcher);
        return () -> watchers.remove(watcher);
    }

    private void notifyWatchers(String subscription) {
        watchers.forEach(watcher -> callbacks.execute(() -> watcher.accept(subscription)));
    }

    /**
     * Like {@link #change}, for a change that writes this many bytes. The caller waits here while too much is
     * unwritten.
     */
    public <T extends @Nullable Object> CompletableFuture<T> store(long bytes, Function<Engine, T> action) {
        return call(publishBudget.admit(bytes, current -> current.withDiskSpace(bytes, action)));
    }

    /**
     * Like {@link #store}, for a change that also acks messages of these subscriptions. See {@link
     * SubscriptionCommand#ofCommit}. Acks free space, so a change that adds no bytes is made even on a full disk.
     */
    public <T> CompletableFuture<T> commit(List<String> subscriptions, long bytes, Function<Engine, T> action) {
        Call<T> call = publishBudget.admit(bytes, current -> {
            T result = bytes == 0 ? action.apply(current) : current.withDiskSpace(bytes, action);
            current.sync();
            return result;
        });
        submit(SubscriptionCommand.ofCommit(subscriptions, call));
        return call.answer();
    }

    public BrokerHealth health() {
        BrokerException fatal = guard.failure();
        if (fatal != null) {
            return new BrokerHealth(BrokerHealth.State.DOWN, String.valueOf(fatal.getMessage()));
        }
        Engine current = engine;
        return current == null ? new BrokerHealth(BrokerHealth.State.DOWN, outage) : current.health();
    }

    /** The topic with this name, or null. Safe from any thread, and it sees every change that has been answered. */
    public @Nullable LiveTopic findTopic(String name) {
        Engine current = engine;
        return current == null ? null : current.catalog().findTopic(name);
    }

    /** The failure of a call to a broker that is closed. */
    public static BrokerException closed() {
        return new BrokerException(Code.UNAVAILABLE, CLOSED);
    }

    /** Changes the engine's state, and answers once the change is written. */
    public <T extends @Nullable Object> CompletableFuture<T> change(Function<Engine, T> action) {
        return call(new Call<>(callbacks, action));
    }

    /** Reads the engine's state once all that came before is written. */
    public <T> CompletableFuture<T> read(Function<Engine, T> action) {
        return call(Call.afterCommit(callbacks, action));
    }

    /** Like {@link #change(Function)}, but it waits for an earlier seek of this subscription. */
    public <T extends @Nullable Object> CompletableFuture<T> change(String subscription, Function<Engine, T> action) {
        return call(subscription, new Call<>(callbacks, action));
    }

    /** Like {@link #read(Function)}, but it waits for an earlier seek of this subscription. */
    public <T> CompletableFuture<T> read(String subscription, Function<Engine, T> action) {
        return call(subscription, Call.afterCommit(callbacks, action));
    }

    /** Starts a job, and answers with it once its last step is written. */
    public <J extends StepwiseJob> CompletableFuture<J> runInSteps(Function<Engine, J> start) {
        return call(new StepwiseCall<>(callbacks, start));
    }

    private <T extends @Nullable Object> CompletableFuture<T> call(String subscription, Call<T> call) {
        submit(new SubscriptionCommand(subscription, call));
        return call.answer();
    }

    private <T extends @Nullable Object> CompletableFuture<T> call(Call<T> call) {
        submit(call);
        return call.answer();
    }

    private void submit(Command command) {
        submitted.add(command);
        if (ended) {
            abortSubmitted(Objects.requireNonNullElseGet(guard.failure(), EventLoop::closed));
        }
    }

    /** For tests: throws the engine away after the next round, and loads the store as a new process would. */
    public CompletableFuture<Void> crash() {
        // The second call comes after that round, so the new engine answers it.
        return change(current -> crashAfterRound = true)
                .thenCompose(written -> read(Engine::health))
                .thenRun(() -> {});
    }

    /** Finishes what was submitted, and closes the store. */
    public void close() {
        submitted.close();
        Uninterruptibles.joinUninterruptibly(thread);
    }

    private void run() {
        guard.guarded(this::runUntilClosed).run();
        if (!ended) {
            end(closed());
        }
    }

    private void runUntilClosed() {
        boolean last;
        do {
            last = submitted.isClosed();
            step(last);
        } while (!last || hasWorkToFinish());
    }

    private boolean hasWorkToFinish() {
        Engine current = engine;
        return !unfinished.isEmpty() || (current != null && current.deadLettersMayWait());
    }

    /** Those who wait are told first, since the state of an engine that has failed may make any later step throw. */
    private void end(BrokerException why) {
        ended = true;
        try {
            abortRound(why);
            abortSubmitted(why);
            runtimes.forEach(runtime -> runtime.stop(why));
        } finally {
            discardEngine(String.valueOf(why.getMessage()));
            callbacks.stopIdleThreads();
        }
    }

    private void step(boolean last) {
        Engine current = engine;
        try {
            if (current != null) {
                runRound(current, last);
                if (crashAfterRound) {
                    crashAfterRound = false;
                    abandonEngine("The broker has crashed.", null);
                    engine = openEngine(true);
                } else if (unfinished.isEmpty()) {
                    submitted.await(current.nextWakeMillis());
                }
            } else if (clock.elapsedMillis() >= reopenAtMillis) {
                reopen();
            } else {
                abortSubmitted(new BrokerException(Code.UNAVAILABLE, outage));
                submitted.await(reopenAtMillis);
            }
        } catch (RuntimeException | Error failure) {
            String why = "The store failed and is being reopened: " + failure.getMessage() + ".";
            log.error(why, failure);
            abandonEngine(why, failure);
        }
    }

    /** Hands nothing back, so the store keeps the leases as they are. */
    private void abandonEngine(String why, @Nullable Throwable cause) {
        discardEngine(why);
        runtimes.forEach(SubscriptionRuntime::reset);
        abortRound(new BrokerException(Code.UNAVAILABLE, why + " The call may have taken effect.", cause));
    }

    private void runRound(Engine current, boolean last) {
        applySubmitted(current);
        while (commitWindow.waits(System.nanoTime())) {
            LockSupport.parkNanos(COMMIT_WINDOW_STEP_NANOS);
            applySubmitted(current);
        }
        if (last) {
            runtimes.forEach(runtime -> runtime.stop(closed()));
            current.sync();
        }
        long started = System.nanoTime();
        current.commit();
        commitWindow.written(started, System.nanoTime());
        for (; notified < round.size(); notified++) {
            Command command = round.get(notified);
            if (command.isFinished()) {
                command.committed(current);
            } else {
                unfinished.add(command);
            }
        }
        endRound();
    }

    /** The clock is read after the commands are taken, so that none finds it behind its own time. */
    private void applySubmitted(Engine current) {
        int first = round.size();
        takeUnfinished();
        for (Command command = submitted.poll(); command != null; command = submitted.poll()) {
            round.add(command);
        }
        if (first == 0 || round.size() > first) {
            current.begin();
        }
        for (int i = first; i < round.size(); i++) {
            round.get(i).apply(current);
        }
    }

    private void takeUnfinished() {
        round.addAll(unfinished);
        unfinished.clear();
    }

    private void abortRound(BrokerException why) {
        takeUnfinished();
        for (; notified < round.size(); notified++) {
            round.get(notified).aborted(why);
        }
        endRound();
    }

    private void endRound() {
        callbacks.wake();
        round.clear();
        notified = 0;
    }

    private void reopen() {
        reopenAtMillis = clock.elapsedMillis() + REOPEN_PAUSE_MILLIS;
        engine = openEngine(false);
        log.info("The store has been reopened. What was in flight will be delivered again.");
    }

    private void discardEngine(String why) {
        Engine current = engine;
        outage = why;
        engine = null;
        if (current != null) {
            try {
                runtimes.forEach(runtime -> runtime.failStreams(new BrokerException(Code.UNAVAILABLE, why)));
            } finally {
                current.close();
            }
        }
    }

    private Engine openEngine(boolean newProcess) {
        return Engine.open(stores.get(), budget, clock, runtimes, this::notifyWatchers, newProcess);
    }

    private void submit(String subscription, Runnable action, Consumer<BrokerException> onFailure) {
        submit(new SubscriptionCommand(subscription, new Command() {
            @Override
            public void apply(Engine current) {
                action.run();
            }

            @Override
            public void aborted(BrokerException why) {
                onFailure.accept(why);
            }
        }));
    }

    private void abortSubmitted(BrokerException why) {
        for (Command command = submitted.poll(); command != null; command = submitted.poll()) {
            command.aborted(why);
        }
    }
}
