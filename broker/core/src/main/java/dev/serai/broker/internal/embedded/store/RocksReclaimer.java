package dev.serai.broker.internal.embedded.store;

import static org.rocksdb.SizeApproximationFlag.INCLUDE_FILES;
import static org.rocksdb.SizeApproximationFlag.INCLUDE_MEMTABLES;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import dev.serai.broker.internal.log.SummarizingLogger;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.CompactRangeOptions;
import org.rocksdb.FlushOptions;
import org.rocksdb.Range;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.Slice;
import org.rocksdb.TableProperties;
import org.slf4j.Logger;

/**
 * Returns the disk space of deleted records. RocksDB compacts only when writes push it to, so a drained, idle broker
 * would keep its largest size for ever.
 */
final class RocksReclaimer implements AutoCloseable {

    private final Logger log = SummarizingLogger.of(RocksReclaimer.class);

    /** Less waste than this is not worth a compaction. */
    private static final long SLACK_BYTES = 4 << 20;

    /** About what a record of state and its tombstone take. */
    private static final long DELETED_RECORD_BYTES = 64;

    private final RocksDB db;
    private final ColumnFamilyHandle state;
    private final ColumnFamilyHandle chunks;
    private final CompactRangeOptions compaction = new CompactRangeOptions().setExclusiveManualCompaction(false);

    private @Nullable Thread worker;

    /** Starts true, because the last process may have left waste. */
    private volatile boolean chunksMayHaveWaste = true;

    private long peakLiveBytes;

    /** An estimate of the state that has been deleted since its last compaction. */
    private final AtomicLong stateWasteBytes = new AtomicLong();

    private boolean hasCountedOldWaste;

    RocksReclaimer(RocksDB db, ColumnFamilyHandle state, ColumnFamilyHandle chunks) {
        this.db = db;
        this.state = state;
        this.chunks = chunks;
    }

    void deleted(byte[] key) {
        if (Keys.isOfMessages(key)) {
            chunksMayHaveWaste = true;
        } else {
            stateWasteBytes.addAndGet(DELETED_RECORD_BYTES);
        }
    }

    /** A range of the state is about to be deleted. */
    void deleted(byte[] from, byte[] to) {
        try (Slice start = new Slice(from);
                Slice end = new Slice(to)) {
            stateWasteBytes.addAndGet(
                    db.getApproximateSizes(state, List.of(new Range(start, end)), INCLUDE_FILES, INCLUDE_MEMTABLES)[0]);
        }
    }

    /** Waits for waste of a quarter of the data, so that the rewriting stays in proportion to what it frees. */
    void startIfWorthwhile(long liveBytes) throws RocksDBException {
        peakLiveBytes = Math.max(peakLiveBytes, liveBytes);
        if (worker != null && worker.isAlive()) {
            return;
        }
        if (!hasCountedOldWaste) {
            hasCountedOldWaste = true;
            countOldWaste();
        }
        // Compression can hide waste from the size of the files, but not from a fall in what is live.
        boolean ofChunks =
                chunksMayHaveWaste && Math.max(sizeOf(chunks), peakLiveBytes) > liveBytes + liveBytes / 4 + SLACK_BYTES;
        long ofStateBytes = stateWasteBytes.get() > sizeOf(state) / 4 + SLACK_BYTES ? stateWasteBytes.getAndSet(0) : 0;
        if (ofChunks) {
            peakLiveBytes = liveBytes;
            chunksMayHaveWaste = false;
        }
        if (ofChunks || ofStateBytes > 0) {
            worker = ThreadGuard.daemon("serai-reclaim", () -> compact(ofChunks, ofStateBytes));
            worker.start();
        }
    }

    /** Counts what the last process deleted of the state. A range tombstone may cover all of it. */
    private void countOldWaste() throws RocksDBException {
        for (TableProperties file : db.getPropertiesOfAllTables(state).values()) {
            stateWasteBytes.addAndGet(
                    file.getNumRangeDeletions() > 0 ? sizeOf(state) : file.getNumDeletions() * DELETED_RECORD_BYTES);
        }
    }

    /** What is in a memtable is in the write-ahead log too. */
    private long sizeOf(ColumnFamilyHandle family) throws RocksDBException {
        return db.getLongProperty(family, "rocksdb.total-sst-files-size")
                + db.getLongProperty(family, "rocksdb.size-all-mem-tables");
    }

    private void compact(boolean ofChunks, long ofStateBytes) {
        try (FlushOptions flush = new FlushOptions().setWaitForFlush(true)) {
            // A write-ahead log goes only once both families have been flushed past it.
            db.flush(flush, List.of(state, chunks));
            if (ofStateBytes > 0) {
                db.compactRange(state, null, null, compaction);
            }
            if (ofChunks) {
                db.compactRange(chunks, null, null, compaction);
            }
        } catch (RocksDBException e) {
            chunksMayHaveWaste = true;
            stateWasteBytes.addAndGet(ofStateBytes);
            if (!compaction.canceled()) {
                log.warn("Could not return the disk space of acked messages; will try again: {}", e.getMessage());
            }
        }
    }

    @Override
    public void close() {
        compaction.setCanceled(true);
        if (worker != null) {
            Uninterruptibles.joinUninterruptibly(worker);
        }
        compaction.close();
    }
}
