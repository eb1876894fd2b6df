package dev.serai.remote;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.serai.broker.BrokerException.await;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.broker.StateStore;
import dev.serai.broker.StateStore.Change;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * State on this machine, for a broker that is not. A checkpoint is written once the server has confirmed its messages,
 * so a crash between the two repeats them, and never skips them. Nothing is put on disk until the state is first used.
 */
final class LocalState implements StateStore {

    /** A call that the store has, and need not have answered: the next can then share its fsync. */
    private record Made<T extends @Nullable Object>(CompletableFuture<T> answer) {}

    private final Connection connection;
    private final Resources resources;
    private final Outbox outbox;
    private final BrokerClock clock;
    private final Path directory;
    private final Map<String, Long> keepsUntil = new ConcurrentHashMap<>();

    private @Nullable Broker local;
    private boolean closed;

    /** Completes once every call so far has been passed to the store, or has failed. */
    private CompletableFuture<?> passedOn = completedFuture(true);

    LocalState(Connection connection, Resources resources, Outbox outbox, BrokerOptions options) {
        this.connection = connection;
        this.resources = resources;
        this.outbox = outbox;
        clock = options.clock();
        directory = options.dataDirectory().resolve("remote").resolve(connection.address.directoryName());
    }

    @Override
    public CompletableFuture<Optional<ByteString>> get(String key) {
        return inTurn(store -> store.get(key));
    }

    @Override
    public CompletableFuture<List<Entry>> list(String prefix, String after, int max) {
        checkArgument(max > 0, "max must be at least 1");
        return inTurn(store -> store.list(prefix, after, max));
    }

    @Override
    public CompletableFuture<Void> write(List<Change> changes) {
        List<Change> copy = List.copyOf(changes);
        return inTurn(store -> store.write(copy));
    }

    @Override
    public CompletableFuture<List<String>> publish(String topic, List<PubsubMessage> messages, List<Change> changes) {
        List<PubsubMessage> batch = List.copyOf(messages);
        List<Change> copy = List.copyOf(changes);
        return connection.answer(() -> {
            // A directory that cannot be used is found before anything is sent.
            StateStore store = store();
            checkKeeps(topic);
            CompletableFuture<List<String>> published = outbox.publish(topic, batch)
                    .exceptionallyCompose(
                            failure -> Failures.of(connection.address, failure).code() == Code.INVALID_ARGUMENT
                                    ? oneByOne(topic, batch)
                                    : CompletableFuture.failedFuture(failure));
            return after(published, () -> store.write(copy)).thenCompose(written -> published);
        });
    }

    /** The store itself, for entries whose order among the others does not matter. */
    synchronized StateStore store() {
        if (closed) {
            throw Failures.closed();
        }
        if (local == null) {
            local = Brokers.open("file:" + directory, clock);
        }
        return local.state();
    }

    synchronized boolean isClosed() {
        return closed;
    }

    synchronized void close() {
        closed = true;
        if (local != null) {
            local.close();
        }
    }

    /** The wire does not say which messages a schema refused, and a bridge must know, or it could never get past them. */
    private CompletableFuture<List<String>> oneByOne(String topic, List<PubsubMessage> batch) {
        List<CompletableFuture<List<String>>> answers = batch.stream()
                .map(message -> outbox.publish(topic, List.of(message)))
                .toList();
        return CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new))
                .handle((done, anyFailure) -> {
                    List<String> ids = new ArrayList<>();
                    SortedMap<Integer, String> misfits = new TreeMap<>();
                    for (int i = 0; i < answers.size(); i++) {
                        try {
                            ids.addAll(await(answers.get(i)));
                        } catch (BrokerException e) {
                            if (e.code() != Code.INVALID_ARGUMENT) {
                                throw e;
                            }
                            misfits.put(i, String.valueOf(e.getMessage()));
                        }
                    }
                    if (!misfits.isEmpty()) {
                        // Each was a publish of one, and the others have been stored.
                        throw BrokerException.ofMisfits(misfits, 1);
                    }
                    return ids;
                });
    }

    private void checkKeeps(String topic) {
        long now = clock.elapsedMillis();
        if (now < keepsUntil.getOrDefault(topic, now)) {
            return;
        }
        if (!await(resources.keepsMessages(topic))) {
            throw new BrokerException(
                    Code.FAILED_PRECONDITION,
                    topic + " has neither a subscription nor retention, so it would drop these messages.");
        }
        // A bridge would ask with every batch.
        keepsUntil.put(topic, now + RecentAnswers.KEPT.toMillis());
    }

    private <T extends @Nullable Object> CompletableFuture<T> inTurn(Function<StateStore, CompletableFuture<T>> call) {
        return connection.answer(() -> {
            StateStore store = store();
            return after(completedFuture(true), () -> call.apply(store));
        });
    }

    /** Makes a call once the earlier ones have been made, and only if its condition succeeds. */
    private synchronized <T extends @Nullable Object> CompletableFuture<T> after(
            CompletableFuture<?> condition, Supplier<CompletableFuture<T>> call) {
        CompletableFuture<Made<T>> made = passedOn.thenCompose(earlier -> condition)
                .thenApplyAsync(met -> new Made<>(call.get()), connection.callbacks);
        passedOn = made.handle((result, failure) -> true);
        return made.thenCompose(Made::answer);
    }
}
