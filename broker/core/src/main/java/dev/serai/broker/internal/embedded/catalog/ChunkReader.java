package dev.serai.broker.internal.embedded.catalog;

import dev.serai.broker.internal.embedded.log.Chunk;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.spi.LogEntry;
import dev.serai.broker.spi.MessageSource;
import org.jspecify.annotations.Nullable;

/**
 * Reads one subscription's messages from its topic's log, and limits the bytes that one round reads, since every
 * publish waits for the round.
 */
final class ChunkReader implements MessageSource {

    private static final long BYTES_PER_ROUND = 16 << 20;

    /** What a failed read counts as. */
    private static final long DAMAGED_CHUNK_BYTES = 2 << 10;

    private final TopicLog log;
    private @Nullable Chunk current;
    private long bytes;
    private boolean refused;

    ChunkReader(TopicLog log) {
        this.log = log;
    }

    @Override
    public @Nullable LogEntry read(long offset) {
        if (current == null || !current.header().contains(offset)) {
            if (bytes >= BYTES_PER_ROUND) {
                refused = true;
                return null;
            }
            bytes += DAMAGED_CHUNK_BYTES;
            current = log.chunkAt(offset);
            bytes += current.header().bytes() - DAMAGED_CHUNK_BYTES;
        }
        return current.entryAt(offset);
    }

    @Override
    public LogEntry readWaiting(long offset) {
        return log.chunkAt(offset).entryAt(offset);
    }

    /** Resets the limit, and returns whether it refused a read in this round, so that another round has to follow. */
    boolean endRound() {
        boolean more = refused;
        refused = false;
        current = null;
        bytes = 0;
        return more;
    }
}
