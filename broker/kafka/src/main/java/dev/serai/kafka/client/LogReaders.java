package dev.serai.kafka.client;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.LogRecord;
import dev.serai.kafka.record.TopicEntry;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Reads a partition at any offset, outside every group: for a message that has left the memory, and for reports. */
public final class LogReaders implements AutoCloseable {

    private static final int MAX_READERS = 4;
    private static final Duration POLL = Duration.ofMillis(100);

    private final KafkaCluster cluster;
    private final Semaphore freeReaders = new Semaphore(MAX_READERS, true);
    private final Deque<KafkaConsumer<byte[], byte[]>> idle = new ConcurrentLinkedDeque<>();
    private volatile boolean closed;

    public LogReaders(KafkaCluster cluster) {
        this.cluster = cluster;
    }

    /** Reads about a megabyte from an offset that is below the partition's end. It blocks. */
    public RecordPage read(TopicEntry topic, int partition, long from) {
        return withConsumer(
                topic.partition(partition), consumer -> read(consumer, topic, topic.partition(partition), from));
    }

    /** A position's offset, or a lower one at which the log now departs from what it was. It blocks. */
    public long validate(TopicPartition partition, LogPosition position) {
        return withConsumer(partition, consumer -> {
            // A consumer that does not know the leader yet does not validate a position.
            consumer.endOffsets(List.of(partition));
            consumer.seek(partition, position.forSeek());
            return Math.min(position.offset(), consumer.position(partition));
        });
    }

    /** Reads one record; empty if Kafka no longer has it. */
    public Optional<LogRecord> find(TopicEntry topic, int partition, long offset) {
        return read(topic, partition, offset).records().stream()
                .findFirst()
                .filter(record -> record.offset() == offset);
    }

    @Override
    public void close() {
        closed = true;
        for (var consumer = idle.poll(); consumer != null; consumer = idle.poll()) {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    private <T> T withConsumer(TopicPartition partition, Function<KafkaConsumer<byte[], byte[]>, T> action) {
        freeReaders.acquireUninterruptibly();
        KafkaConsumer<byte[], byte[]> consumer = idle.poll();
        try {
            if (consumer == null) {
                // A fetch that waited at the end of one partition would hold up the next read.
                consumer = cluster.newConsumer("reader", Map.of("fetch.max.wait.ms", 1));
            }
            if (!consumer.assignment().contains(partition)) {
                consumer.assign(List.of(partition));
            }
            return action.apply(consumer);
        } catch (KafkaException e) {
            throw KafkaFailures.of(e);
        } finally {
            if (consumer != null) {
                idle.push(consumer);
            }
            freeReaders.release();
            if (closed) {
                close();
            }
        }
    }

    private RecordPage read(
            KafkaConsumer<byte[], byte[]> consumer, TopicEntry topic, TopicPartition partition, long from) {
        consumer.seek(partition, from);
        long deadline = System.nanoTime() + cluster.timeout().toNanos();
        while (!closed && System.nanoTime() - deadline < 0) {
            List<ConsumerRecord<byte[], byte[]>> fetched = consumer.poll(POLL).records(partition);
            long to = fetched.isEmpty()
                    ? consumer.position(partition)
                    : fetched.get(fetched.size() - 1).offset() + 1;
            if (to > from) {
                return RecordPage.of(topic, from, to, fetched);
            }
        }
        throw closed
                ? KafkaFailures.closed()
                : new BrokerException(
                        Code.UNAVAILABLE, partition + " could not be read at offset " + from + " in time.");
    }
}
