package dev.serai.kafka;

import static dev.serai.broker.subscription.OffsetSet.NONE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import com.google.rpc.Code;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.text.LogThrottle;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows one of our compacted topics from its start, on a thread of its own, and feeds a table in memory. */
final class Tail implements AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(Tail.class);
    private static final Duration PAUSE = Duration.ofSeconds(1);

    /** A record of the topic. With no value, it deletes its key. */
    record Row(
            long offset,
            long timestamp,
            String key,
            @Nullable ByteString value) {}

    private final Cluster cluster;
    private final TopicPartition partition;
    private final boolean transactional;
    private final Consumer<List<Row>> table;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Thread thread;
    private final CountDownLatch closed = new CountDownLatch(1);
    private final LogThrottle warnings = new LogThrottle(Duration.ofMinutes(1));

    private long position;
    private @Nullable BrokerException ended;

    /** The table of a {@code transactional} topic gets its rows only at the end of what is committed. */
    Tail(Cluster cluster, String topic, boolean transactional, Consumer<List<Row>> table) {
        this.cluster = cluster;
        this.transactional = transactional;
        this.table = table;
        partition = new TopicPartition(topic, 0);
        consumer = cluster.clients.consumer("tail", Map.of("isolation.level", "read_committed"));
        thread = Clients.threads(topic).newThread(this::run);
    }

    void start() {
        thread.start();
    }

    /** Waits until the table has all that the topic holds now, as seen at this level. */
    void catchUp(IsolationLevel level) {
        awaitPosition(cluster.end(partition, level));
    }

    /** Waits until the table has every row below this offset. */
    synchronized void awaitPosition(long offset) {
        long deadline = System.nanoTime() + cluster.address.timeout().toNanos();
        try {
            while (position < offset) {
                long left = deadline - System.nanoTime();
                if (ended != null) {
                    throw ended;
                }
                if (left <= 0) {
                    throw new BrokerException(
                            Code.UNAVAILABLE,
                            partition.topic() + " could not be read from " + cluster.address + " in time.");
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
        end(Failures.closed());
    }

    private void run() {
        try {
            List<Row> rows = new ArrayList<>();
            while (closed.getCount() > 0) {
                long read = read(rows);
                if (read != NONE) {
                    if (!rows.isEmpty()) {
                        table.accept(rows);
                        rows = new ArrayList<>();
                    }
                    advance(read);
                }
            }
        } catch (RuntimeException unreadable) {
            LOG.error("This node cannot use {}.", partition.topic(), unreadable);
            end(Failures.of(unreadable));
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    /** Adds to the rows, and returns the offset that they reach if the table may have them now. */
    private long read(List<Row> rows) {
        try {
            if (consumer.assignment().isEmpty()) {
                cluster.prepare();
                consumer.assign(List.of(partition));
                consumer.seek(partition, 0);
            }
            for (ConsumerRecord<byte[], byte[]> record : consumer.poll(PAUSE)) {
                rows.add(new Row(
                        record.offset(),
                        record.timestamp(),
                        new String(record.key(), UTF_8),
                        record.value() == null ? null : ByteString.copyFrom(record.value())));
            }
            return transactional && consumer.currentLag(partition).orElse(1) > 0 ? NONE : consumer.position(partition);
        } catch (KafkaException | BrokerException e) {
            if (closed.getCount() > 0 && warnings.allows(BrokerClock.SYSTEM.elapsedMillis())) {
                LOG.warn(
                        "{} cannot be read from {}. {}",
                        partition.topic(),
                        cluster.address,
                        Failures.of(e).getMessage());
            }
            var unused = Uninterruptibles.awaitUninterruptibly(closed, PAUSE);
            return NONE;
        }
    }

    private synchronized void advance(long offset) {
        position = offset;
        notifyAll();
    }

    private synchronized void end(BrokerException why) {
        ended = why;
        notifyAll();
    }
}
