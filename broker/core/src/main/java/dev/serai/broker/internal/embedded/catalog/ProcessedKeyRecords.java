package dev.serai.broker.internal.embedded.catalog;

import com.google.common.hash.HashCode;
import com.google.common.primitives.Longs;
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
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/**
 * The deduplication keys of acked messages and the deduplication ids of published ones, on disk until they expire. Each
 * joins the write that holds its ack or its message.
 */
public final class ProcessedKeyRecords {

    private static final int SWEPT_PER_ROUND = 1024;

    /** A record is its expiry, and then any values. This stands for none. */
    private static final long[] ABSENT = {Long.MIN_VALUE};

    private final Store store;
    private final Round round;

    /** This round's records, by their key in the store, which cannot show them yet. */
    private final Map<HashCode, long[]> unwritten = new HashMap<>();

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
                return CompletableFuture.completedFuture(isLive(recordOf(keyOf(keySpace, key.digest()))));
            }

            @Override
            public void add(DeduplicationKey key) {
                put(keySpace, key);
            }
        };
    }

    /** The value that was {@linkplain #put put} with a key, unless that has expired. */
    OptionalLong find(long keySpace, DeduplicationKey key) {
        long[] record = recordOf(keyOf(keySpace, key.digest()));
        return isLive(record) ? OptionalLong.of(record[1]) : OptionalLong.empty();
    }

    /** Remembers a key and its values, as part of this round. No topic shares its key space with a subscription. */
    void put(long keySpace, DeduplicationKey added, long... values) {
        byte[] key = keyOf(keySpace, added.digest());
        long expiry = round.wall() + Millis.bounded(added.retention());
        long[] record = Longs.concat(new long[] {expiry}, values);
        round.put(key, Varints.encode(record));
        round.put(Keys.PROCESSED_EXPIRY.of(expiry, key), new byte[0]);
        rememberUntilWritten(key, record);
        sweptUntil = Math.min(sweptUntil, expiry);
    }

    /** Forgets a key as part of this round, unless it has since been put with another value. */
    void remove(long keySpace, HashCode digest, long value) {
        byte[] key = keyOf(keySpace, digest);
        long[] record = recordOf(key);
        if (isLive(record) && record[1] == value) {
            round.delete(key);
            rememberUntilWritten(key, ABSENT);
        }
    }

    private void rememberUntilWritten(byte[] key, long[] record) {
        if (unwritten.isEmpty()) {
            round.afterWrite(unwritten::clear);
        }
        unwritten.put(HashCode.fromBytes(key), record);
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
            if (!isLive(recordOf(Keys.tail(entry)))) {
                round.delete(Keys.tail(entry));
            }
        }
        boolean more = due.size() == SWEPT_PER_ROUND;
        sweptUntil = more ? Keys.number(due.get(due.size() - 1), 0) : round.wallBeforeJumps();
        return more;
    }

    private static byte[] keyOf(long keySpace, HashCode digest) {
        return Keys.PROCESSED.of(keySpace, digest.asBytes());
    }

    private boolean isLive(long[] record) {
        return record[0] > round.wallBeforeJumps();
    }

    private long[] recordOf(byte[] key) {
        long[] fresh = unwritten.get(HashCode.fromBytes(key));
        if (fresh != null) {
            return fresh;
        }
        byte[] stored = store.get(key);
        return stored == null ? ABSENT : Varints.decode(stored, 1);
    }
}
