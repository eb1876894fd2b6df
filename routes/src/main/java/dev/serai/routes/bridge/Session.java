package dev.serai.routes.bridge;

import com.google.protobuf.ByteString;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.StateStore;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One run of {@link Source#read}. Once it is closed, nothing that the source does reaches the store or the status. */
final class Session implements Intake {

    private final Destination destination;
    private final Echoes echoes;
    private final Monitor monitor;
    private final Consumer<Commit> route;
    private final StopSignal stop;
    private final Map<String, Lag> lags = new ConcurrentHashMap<>();
    private final Set<Commit> inFlight = ConcurrentHashMap.newKeySet();
    private @Nullable Throwable failure;
    private boolean closed;

    Session(Destination destination, Echoes echoes, Consumer<Commit> route) {
        this.destination = destination;
        this.echoes = echoes;
        this.monitor = destination.monitor();
        this.route = route;
        this.stop = new StopSignal(destination.clock());
    }

    @Override
    public String bridge() {
        return destination.bridge();
    }

    @Override
    public Optional<ByteString> get(String key) {
        return destination.get(key);
    }

    @Override
    public List<StateStore.Entry> list(String prefix, String after, int max) {
        return destination.list(prefix, after, max);
    }

    @Override
    public Map<String, CheckpointReader> otherBridges() {
        return StoredBridge.namesOf(destination.state(), destination.source(), destination.topic())
                .filter(name -> !name.equals(destination.bridge()))
                .collect(Collectors.toMap(
                        name -> name,
                        name -> StateSlice.checkpointsOf(destination.state(), name, destination.source())));
    }

    @Override
    public Lane newLane() {
        return new Lane() {
            private CompletableFuture<Void> previous = CompletableFuture.completedFuture(null);

            @Override
            public CompletableFuture<Void> submit(Batch batch) throws InterruptedException {
                CompletableFuture<Void> before = previous;
                if (!batch.isEmpty()) {
                    echoes.dropFrom(batch);
                    // Started by the one before it, the batch does not wait for this thread to get a core again.
                    previous = before.isDone() && !before.isCompletedExceptionally()
                            ? store(batch)
                            : before.thenCompose(stored -> store(batch));
                }
                await(before);
                return previous.copy();
            }

            @Override
            public void flush() throws InterruptedException {
                await(previous);
            }

            private static void await(CompletableFuture<Void> stored) throws InterruptedException {
                try {
                    stored.get();
                } catch (ExecutionException e) {
                    throw new IllegalStateException("A batch was not stored", e);
                }
            }
        };
    }

    @Override
    public synchronized void connected() {
        if (!isStopping()) {
            monitor.connected();
        }
    }

    @Override
    public synchronized void disconnected(String reason) {
        if (!isStopping()) {
            monitor.down(reason);
        }
    }

    @Override
    public synchronized void warn(String subject, String sentence) {
        if (!closed) {
            monitor.warn(subject, sentence);
        }
    }

    @Override
    public synchronized void lag(String part, Lag lag) {
        if (!closed) {
            lags.put(part, lag);
            monitor.show(lags);
        }
    }

    @Override
    public void forgetLag(String part) {
        lags.remove(part);
    }

    @Override
    public boolean isStopping() {
        return stop.isRaised();
    }

    @Override
    public boolean pause(Duration duration) throws InterruptedException {
        return stop.pause(duration);
    }

    @Override
    public void onStop(Runnable action) {
        stop.onRaise(action);
    }

    @Override
    public void fail(Throwable cause) {
        synchronized (this) {
            if (failure == null) {
                failure = cause;
            }
        }
        stop.raise();
    }

    @Override
    public BrokerClock clock() {
        return destination.clock();
    }

    void stop() {
        stop.raise();
    }

    void awaitStop() {
        stop.join();
    }

    synchronized @Nullable Throwable failure() {
        return failure;
    }

    /** Refuses further batches, and waits for those in flight, so that the next session reads settled checkpoints. */
    void close() {
        synchronized (this) {
            closed = true;
        }
        inFlight.forEach(commit -> commit.durable().exceptionally(cause -> null).join());
    }

    private CompletableFuture<Void> store(Batch batch) {
        Commit commit = new Commit(() -> destination.write(batch));
        CompletableFuture<Void> settled = commit.durable().whenComplete((stored, cause) -> {
            if (cause != null) {
                fail(cause);
            }
        });
        synchronized (this) {
            if (closed || failure != null) {
                throw new IllegalStateException("The session is over", failure);
            }
            inFlight.add(commit);
        }
        var unused = settled.whenComplete((stored, cause) -> inFlight.remove(commit));
        try {
            route.accept(commit);
        } catch (RuntimeException | Error e) {
            commit.routeEnded(e);
        }
        return settled;
    }
}
