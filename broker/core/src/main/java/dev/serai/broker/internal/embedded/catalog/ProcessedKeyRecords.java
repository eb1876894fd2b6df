package dev.serai.broker.internal.embedded.catalog;

import com.google.common.hash.HashCode;
import dev.serai.broker.internal.deduplication.DeduplicationKey;
import dev.serai.broker.internal.deduplication.ProcessedKeyStore;
import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.embedded.store.Varints;
import dev.serai.broker.internal.time.Millis;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The deduplication keys of acked messages, on disk until they expire. A key joins the write that holds its ack. */
public final class ProcessedKeyRecords {

    private static final int SWEPT_PER_ROUND = 1024;

    private final Store store;
    private final Round round;

    /** This round's keys, by their key in the store, which cannot show them yet. */
    private final Map<HashCode, Long> unwritten = new HashMap<>();

    /** Saves each sweep from stepping over the deletions of all the earlier ones. */
    private long sweptUntil;

    public ProcessedKeyRecords(Store store, Round round) {
        this.store = store;
        this.round = round;
    }

    /** The keys of one subscription. Only the engine's thread may use them, and it gets its answers at once. */
    ProcessedKeyStore in(long keySpace) {
        return new ProcessedKeyStore() {
            @Override
            public CompletableFuture<Boolean> contains(DeduplicationKey key) {
                return CompletableFuture.completedFuture(ProcessedKeyRecords.this.contains(keySpace, key.digest()));
            }

            @Override
            public void add(DeduplicationKey key) {
                ProcessedKeyRecords.this.add(keySpace, key.digest(), Millis.bounded(key.retention()));
            }
        };
    }

    private boolean contains(long keySpace, HashCode digest) {
        return expiryOf(Keys.PROCESSED.of(keySpace, digest.asBytes())) > round.wallBeforeJumps();
    }

    private void add(long keySpace, HashCode digest, long retentionMillis) {
        byte[] key = Keys.PROCESSED.of(keySpace, digest.asBytes());
        long expiry = round.wall() + retentionMillis;
        round.put(key, Varints.encode(expiry));
        round.put(Keys.PROCESSED_EXPIRY.of(expiry, key), new byte[0]);
        if (unwritten.isEmpty()) {
            round.afterWrite(unwritten::clear);
        }
        unwritten.put(HashCode.fromBytes(key), expiry);
        sweptUntil = Math.min(sweptUntil, expiry);
    }

    /** Deletes some expired keys, and returns whether there may be more. */
    public boolean forgetExpired() {
        if (sweptUntil >= round.wallBeforeJumps()) {
            return false;
        }
        List<byte[]> due = new ArrayList<>();
        store.scan(
                Keys.PROCESSED_EXPIRY.of(sweptUntil),
                Keys.PROCESSED_EXPIRY.of(round.wallBeforeJumps()),
                (entry, nothing) -> due.add(entry) && due.size() < SWEPT_PER_ROUND);
        for (byte[] entry : due) {
            round.delete(entry);
            // The key may have been processed again since, with a later expiry.
            if (expiryOf(Keys.tail(entry)) <= round.wallBeforeJumps()) {
                round.delete(Keys.tail(entry));
            }
        }
        boolean more = due.size() == SWEPT_PER_ROUND;
        sweptUntil = more ? Keys.number(due.get(due.size() - 1), 0) : round.wallBeforeJumps();
        return more;
    }

    private long expiryOf(byte[] key) {
        Long fresh = unwritten.get(HashCode.fromBytes(key));
        if (fresh != null) {
            return fresh;
        }
        byte[] stored = store.get(key);
        return stored == null ? Long.MIN_VALUE : Varints.decode(stored, 1)[0];
    }
}
