package dev.serai.remote.state;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.base.Throwables;
import com.google.common.math.LongMath;
import com.google.protobuf.ByteString;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.StateStore;
import dev.serai.broker.StateStore.Change;
import dev.serai.broker.internal.deduplication.DeduplicationKey;
import dev.serai.broker.internal.deduplication.ProcessedKeyStore;
import dev.serai.broker.internal.log.SummarizingLogger;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.slf4j.Logger;

/**
 * The deduplication keys of processed messages, kept in the local state store until they expire. An entry's name ends
 * in its expiry time, so deleting an expired entry cannot touch a newer one for the same key.
 */
public final class LocalProcessedKeys implements ProcessedKeyStore {

    private static final Logger LOG = SummarizingLogger.of(LocalProcessedKeys.class);

    private static final String KEYS = "processed/keys/";
    private static final String EXPIRIES = "processed/expiries/";
    private static final int CLEANUP_BATCH_SIZE = 1_024;
    private static final long CLEANUP_INTERVAL_MILLIS = 60_000;

    private final LocalStateStore state;
    private final BrokerClock clock;
    private final AtomicLong nextCleanup = new AtomicLong(Long.MIN_VALUE);

    public LocalProcessedKeys(LocalStateStore state, BrokerClock clock) {
        this.state = state;
        this.clock = clock;
    }

    /** All subscriptions share this store, so the digest of a key covers the subscription's name too. */
    public static DeduplicationKey keyOf(String subscription, String text, Duration retention) {
        return DeduplicationKey.of(subscription + "\n" + text, retention);
    }

    @Override
    public CompletableFuture<Boolean> contains(DeduplicationKey key) {
        StateStore store = state.embeddedStore();
        long due = nextCleanup.get();
        long now = clock.elapsedMillis();
        if (now >= due && nextCleanup.compareAndSet(due, now + CLEANUP_INTERVAL_MILLIS)) {
            warnOfFailure(deleteExpired(store, ""));
        }
        String prefix = KEYS + key.digest() + "/";
        return store.list(prefix, prefix + sortableTime(clock.wallMillis()), 1).thenApply(later -> !later.isEmpty());
    }

    @Override
    public void add(DeduplicationKey key) {
        long retentionMillis = Math.max(0, TimeUnit.MILLISECONDS.convert(key.retention()));
        String expiry = sortableTime(LongMath.saturatedAdd(clock.wallMillis(), retentionMillis));
        String entry = KEYS + key.digest() + "/" + expiry;
        warnOfFailure(state.embeddedStore()
                .write(List.of(
                        new Change(entry, ByteString.EMPTY),
                        new Change(EXPIRIES + expiry + "/" + key.digest(), ByteString.copyFromUtf8(entry)))));
    }

    private CompletableFuture<?> deleteExpired(StateStore store, String after) {
        String now = EXPIRIES + sortableTime(clock.wallMillis());
        return store.list(EXPIRIES, after, CLEANUP_BATCH_SIZE).thenCompose(page -> {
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
                    .thenCompose(
                            done -> deleteExpired(store, due.get(due.size() - 1).key()))
                    .thenApply(done -> true);
        });
    }

    private static String sortableTime(long millis) {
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
