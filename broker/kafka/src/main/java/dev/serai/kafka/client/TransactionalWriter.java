package dev.serai.kafka.client;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.StateStore;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows to a compacted topic, all or none. Kafka lets only the latest session with a transactional id commit, so a
 * commit also proves that no other holder of the id has written since this session began.
 */
public final class TransactionalWriter implements AutoCloseable {

    private final KafkaCluster cluster;
    private final String id;
    private final String topic;
    private volatile @Nullable KafkaProducer<byte[], byte[]> session;
    private volatile boolean closed;

    public TransactionalWriter(KafkaCluster cluster, String id, String topic) {
        this.cluster = cluster;
        this.id = id;
        this.topic = topic;
    }

    /** Begins a session unless one is open. That ends the last holder's, and completes or aborts its write. */
    public void begin() {
        if (session != null) {
            return;
        }
        cluster.prepare();
        // An unfinished transaction holds up the topic's readers for this long.
        KafkaProducer<byte[], byte[]> producer = cluster.newProducer(
                "transactions", Map.of("batch.size", 16 << 10, "transactional.id", id, "transaction.timeout.ms", (int)
                        cluster.sessionTimeout().toMillis()));
        session = producer;
        try {
            if (closed) {
                throw KafkaFailures.closed();
            }
            producer.initTransactions();
        } catch (RuntimeException e) {
            throw endSession(e);
        }
    }

    /** Returns the offset after the last row, of which there is at least one. Any failure ends the session. */
    @CanIgnoreReturnValue
    public long commit(List<StateStore.Change> rows) {
        KafkaProducer<byte[], byte[]> producer = session;
        if (producer == null) {
            throw new BrokerException(Code.ABORTED, "This process has lost its right to write as " + id + ".");
        }
        try {
            producer.beginTransaction();
            List<Future<RecordMetadata>> sent = rows.stream()
                    .map(row -> producer.send(KafkaClients.record(topic, row.key(), row.value())))
                    .toList();
            producer.commitTransaction();
            return KafkaFailures.await(sent.get(sent.size() - 1)).offset() + 1;
        } catch (RuntimeException e) {
            throw endSession(e);
        }
    }

    @Override
    public void close() {
        closed = true;
        closeProducer();
    }

    private BrokerException endSession(RuntimeException cause) {
        closeProducer();
        return closed ? KafkaFailures.closed() : KafkaFailures.of(cause);
    }

    private void closeProducer() {
        KafkaProducer<byte[], byte[]> producer = session;
        session = null;
        if (producer != null) {
            producer.close(Duration.ZERO);
        }
    }
}
