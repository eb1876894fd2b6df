package dev.serai.broker.internal.embedded.store;

import com.google.common.util.concurrent.Uninterruptibles;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.CompactRangeOptions;
import org.rocksdb.FlushOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Returns the disk space of deleted chunks. RocksDB compacts only when writes push it to, so a drained, idle broker
 * would keep its largest size for ever.
 */
final class RocksReclaimer implements AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(RocksReclaimer.class);

    /** Less waste than this is not worth a compaction. */
    private static final long SLACK_BYTES = 4 << 20;

    private final RocksDB db;
    private final ColumnFamilyHandle state;
    private final ColumnFamilyHandle chunks;
    private final CompactRangeOptions compaction = new CompactRangeOptions().setExclusiveManualCompaction(false);

    private @Nullable Thread worker;

    /** Starts true, because the last process may have left waste. */
    private volatile boolean mayHaveWaste = true;

    private long peakLiveBytes;

    RocksReclaimer(RocksDB db, ColumnFamilyHandle state, ColumnFamilyHandle chunks) {
        this.db = db;
        this.state = state;
        this.chunks = chunks;
    }

    void chunkDeleted() {
        mayHaveWaste = true;
    }

    /** Waits for waste of a quarter of the live data, so that the rewriting stays in proportion to what it frees. */
    void startIfWorthwhile(long liveBytes) throws RocksDBException {
        peakLiveBytes = Math.max(peakLiveBytes, liveBytes);
        if (!mayHaveWaste || (worker != null && worker.isAlive())) {
            return;
        }
        // What is in a memtable is in the write-ahead log too.
        long held = db.getLongProperty(chunks, "rocksdb.total-sst-files-size")
                + db.getLongProperty(chunks, "rocksdb.size-all-mem-tables");
        // Compression can hide waste from the size of the files, but not from a fall in what is live.
        if (Math.max(held, peakLiveBytes) > liveBytes + liveBytes / 4 + SLACK_BYTES) {
            peakLiveBytes = liveBytes;
            mayHaveWaste = false;
            worker = new Thread(this::compact, "serai-reclaim");
            worker.setDaemon(true);
            worker.start();
        }
    }

    private void compact() {
        try (FlushOptions flush = new FlushOptions().setWaitForFlush(true)) {
            // A write-ahead log goes only once both families have been flushed past it.
            db.flush(flush, List.of(state, chunks));
            db.compactRange(chunks, null, null, compaction);
        } catch (RocksDBException e) {
            mayHaveWaste = true;
            if (!compaction.canceled()) {
                LOG.warn("Could not return the disk space of acked messages; will try again: {}", e.getMessage());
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
