package dev.serai.broker.internal.embedded.catalog;

import static java.util.Objects.requireNonNull;

import dev.serai.broker.internal.embedded.log.Chunk;
import dev.serai.broker.internal.embedded.log.ReadQuota;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.spi.LogEntry;
import dev.serai.broker.spi.MessageSource;
import org.jspecify.annotations.Nullable;

/**
 * Reads one subscription's messages from its topic's log, until the round's {@link ReadQuota} is used up. After that it
 * reads only what is in memory, and only up to the subscription's share. So a subscription with little traffic does not wait
 * for those that are catching up.
 */
final class ChunkReader implements MessageSource {

    private final TopicLog log;
    private final ReadQuota quota;
    private @Nullable Chunk current;
    private long shareLeft;
    private boolean refused;

    ChunkReader(TopicLog log, ReadQuota quota) {
        this.log = log;
        this.quota = quota;
    }

    void beginDispatch(long shareBytes) {
        shareLeft = shareBytes;
        refused = false;
    }

    /** Whether it refused to read the next message in the last dispatch, so that another has to follow. */
    boolean hasRefused() {
        return refused;
    }

    /** Lets go of its chunk, which the memory budget covers only while the cache has it. */
    void endDispatch() {
        current = null;
    }

    @Override
    public @Nullable LogEntry read(long offset) {
        boolean hasQuota = !quota.isUsedUp();
        if (current == null || !current.header().contains(offset)) {
            current = hasQuota ? log.chunkAt(offset) : log.inMemory(offset);
        }
        if (current == null || (!hasQuota && ReadQuota.costOf(current.sizeOf(offset)) > shareLeft)) {
            refused = true;
            return null;
        }
        return current.entryAt(offset);
    }

    @Override
    public void taken(long offset) {
        int size = requireNonNull(current).sizeOf(offset);
        quota.count(size);
        shareLeft -= ReadQuota.costOf(size);
    }

    /** These get a second quota, because reading past a blocked key often uses up the first. */
    @Override
    public @Nullable LogEntry readWaiting(long offset) {
        if (quota.used() >= 2 * ReadQuota.BYTES) {
            return null;
        }
        LogEntry entry = log.chunkAt(offset).entryAt(offset);
        quota.count(entry.size());
        return entry;
    }
}
