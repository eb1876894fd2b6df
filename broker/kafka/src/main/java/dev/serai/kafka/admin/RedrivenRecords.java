package dev.serai.kafka.admin;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Range;
import com.google.common.primitives.Ints;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.message.MessageIds;
import dev.serai.kafka.fetch.LogReader;
import dev.serai.kafka.fetch.RecordPage;
import dev.serai.kafka.record.LogRecord;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads a backlog's redriven records, and the messages that they came from, but not the rest. Every call blocks. */
final class RedrivenRecords {

    /** Messages that failed together lie close together, in any order. */
    private static final int BLOCK_OFFSETS = 256;

    private static final int CACHED_BYTES = 4 << 20;

    private record Block(int partition, long first) {}

    private final LogReader reader;
    private final SubscriptionView view;
    private final List<Backlog> backlogs;
    private final Cache<Block, RecordPage> pages = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(CACHED_BYTES)
            .<Block, RecordPage>weigher((block, page) -> Ints.saturatedCast(page.weight()))
            .build();

    /** It takes one backlog for each of the subscription's partitions, extended to the end of its log. */
    RedrivenRecords(LogReader reader, SubscriptionView view, List<Backlog> backlogs) {
        this.reader = reader;
        this.view = view;
        this.backlogs = backlogs;
    }

    /** In the order of their offsets, whichever subscription they were redriven to. */
    void forEachRedriven(int partition, Consumer<LogRecord> action) {
        Backlog backlog = backlogs.get(partition);
        long next = backlog.next(0);
        for (Range<Long> range : view.topic().redrivenIn(partition).asRanges()) {
            next = next == NONE ? NONE : backlog.next(Math.max(next, range.lowerEndpoint()));
            while (next != NONE && next < range.upperEndpoint()) {
                RecordPage page = reader.read(view.topic(), partition, next);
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
        Integer partition = view.topic().partitionOf(messageId);
        if (partition == null) {
            return null;
        }
        long offset = MessageIds.offsetOf(view.topic().idPrefix(partition), messageId);
        return (backlogs.get(partition).contains(offset) ? find(partition, offset) : Optional.<LogRecord>empty())
                .filter(record -> !record.isRedriven() && view.entry().receives(record))
                .map(record -> record.message().decode())
                .orElse(null);
    }

    private Optional<LogRecord> find(int partition, long offset) {
        RecordPage page = pages.asMap()
                .computeIfAbsent(
                        new Block(partition, offset - offset % BLOCK_OFFSETS),
                        block -> reader.read(view.topic(), partition, block.first()));
        return offset < page.to()
                ? page.records().stream()
                        .filter(record -> record.offset() == offset)
                        .findFirst()
                : reader.find(view.topic(), partition, offset);
    }
}
