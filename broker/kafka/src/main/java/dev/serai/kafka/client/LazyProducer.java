package dev.serai.kafka.client;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.jspecify.annotations.Nullable;

/**
 * A producer that is made only once Kafka has accepted this node's login. A producer whose first login is refused, as
 * when its user is created a moment after the node starts, never sends anything.
 */
public final class LazyProducer {

    private final KafkaCluster cluster;
    private final String role;
    private final Map<String, Object> settings;
    private volatile @Nullable KafkaProducer<byte[], byte[]> producer;
    private boolean closed;

    public LazyProducer(KafkaCluster cluster, String role, Map<String, Object> settings) {
        this.cluster = cluster;
        this.role = role;
        this.settings = settings;
    }

    public Future<RecordMetadata> send(ProducerRecord<byte[], byte[]> record, Callback callback) {
        return ready().send(record, callback);
    }

    /** How many partitions the producer knows a topic to have. */
    public int partitionsOf(String topic) {
        return ready().partitionsFor(topic).size();
    }

    public void flush() {
        KafkaProducer<byte[], byte[]> made = producer;
        if (made != null) {
            made.flush();
        }
    }

    public void close(Duration timeout) {
        KafkaProducer<byte[], byte[]> made;
        synchronized (this) {
            closed = true;
            made = producer;
        }
        if (made != null) {
            made.close(timeout);
        }
    }

    private KafkaProducer<byte[], byte[]> ready() {
        KafkaProducer<byte[], byte[]> made = producer;
        if (made == null) {
            cluster.prepare();
            made = make();
        }
        return made;
    }

    private synchronized KafkaProducer<byte[], byte[]> make() {
        if (closed) {
            throw KafkaFailures.closed();
        }
        KafkaProducer<byte[], byte[]> made = producer;
        if (made == null) {
            made = cluster.newProducer(role, settings);
            producer = made;
        }
        return made;
    }
}
