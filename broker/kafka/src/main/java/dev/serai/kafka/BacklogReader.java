package dev.serai.kafka;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Range;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.message.MessageIds;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads a backlog's redriven records, and the messages that they came from, but not the rest. Every call blocks. */
final class BacklogReader {

    /** Messages that failed together lie close together, in any order. */
    private static final int BLOCK_OFFSETS = 256;

    private static final int CACHED_PAGES = 16;

    private record Block(int partition, long first) {}

    private final Readers readers;
    private final Standing standing;
    private final List<Backlog> backlogs;
    private final Cache<Block, Page> pages = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(CACHED_PAGES)
            .build();

    /** It takes one backlog for each of the subscription's partitions, extended to the end of its log. */
    BacklogReader(Readers readers, Standing standing, List<Backlog> backlogs) {
        this.readers = readers;
        this.standing = standing;
        this.backlogs = backlogs;
    }

    /** In the order of their offsets, whichever subscription they were redriven to. */
    void forEachRedriven(int partition, Consumer<LogRecord> action) {
        Backlog backlog = backlogs.get(partition);
        long next = backlog.next(0);
        for (Range<Long> range : standing.topic().redrivenIn(partition).asRanges()) {
            next = next == NONE ? NONE : backlog.next(Math.max(next, range.lowerEndpoint()));
            while (next != NONE && next < range.upperEndpoint()) {
                Page page = readers.read(standing.topic(), partition, next);
                page.records().stream()
                        .filter(record -> record.isRedriven() && backlog.contains(record.offset()))
                        .forEach(action);
                next = backlog.next(page.to());
            }
        }
    }

    /** The message of the backlog that was published with this id, if it passes the subscription's filter. */
    @Nullable
    PubsubMessage published(String messageId) {
        Integer partition = standing.topic().partitionOf(messageId);
        if (partition == null) {
            return null;
        }
        long offset = MessageIds.offsetOf(standing.topic().idPrefix(partition), messageId);
        return (backlogs.get(partition).contains(offset) ? find(partition, offset) : Optional.<LogRecord>empty())
                .filter(record -> !record.isRedriven() && standing.entry().receives(record))
                .map(record -> record.message().decode())
                .orElse(null);
    }

    private Optional<LogRecord> find(int partition, long offset) {
        Page page = pages.asMap()
                .computeIfAbsent(
                        new Block(partition, offset - offset % BLOCK_OFFSETS),
                        block -> readers.read(standing.topic(), partition, block.first()));
        return offset < page.to()
                ? page.records().stream()
                        .filter(record -> record.offset() == offset)
                        .findFirst()
                : readers.find(standing.topic(), partition, offset);
    }
}
