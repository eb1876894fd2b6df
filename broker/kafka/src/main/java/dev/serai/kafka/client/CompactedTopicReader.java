package dev.serai.kafka.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import com.google.rpc.Code;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.log.SummarizingLogger;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * Reads one of Serai's compacted topics from its start, on a thread of its own, and feeds a table in memory.
 *
 * <p>The table gets rows only once the reader is at the topic's end. Short of that, it could have half of a
 * transaction, or lack a key whose older row was compacted away for the sake of one that is still to come.
 */
public final class CompactedTopicReader implements AutoCloseable {

    private final Logger log = SummarizingLogger.of(CompactedTopicReader.class);
    private static final Duration PAUSE = Duration.ofSeconds(1);

    /** With so many rows waiting for the end of the topic, deletions that the table can do without are not kept. */
    private static final int MANY_PENDING_ROWS = 10_000;

    private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

    /** A record of the topic. With no value, it deletes its key. */
    public record Row(
            long offset,
            long timestamp,
            String key,
            @Nullable ByteString value) {

        static Row of(ConsumerRecord<byte[], byte[]> record) {
            return new Row(
                    record.offset(),
                    record.timestamp(),
                    new String(record.key(), UTF_8),
                    record.value() == null ? null : UnsafeByteOperations.unsafeWrap(record.value()));
        }
    }

    /** Receives the rows, on the reader's thread. */
    public interface Table {
        /** With {@code whole}, these are all the rows there are, and take the place of any earlier ones. */
        void apply(Collection<Row> rows, boolean whole);
    }

    private record Batch(Collection<Row> rows, boolean whole, long end) {}

    private final KafkaCluster cluster;
    private final TopicPartition partition;
    private final BrokerClock clock;
    private final Duration maxTimeBehind;
    private final Table table;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Thread thread;
    private final CountDownLatch closed = new CountDownLatch(1);

    /** The last row of each key that the table has not had yet, oldest first. */
    private Map<String, Row> pending = new LinkedHashMap<>();

    /** How far the consumer has read. */
    private long next;

    /** The offset below which the table has every row. */
    private long position;

    /** No deletion before this time has been missed. It is a wall time, since that goes on while a machine sleeps. */
    private long currentAt;

    /** Why Kafka last denied access, which it may have granted since. */
    private @Nullable BrokerException denial;

    private @Nullable BrokerException ended;

    /**
     * Kafka keeps a deletion only for a time. So a reader that has not been at the end of the topic for
     * {@code maxTimeBehind} reads it from the start again.
     */
    public CompactedTopicReader(
            KafkaCluster cluster, String topic, BrokerClock clock, Duration maxTimeBehind, Table table) {
        this.cluster = cluster;
        this.clock = clock;
        this.maxTimeBehind = maxTimeBehind;
        this.table = table;
        partition = new TopicPartition(topic, 0);
        consumer = cluster.newConsumer("tail", Map.of("isolation.level", "read_committed"));
        thread = KafkaClients.threads(topic).newThread(this::run);
    }

    /** For a table to which a missed deletion does no harm. */
    public CompactedTopicReader(KafkaCluster cluster, String topic, Consumer<Collection<Row>> table) {
        this(cluster, topic, BrokerClock.SYSTEM, FOREVER, (rows, whole) -> table.accept(rows));
    }

    public void start() {
        thread.start();
    }

    /** Waits until the table has all that the topic holds now, as seen at this level. */
    public void catchUp(IsolationLevel level) {
        long began = clock.wallMillis();
        awaitPosition(cluster.end(partition, level));
        wasCurrentAt(began);
    }

    /** Waits until the table has every row below this offset. */
    public synchronized void awaitPosition(long offset) {
        BrokerException earlier = denial;
        long deadline = System.nanoTime() + cluster.timeout().toNanos();
        try {
            while (position < offset) {
                long left = deadline - System.nanoTime();
                if (ended != null) {
                    throw ended;
                }
                if (denial != null && !denial.equals(earlier)) {
                    throw denial;
                }
                if (left <= 0) {
                    throw new BrokerException(
                            Code.UNAVAILABLE, partition.topic() + " could not be read from " + cluster + " in time.");
                }
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BrokerException(Code.CANCELLED, "Interrupted while waiting for Kafka.", e);
        }
    }

    @Override
    public void close() {
        closed.countDown();
        consumer.wakeup();
        end(KafkaFailures.closed());
    }

    private void run() {
        try {
            while (closed.getCount() > 0) {
                Batch read = read();
                if (read != null) {
                    if (read.whole() || !read.rows().isEmpty()) {
                        table.apply(read.rows(), read.whole());
                    }
                    moveTo(read.end());
                }
            }
        } catch (RuntimeException unreadable) {
            log.error("This node cannot use {}.", partition.topic(), unreadable);
            end(KafkaFailures.of(unreadable));
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    /** Null while there is nothing that the table may have. */
    private @Nullable Batch read() {
        try {
            if (consumer.assignment().isEmpty()) {
                cluster.prepare();
                consumer.assign(List.of(partition));
                startOver();
            }
            return poll();
        } catch (KafkaException | BrokerException e) {
            BrokerException failure = KafkaFailures.of(e);
            if (closed.getCount() > 0) {
                log.warn("{} cannot be read from {}. {}", partition.topic(), cluster, failure.getMessage());
            }
            if (KafkaFailures.deniesAccess(failure)) {
                deny(failure);
            }
            var unused = Uninterruptibles.awaitUninterruptibly(closed, PAUSE);
            return null;
        }
    }

    private @Nullable Batch poll() {
        long from = next;
        if (from == 0) {
            wasCurrentAt(clock.wallMillis());
        }
        ConsumerRecords<byte[], byte[]> fetched = consumer.poll(PAUSE);
        OffsetAndMetadata reached = fetched.nextOffsets().get(partition);
        next = reached == null ? from : reached.offset();
        if (from > 0 && next > from && mayHaveMissedDeletions()) {
            log.info("{} is read afresh, since this node has not been at its end for long.", partition.topic());
            startOver();
            return null;
        }
        for (ConsumerRecord<byte[], byte[]> record : fetched) {
            Row row = Row.of(record);
            pending.remove(row.key());
            if (row.value() != null || needsDeletions()) {
                pending.put(row.key(), row);
            }
        }
        if (next == position() || consumer.currentLag(partition).orElse(1) > 0) {
            return null;
        }
        Batch read = new Batch(pending.values(), position() == 0, next);
        pending = new LinkedHashMap<>();
        return read;
    }

    /** A log that is not compacted yet can have any number of keys that were written and deleted again. */
    private boolean needsDeletions() {
        return position() > 0 && (pending.size() < MANY_PENDING_ROWS || !maxTimeBehind.equals(FOREVER));
    }

    private void startOver() {
        consumer.seek(partition, 0);
        next = 0;
        pending.clear();
        moveTo(0);
    }

    private synchronized boolean mayHaveMissedDeletions() {
        return Duration.ofMillis(clock.wallMillis() - currentAt).abs().compareTo(maxTimeBehind) > 0;
    }

    private synchronized void wasCurrentAt(long wallMillis) {
        currentAt = wallMillis;
    }

    private synchronized long position() {
        return position;
    }

    private synchronized void moveTo(long offset) {
        position = offset;
        notifyAll();
    }

    private synchronized void deny(BrokerException why) {
        denial = why;
        notifyAll();
    }

    private synchronized void end(BrokerException why) {
        ended = why;
        notifyAll();
    }
}
