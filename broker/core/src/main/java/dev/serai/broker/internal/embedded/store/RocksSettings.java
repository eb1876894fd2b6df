package dev.serai.broker.internal.embedded.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Properties;
import org.rocksdb.AbstractNativeReference;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.DBOptions;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.LRUCache;
import org.rocksdb.RocksDB;
import org.rocksdb.WALRecoveryMode;
import org.rocksdb.WriteOptions;

/** How RocksDB is set up, and the native objects that hold those options. */
final class RocksSettings implements AutoCloseable {

    private static final long MIB = 1 << 20;

    /** Each range tombstone in a memtable slows its reads. */
    private static final int MAX_RANGE_DELETIONS = 128;

    private final Deque<AbstractNativeReference> owned = new ArrayDeque<>();

    final DBOptions database;
    final WriteOptions synced = own(new WriteOptions()).setSync(true);
    final WriteOptions unsynced = own(new WriteOptions());

    /** Small, often rewritten state first; then chunks, which are large and written once. */
    final List<ColumnFamilyDescriptor> families = List.of(
            new ColumnFamilyDescriptor(RocksDB.DEFAULT_COLUMN_FAMILY, state()),
            new ColumnFamilyDescriptor("chunks".getBytes(UTF_8), chunks()));

    RocksSettings(boolean create) {
        // Has no setter. Without it, nothing would notice that one of several logs is missing or cut short.
        Properties trackLogs = new Properties();
        trackLogs.setProperty("track_and_verify_wals_in_manifest", "true");
        database = own(DBOptions.getDBOptionsFromProps(trackLogs))
                .setCreateIfMissing(create)
                .setCreateMissingColumnFamilies(create)
                // The default would silently drop all that follows a damaged record.
                .setWalRecoveryMode(WALRecoveryMode.TolerateCorruptedTailRecords)
                // After a failed fsync the page cache may show data that is not on disk, so the engine reopens the
                // store instead.
                .setMaxBgErrorResumeCount(0)
                .setMaxTotalWalSize(128 * MIB)
                .setAllowConcurrentMemtableWrite(false)
                .setAvoidUnnecessaryBlockingIO(true)
                .setMaxOpenFiles(512)
                .setMaxManifestFileSize(16 * MIB)
                .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
                .setMaxLogFileSize(MIB)
                .setKeepLogFileNum(3)
                .setStatsDumpPeriodSec(0);
    }

    private ColumnFamilyOptions state() {
        return own(new ColumnFamilyOptions())
                .setWriteBufferSize(8 * MIB)
                .setMaxWriteBufferNumber(3)
                .setMaxBytesForLevelBase(32 * MIB)
                .setMemtableMaxRangeDeletions(MAX_RANGE_DELETIONS)
                .setCompressionType(CompressionType.LZ4_COMPRESSION)
                .setTableFormatConfig(new BlockBasedTableConfig()
                        .setBlockCache(own(new LRUCache(16 * MIB)))
                        // Most look-ups of a processed key find nothing.
                        .setFilterPolicy(own(new BloomFilter(10))));
    }

    private ColumnFamilyOptions chunks() {
        return own(new ColumnFamilyOptions())
                .setWriteBufferSize(32 * MIB)
                .setMaxWriteBufferNumber(3)
                .setMemtableMaxRangeDeletions(MAX_RANGE_DELETIONS)
                .setCompressionType(CompressionType.LZ4_COMPRESSION)
                // The engine caches chunks itself.
                .setTableFormatConfig(
                        new BlockBasedTableConfig().setNoBlockCache(true).setBlockSize(16 << 10));
    }

    private <T extends AbstractNativeReference> T own(T object) {
        owned.push(object);
        return object;
    }

    @Override
    public void close() {
        owned.forEach(AbstractNativeReference::close);
    }
}
