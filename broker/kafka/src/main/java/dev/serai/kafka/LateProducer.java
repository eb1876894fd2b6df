package dev.serai.kafka;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.jspecify.annotations.Nullable;

/**
 * A producer that is made only once Kafka has let this node in. One whose first login is refused, as when its user is
 * created a moment after the node starts, never sends anything.
 */
final class LateProducer {

    private final Cluster cluster;
    private final String role;
    private final Map<String, Object> settings;
    private volatile @Nullable KafkaProducer<byte[], byte[]> producer;
    private boolean closed;

    LateProducer(Cluster cluster, String role, Map<String, Object> settings) {
        this.cluster = cluster;
        this.role = role;
        this.settings = settings;
    }

    Future<RecordMetadata> send(ProducerRecord<byte[], byte[]> record, Callback callback) {
        return ready().send(record, callback);
    }

    /** How many partitions the producer knows a topic to have. */
    int partitionsOf(String topic) {
        return ready().partitionsFor(topic).size();
    }

    void flush() {
        KafkaProducer<byte[], byte[]> made = producer;
        if (made != null) {
            made.flush();
        }
    }

    void close(Duration patience) {
        KafkaProducer<byte[], byte[]> made;
        synchronized (this) {
            closed = true;
            made = producer;
        }
        if (made != null) {
            made.close(patience);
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
            throw Failures.closed();
        }
        KafkaProducer<byte[], byte[]> made = producer;
        if (made == null) {
            made = cluster.clients.producer(role, settings);
            producer = made;
        }
        return made;
    }
}
