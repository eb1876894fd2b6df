package dev.serai.kafka.client;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * A producer that is made only once Kafka has accepted this node's login. A producer whose first login is refused, as
 * when its user is created a moment after the node starts, never sends anything.
 */
public final class LazyProducer {

    /** The longest that a {@link #renew} holds up new records. */
    private static final Duration MAX_RENEWAL_WAIT = Duration.ofMillis(25);

    /** Each call holds a permit until it has its answer. It is fair, so that a renewal can collect them all. */
    private final Semaphore calls = new Semaphore(Integer.MAX_VALUE, true);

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

    /** It either throws, or calls the callback. */
    public void send(ProducerRecord<byte[], byte[]> record, Callback callback) {
        calls.acquireUninterruptibly();
        try {
            var unused = ready().send(record, (metadata, failure) -> {
                calls.release();
                callback.onCompletion(metadata, failure);
            });
        } catch (RuntimeException | Error e) {
            calls.release();
            throw e;
        }
    }

    /** How many partitions the producer knows a topic to have. */
    public int partitionsOf(String topic) {
        calls.acquireUninterruptibly();
        try {
            return ready().partitionsFor(topic).size();
        } finally {
            calls.release();
        }
    }

    /**
     * Has the next record go through a new producer, since Kafka's keeps metrics and sequence numbers for every topic that
     * it has ever written to. It does nothing unless all earlier records are answered soon, for a new producer could
     * overtake them.
     */
    public void renew() {
        if (Uninterruptibles.tryAcquireUninterruptibly(calls, Integer.MAX_VALUE, MAX_RENEWAL_WAIT)) {
            KafkaProducer<byte[], byte[]> old = producer;
            producer = null;
            calls.release(Integer.MAX_VALUE);
            if (old != null) {
                old.close(Duration.ZERO);
            }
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
