package dev.serai.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.base.Throwables;
import com.google.protobuf.ByteString;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.StateStore;
import dev.serai.broker.StateStore.Change;
import dev.serai.broker.internal.deduplication.DeduplicationKey;
import dev.serai.broker.internal.deduplication.ProcessedKeyStore;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The deduplication keys of acked messages, in the local store until they expire. An entry's name ends in its expiry,
 * so sweeping away an old one cannot touch a later one for the same key.
 */
final class LocalProcessedKeys implements ProcessedKeyStore {

    private static final Logger LOG = LoggerFactory.getLogger(LocalProcessedKeys.class);

    private static final String KEYS = "processed/keys/";
    private static final String EXPIRIES = "processed/expiries/";
    private static final int SWEPT_AT_ONCE = 1_024;
    private static final long SWEEP_INTERVAL_MILLIS = 60_000;

    private final LocalState state;
    private final BrokerClock clock;
    private final AtomicLong nextSweep = new AtomicLong(Long.MIN_VALUE);

    LocalProcessedKeys(LocalState state, BrokerClock clock) {
        this.state = state;
        this.clock = clock;
    }

    /** All subscriptions share the store, so a key's digest covers the subscription's name too. */
    static DeduplicationKey keyOf(String subscription, String text, Duration retention) {
        return DeduplicationKey.of(subscription + "\n" + text, retention);
    }

    @Override
    public CompletableFuture<Boolean> contains(DeduplicationKey key) {
        StateStore store = state.store();
        long due = nextSweep.get();
        long now = clock.elapsedMillis();
        if (now >= due && nextSweep.compareAndSet(due, now + SWEEP_INTERVAL_MILLIS)) {
            warnOfFailure(sweep(store, ""));
        }
        String prefix = KEYS + key.digest() + "/";
        return store.list(prefix, prefix + time(clock.wallMillis()), 1).thenApply(later -> !later.isEmpty());
    }

    @Override
    public void add(DeduplicationKey key) {
        String expiry = time(clock.wallMillis() + Lease.millis(key.retention()));
        String entry = KEYS + key.digest() + "/" + expiry;
        warnOfFailure(state.store()
                .write(List.of(
                        new Change(entry, ByteString.EMPTY),
                        new Change(EXPIRIES + expiry + "/" + key.digest(), ByteString.copyFromUtf8(entry)))));
    }

    private CompletableFuture<?> sweep(StateStore store, String after) {
        String now = EXPIRIES + time(clock.wallMillis());
        return store.list(EXPIRIES, after, SWEPT_AT_ONCE).thenCompose(page -> {
            List<StateStore.Entry> due = page.stream()
                    .filter(entry -> entry.key().compareTo(now) < 0)
                    .toList();
            if (due.isEmpty()) {
                return completedFuture(true);
            }
            List<Change> deletions = due.stream()
                    .flatMap(entry -> Stream.of(entry.key(), entry.value().toStringUtf8()))
                    .map(key -> new Change(key, null))
                    .toList();
            return store.write(deletions)
                    .thenCompose(done -> sweep(store, due.get(due.size() - 1).key()))
                    .thenApply(done -> true);
        });
    }

    private static String time(long millis) {
        return HexFormat.of().toHexDigits(millis);
    }

    private void warnOfFailure(CompletableFuture<?> write) {
        var unused = write.whenComplete((done, failure) -> {
            if (failure != null && !state.isClosed()) {
                LOG.warn(
                        "Deduplication keys cannot be stored: {}",
                        Throwables.getRootCause(failure).getMessage());
            }
        });
    }
}
