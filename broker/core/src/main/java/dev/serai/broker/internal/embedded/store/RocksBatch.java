package dev.serai.broker.internal.embedded.store;

import static dev.serai.broker.internal.embedded.store.RocksStore.run;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/**
 * Writes {@link Changes} to RocksDB, each time as one batch.
 *
 * <p>A range tombstone deletes any number of keys at once. But after each new one, the next read sorts all that the
 * memtable has. So a range with few keys is deleted key by key, and an empty one costs nothing.
 */
final class RocksBatch implements Changes.Target, AutoCloseable {

    private static final long KEPT_BYTES = 4 << 20;
    private static final int FEW_KEYS = 256;

    /** How many deleted or overwritten entries in a row the search for a range's keys may step over. */
    private static final int MAX_SKIPPED_ENTRIES = 1024;

    private final RocksDB db;
    private final Function<byte[], ColumnFamilyHandle> familyOf;
    private final RocksReclaimer reclaimer;

    /** The keys that this batch puts, which the database cannot show yet. They are sorted only for a range. */
    private final List<byte[]> unsortedPuts = new ArrayList<>();

    private final NavigableSet<byte[]> sortedPuts = new TreeSet<>(Arrays::compareUnsigned);

    /** Used again and again, so that its buffer need not grow anew for each write. */
    private WriteBatch batch = new WriteBatch();

    RocksBatch(RocksDB db, Function<byte[], ColumnFamilyHandle> familyOf, RocksReclaimer reclaimer) {
        this.db = db;
        this.familyOf = familyOf;
        this.reclaimer = reclaimer;
    }

    void write(Changes changes, WriteOptions options) {
        try {
            changes.applyTo(this);
            run(() -> db.write(options, batch));
        } finally {
            unsortedPuts.clear();
            sortedPuts.clear();
            if (batch.getDataSize() > KEPT_BYTES) {
                batch.close();
                batch = new WriteBatch();
            } else {
                batch.clear();
            }
        }
    }

    @Override
    public void put(byte[] key, byte[] value) {
        run(() -> batch.put(familyOf.apply(key), key, value));
        unsortedPuts.add(key);
    }

    @Override
    public void delete(byte[] key) {
        run(() -> batch.delete(familyOf.apply(key), key));
        reclaimer.deleted(key);
    }

    @Override
    public void deleteRange(byte[] from, byte[] to) {
        if (Keys.isOfMessages(from)) {
            // To list their keys would read them.
            run(() -> batch.deleteRange(familyOf.apply(from), from, to));
            reclaimer.deleted(from);
            return;
        }
        List<byte[]> stored = fewKeysIn(from, to);
        if (stored == null) {
            run(() -> batch.deleteRange(familyOf.apply(from), from, to));
            reclaimer.deleted(from, to);
            return;
        }
        stored.forEach(this::delete);
        sortedPuts.addAll(unsortedPuts);
        unsortedPuts.clear();
        Set<byte[]> unwritten = sortedPuts.subSet(from, to);
        unwritten.forEach(this::delete);
        unwritten.clear();
    }

    /** The stored keys of a range; null if there are many, or if they cannot be listed quickly. */
    private @Nullable List<byte[]> fewKeysIn(byte[] from, byte[] to) {
        List<byte[]> keys = new ArrayList<>();
        try (Slice bound = new Slice(to);
                ReadOptions options =
                        new ReadOptions().setIterateUpperBound(bound).setMaxSkippableInternalKeys(MAX_SKIPPED_ENTRIES);
                RocksIterator entries = db.newIterator(familyOf.apply(from), options)) {
            for (entries.seek(from); entries.isValid(); entries.next()) {
                if (keys.size() == FEW_KEYS) {
                    return null;
                }
                keys.add(entries.key());
            }
            entries.status();
            return keys;
        } catch (RocksDBException incomplete) {
            return null;
        }
    }

    @Override
    public void close() {
        batch.close();
    }
}
