package dev.serai.benchmarks.peers;

import dev.serai.interop.LocalKafka;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.camel.Component;
import org.apache.camel.component.kafka.KafkaComponent;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.test.KafkaClusterTestKit;
import org.jspecify.annotations.Nullable;

/**
 * A new topic on a one-node Kafka in this JVM, through camel-kafka. A send counts once the leader has acknowledged it,
 * which with {@code flush.messages=1} is after its fsync.
 */
final class KafkaQueue implements QueueUnderTest {

    /** Slow to start, so it lasts as long as the JVM. */
    private static @Nullable KafkaClusterTestKit cluster;

    private final Workload workload;
    private final boolean fsync;
    private final String topic = "orders-" + UUID.randomUUID();
    private final Map<String, String> topicSettings;
    private final String brokers;
    private final Admin admin;

    KafkaQueue(Workload workload, boolean fsync) throws Exception {
        this.workload = workload;
        this.fsync = fsync;
        topicSettings = fsync ? Map.of("flush.messages", "1") : Map.of();
        brokers = cluster().bootstrapServers();
        admin = Admin.create(Map.of("bootstrap.servers", brokers));
        admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1).configs(topicSettings)))
                .all()
                .get();
    }

    private static KafkaClusterTestKit cluster() throws Exception {
        if (cluster == null) {
            // The JVM is paused while others are measured.
            cluster = LocalKafka.start(Map.of("broker.session.timeout.ms", "3600000"));
        }
        return cluster;
    }

    @Override
    public Component component() {
        KafkaComponent kafka = new KafkaComponent();
        kafka.getConfiguration().setBrokers(brokers);
        kafka.getConfiguration().setGroupId(topic);
        kafka.getConfiguration().setAutoOffsetReset("earliest");
        kafka.getConfiguration().setValueSerializer(ByteArraySerializer.class.getName());
        kafka.getConfiguration().setValueDeserializer(ByteArrayDeserializer.class.getName());
        return kafka;
    }

    @Override
    public String producerUri() {
        // Each request costs an fsync, so sends that come meanwhile should share one request.
        String inFlight = fsync ? "&maxInFlightRequest=1" : "";
        // On one node, acks=1 is as durable as acks=all, and needs no sequence numbers.
        return "kafka:" + topic + "?requestRequiredAcks=1&enableIdempotence=false&recordMetadata=false"
                + switch (workload) {
                    // LZ4, which is often advised, costs more here than the bytes that it saves.
                    case BULK -> "&lingerMs=5&producerBatchSize=400000&workerPoolCoreSize=1&sendBufferBytes=1048576";
                    case LATENCY -> "&lingerMs=0&producerBatchSize=200000&workerPoolCoreSize=1" + inFlight;
                    // A linger would idle producers that wait. With one request in flight, they share the next.
                    default -> "&lingerMs=0&producerBatchSize=32768&maxInFlightRequest=1&synchronous=true";
                };
    }

    @Override
    public String consumerUri() {
        // Where only the rate counts, fewer and larger fetches leave more of the machine to the producers.
        return "kafka:" + topic + "?pollTimeoutMs=100&maxPollRecords=2000&receiveBufferBytes=1048576"
                + (workload == Workload.LATENCY ? "&fetchMinBytes=1" : "&fetchMinBytes=500000") + "&fetchWaitMaxMs=20";
    }

    @Override
    public String settings() {
        return "one node in the same JVM, one partition, topic settings " + topicSettings;
    }

    @Override
    public void stop() throws Exception {
        try (admin) {
            admin.deleteTopics(List.of(topic)).all().get();
        }
    }
}
