package dev.serai.broker.internal.embedded.store;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * Reads RocksDB's write-ahead logs and its manifest before RocksDB does, to tell a torn tail from damage. RocksDB
 * believes a record's header before it checks the checksum: it takes a damaged length for the end of the log, skips
 * what follows a zeroed header, and spins for ever on some damaged types. It then deletes the log that it has "recovered".
 *
 * <p>Both files are blocks of records, which never cross a block's end. A record is a checksum of 4 bytes, a length of
 * 2, a type of 1, and its payload. The checksum covers the type and the payload.
 */
final class RocksLogCheck {

    private static final int BLOCK = 32 << 10;
    private static final int LENGTH_AT = 4;
    private static final int TYPE_AT = 6;
    private static final int HEADER = 7;
    private static final int CHECKSUM_MASK = 0xa282ead8;
    private static final int SECTOR = 512;

    /** Fewer zeros than this at the end may be a record's own. */
    private static final int MIN_UNWRITTEN_BYTES = 32;

    private final ByteBuffer block = ByteBuffer.allocate(BLOCK).order(LITTLE_ENDIAN);
    private final CRC32C checksum = new CRC32C();
    private int filled;

    private RocksLogCheck() {}

    /**
     * Cuts torn tails off the logs of a store.
     *
     * @throws StoreException if a log is damaged, which leaves that log as it is, or if there is none
     */
    static void run(Path store) {
        try {
            String manifest =
                    Files.readString(store.resolve("CURRENT"), ISO_8859_1).strip();
            List<Path> files = MoreFiles.listFiles(store);
            if (files.stream().noneMatch(RocksLogCheck::isWriteAheadLog)) {
                throw new StoreException("its write-ahead log, store/*.log, is missing, and held the newest messages");
            }
            for (Path file : files) {
                if (isWriteAheadLog(file) || file.getFileName().toString().equals(manifest)) {
                    new RocksLogCheck().check(file);
                }
            }
        } catch (IOException e) {
            throw new StoreException(e.getClass().getSimpleName() + ", " + e.getMessage(), e);
        }
    }

    private static boolean isWriteAheadLog(Path file) {
        return file.getFileName().toString().matches("\\d+\\.log");
    }

    private void check(Path file) throws IOException {
        long tear = findTear(file);
        if (tear >= 0) {
            try (FileChannel channel = FileChannel.open(file, WRITE)) {
                channel.truncate(tear);
            }
        }
    }

    /** Where the torn tail starts, or -1. */
    private long findTear(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            for (long base = 0; readBlock(in); base += BLOCK) {
                int at = 0;
                while (at + HEADER <= filled && endOf(at) <= filled && checksumFits(at, endOf(at))) {
                    at = endOf(at);
                }
                if (at + HEADER <= filled) {
                    long later = Files.size(file) - base - filled;
                    if (looksTorn(at, later) && hasOnlyZerosLeft(in)) {
                        return base + at;
                    }
                    throw new StoreException("store/" + file.getFileName() + " is damaged: the record at byte "
                            + (base + at) + " fails its checksum");
                }
            }
            return -1;
        }
    }

    /** Whether the unsound record here was still being written, if the {@code later} bytes past this block are zeros. */
    private boolean looksTorn(int at, long later) {
        int data = endOfData();
        if (data <= at) {
            return true;
        }
        // After a loss of power, a file can be longer than what reached the disk, and then ends in sectors of zeros.
        int sectorEnd = (data + SECTOR - 1) / SECTOR * SECTOR;
        int end = filled + later - sectorEnd >= MIN_UNWRITTEN_BYTES ? sectorEnd : filled;
        if (at + HEADER > end) {
            return true;
        }
        if (endOf(at) <= end || checksumFits(at, end)) {
            return false;
        }
        // The length reaches past the end. It is false if the file ends in a sound record after all.
        for (int next = at + HEADER; next + HEADER <= end; next++) {
            if (endOf(next) == end && checksumFits(next, end)) {
                return false;
            }
        }
        return true;
    }

    private boolean hasOnlyZerosLeft(InputStream in) throws IOException {
        while (readBlock(in)) {
            if (endOfData() > 0) {
                return false;
            }
        }
        return true;
    }

    private boolean readBlock(InputStream in) throws IOException {
        filled = in.readNBytes(block.array(), 0, BLOCK);
        return filled > 0;
    }

    private int endOfData() {
        int end = filled;
        while (end > 0 && block.get(end - 1) == 0) {
            end--;
        }
        return end;
    }

    private int endOf(int record) {
        return record + HEADER + block.getChar(record + LENGTH_AT);
    }

    private boolean checksumFits(int record, int end) {
        checksum.reset();
        checksum.update(block.array(), record + TYPE_AT, end - record - TYPE_AT);
        return Integer.rotateRight((int) checksum.getValue(), 15) + CHECKSUM_MASK == block.getInt(record);
    }
}
