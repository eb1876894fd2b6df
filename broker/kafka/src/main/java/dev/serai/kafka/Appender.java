package dev.serai.kafka;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.BrokerClock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.header.Header;

/**
 * Sends messages to their partitions, with no check. They leave at once, except in a {@link Flood} of small calls with no
 * keys. Those go through a second producer, which fills each batch and picks its partition. A key never does, since two
 * producers would not keep its order.
 */
final class Appender implements AutoCloseable {

    /** So many messages of one call stay together, unless their keys part them. */
    private static final int SLICE = 64;

    private record Traffic(Rotation rotation, Flood flood) {}

    private final BrokerClock clock;
    private final LateProducer eager;
    private final LateProducer lingering;
    private final int batchBytes;
    private final Map<String, Traffic> traffic = new ConcurrentHashMap<>();

    Appender(Cluster cluster, Topology topology, BrokerClock clock) {
        this.clock = clock;
        eager = new LateProducer(cluster, "publisher", Map.of());
        lingering = new LateProducer(cluster, "flood", Map.of("linger.ms", Flood.LINGER.toMillis()));
        batchBytes = cluster.clients.batchBytes();
        // Or deleted topics would stay in it.
        var unused = topology.listen((before, after) -> traffic.clear());
    }

    /**
     * Sends one or more messages, with headers from {@link LogRecord}. It makes the caller wait while the producer's
     * buffer is full, and the answer comes on the producer's thread.
     */
    CompletableFuture<List<String>> append(TopicEntry topic, List<PubsubMessage> messages, List<Header> headers) {
        Receipt receipt = new Receipt(topic, messages.size());
        long nanos = System.nanoTime();
        Traffic lately = traffic.computeIfAbsent(
                topic.log(),
                log -> new Traffic(new Rotation(topic.partitions(), batchBytes), new Flood(batchBytes, nanos)));
        boolean lingers = joins(lately.flood(), messages, receipt, nanos);
        long wall = clock.wallMillis();
        Integer unkeyed = null;
        int index = 0;
        for (PubsubMessage message : messages) {
            try {
                receipt.check();
                if (index % SLICE == 0) {
                    // Kafka would also pick a partition that was added later, which nobody reads.
                    lingers = lingers && lingering.partitionsOf(topic.log()) == topic.partitions();
                    long bytes = (long) message.getSerializedSize() * Math.min(SLICE, messages.size() - index);
                    unkeyed = lingers ? null : lately.rotation().next(bytes, nanos);
                }
                var unused = (lingers ? lingering : eager)
                        .send(LogRecord.encode(topic, unkeyed, message, wall, headers), receipt.of(index));
            } catch (RuntimeException e) {
                receipt.failed(e);
            }
            index++;
        }
        return receipt.ids;
    }

    /** Waits until all that was sent so far has its answer. */
    void flush() {
        lingering.flush();
        eager.flush();
    }

    @Override
    public void close() {
        lingering.close(Duration.ZERO);
        eager.close(Duration.ZERO);
    }

    /** A large call fills batches by itself, and its last messages would wait in vain. */
    private static boolean joins(Flood flood, List<PubsubMessage> messages, Receipt receipt, long nanos) {
        if (messages.size() > SLICE) {
            return false;
        }
        long size = 0;
        for (PubsubMessage message : messages) {
            if (!message.getOrderingKey().isEmpty()) {
                return false;
            }
            size += message.getSerializedSize();
        }
        long bytes = size;
        var unused = receipt.ids.whenComplete((ids, failure) -> flood.answered(bytes));
        return flood.join(bytes, nanos);
    }
}
