package dev.serai.kafka.fetch;

import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.TopicEntry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * All of a node's reading of messages. It has three {@link LogFetcher}s, because a fetch that waits for records holds up the
 * next one of its consumer, and because each fetch costs time for every partition that its consumer reads.
 */
public final class LogReaders implements AutoCloseable {

    private final KafkaCluster cluster;
    private final MemoryBudget budget;

    /** For the partitions that are at their end and get few messages, which may be thousands. */
    private final LogFetcher quiet;

    /** For those that have a backlog, or have just had several messages. */
    private final LogFetcher busy;

    /** For single pages at any offset, which thus never move the position of a subscription that reads in order. */
    private final LogFetcher pages;

    private final Semaphore validating = new Semaphore(1, true);
    private final AtomicReference<@Nullable KafkaConsumer<byte[], byte[]>> idleValidator = new AtomicReference<>();
    private volatile boolean closed;

    public LogReaders(KafkaCluster cluster, MemoryBudget budget) {
        this.cluster = cluster;
        this.budget = budget;
        quiet = new LogFetcher(cluster, "fetch-quiet", Duration.ofMillis(500));
        busy = new LogFetcher(cluster, "fetch-busy", Duration.ofMillis(10));
        pages = new LogFetcher(cluster, "fetch-pages", Duration.ofMillis(1));
    }

    public void start() {
        List.of(quiet, busy, pages).forEach(LogFetcher::start);
    }

    /** A cursor that reads on from a position, and waits at the end of the log, once it is given room. */
    public LogCursor follow(
            TopicEntry topic, int partition, LogPosition from, FetchAccount account, LogCursor.Listener listener) {
        LogCursor cursor = new LogCursor(topic, partition, from, account, busy, quiet, listener);
        quiet.add(cursor);
        return cursor;
    }

    /** A cursor that reads one page from an offset that is below the partition's end. */
    public LogCursor readPage(
            TopicEntry topic, int partition, long from, FetchAccount account, LogCursor.Listener listener) {
        LogPosition position = new LogPosition(from, LogPosition.UNKNOWN_EPOCH);
        LogCursor cursor = new LogCursor(topic, partition, position, account, pages, null, listener);
        cursor.setRoom(1);
        return cursor;
    }

    /** A reader with a share of the memory budget of its own. */
    public LogReader newReader() {
        return new LogReader(this, new FetchAccount(budget), cluster.timeout());
    }

    /** See {@link LogFetcher#renew}. */
    public void renewConsumers() {
        List.of(quiet, busy, pages).forEach(LogFetcher::renew);
    }

    /** A position's offset, or a lower one at which the log now departs from what it was. It blocks. */
    public long validate(TopicPartition partition, LogPosition position) {
        validating.acquireUninterruptibly();
        KafkaConsumer<byte[], byte[]> consumer = idleValidator.getAndSet(null);
        try {
            if (consumer == null) {
                consumer = cluster.newConsumer("validate", Map.of());
            }
            consumer.assign(List.of(partition));
            // A consumer that does not know the leader yet does not validate a position.
            consumer.endOffsets(List.of(partition));
            consumer.seek(partition, position.forSeek());
            return Math.min(position.offset(), consumer.position(partition));
        } catch (KafkaException e) {
            throw KafkaFailures.of(e);
        } finally {
            idleValidator.set(consumer);
            validating.release();
            if (closed) {
                close();
            }
        }
    }

    @Override
    public void close() {
        closed = true;
        List.of(quiet, busy, pages).forEach(LogFetcher::close);
        KafkaConsumer<byte[], byte[]> consumer = idleValidator.getAndSet(null);
        if (consumer != null) {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    boolean isClosed() {
        return closed;
    }
}
