package dev.serai.broker.internal.embedded.store;

import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import org.rocksdb.Checkpoint;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;
import org.rocksdb.Status;

/**
 * The durable store. Chunks and scheduled messages have a column family of their own, so that compacting state never
 * rewrites them.
 */
final class RocksStore implements Store, Store.OnDisk {

    private final Path directory;
    private final RocksSettings settings;
    private final RocksDB db;
    private final ColumnFamilyHandle state;
    private final ColumnFamilyHandle chunks;
    private final RocksReclaimer reclaimer;
    private final RocksBatch batch;

    private boolean closed;
    private boolean stoppedByCorruption;

    RocksStore(Path directory, boolean create) {
        RocksLibrary.load();
        if (!create) {
            RocksLogCheck.run(directory);
        }
        this.directory = directory;
        settings = new RocksSettings(create);
        List<ColumnFamilyHandle> families = new ArrayList<>();
        try {
            db = RocksDB.open(settings.database, directory.toString(), settings.families, families);
        } catch (RocksDBException e) {
            settings.close();
            throw failure(e);
        }
        state = families.get(0);
        chunks = families.get(1);
        reclaimer = new RocksReclaimer(db, state, chunks);
        batch = new RocksBatch(db, this::familyOf, reclaimer);
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        try {
            return db.get(familyOf(key), key);
        } catch (RocksDBException e) {
            throw failure(e);
        }
    }

    @Override
    public void scan(byte[] from, byte[] to, BiPredicate<byte[], byte[]> visitor) {
        try (Slice bound = new Slice(to);
                ReadOptions options = new ReadOptions().setIterateUpperBound(bound);
                RocksIterator entries = db.newIterator(familyOf(from), options)) {
            entries.seek(from);
            while (entries.isValid() && visitor.test(entries.key(), entries.value())) {
                entries.next();
            }
            // A damaged block ends the iteration as the last key does.
            entries.status();
        } catch (RocksDBException e) {
            throw failure(e);
        }
    }

    @Override
    public void write(Changes changes, boolean sync) {
        try {
            batch.write(changes, sync ? settings.synced : settings.unsynced);
        } catch (StoreException e) {
            stoppedByCorruption = isCorruption(e);
            throw e;
        }
    }

    /** Whether a write has failed because RocksDB found one of its files damaged. */
    boolean wasStoppedByCorruption() {
        return stoppedByCorruption;
    }

    static boolean isCorruption(StoreException failure) {
        return failure.getCause() instanceof RocksDBException cause
                && cause.getStatus() != null
                && cause.getStatus().getCode() == Status.Code.Corruption;
    }

    @Override
    public long freeBytes() {
        return directory.toFile().getUsableSpace();
    }

    @Override
    public void reclaim(long liveMessageBytes) {
        run(() -> reclaimer.startIfWorthwhile(liveMessageBytes));
    }

    @Override
    public long usedBytes() {
        // A file that a compaction has just removed has length zero.
        File[] files = directory.toFile().listFiles();
        return files == null ? 0 : Arrays.stream(files).mapToLong(File::length).sum();
    }

    /** Shares a lock with {@link #close}, because using a closed database would crash the JVM. */
    @Override
    public synchronized void checkpoint(Path target) {
        if (closed) {
            throw new StoreException("the store is closed");
        }
        try (Checkpoint checkpoint = Checkpoint.create(db)) {
            run(() -> checkpoint.createCheckpoint(target.toString()));
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        reclaimer.close();
        state.close();
        chunks.close();
        db.close();
        batch.close();
        settings.close();
    }

    private ColumnFamilyHandle familyOf(byte[] key) {
        return Keys.isOfMessages(key) ? chunks : state;
    }

    interface RocksCall {
        void run() throws RocksDBException;
    }

    static void run(RocksCall call) {
        try {
            call.run();
        } catch (RocksDBException e) {
            throw failure(e);
        }
    }

    private static StoreException failure(RocksDBException e) {
        return new StoreException(String.valueOf(e.getMessage()), e);
    }
}
