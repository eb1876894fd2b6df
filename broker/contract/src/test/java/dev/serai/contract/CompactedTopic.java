package dev.serai.contract;

import static dev.serai.contract.KafkaFixture.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** One of a namespace's compacted topics, as Kafka has it. */
final class CompactedTopic implements AutoCloseable {

    /** Deleting it means nothing to a node, in any of the topics. */
    private static final String FILLER = "node/filler";

    private final Admin kafka;
    private final TopicPartition partition;
    private final KafkaProducer<byte[], byte[]> producer;
    private final KafkaConsumer<byte[], byte[]> consumer;

    CompactedTopic(Admin kafka, String topic) {
        this.kafka = kafka;
        partition = new TopicPartition(topic, 0);
        Map<String, Object> client =
                Map.of("bootstrap.servers", SharedKafka.servers(), "linger.ms", 0, "fetch.max.wait.ms", 1);
        producer = new KafkaProducer<>(client, new ByteArraySerializer(), new ByteArraySerializer());
        consumer = new KafkaConsumer<>(client, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        consumer.assign(List.of(partition));
    }

    static String key(ConsumerRecord<byte[], byte[]> record) {
        return new String(record.key(), UTF_8);
    }

    /** Oldest first. */
    List<ConsumerRecord<byte[], byte[]>> startingWith(String prefix) {
        List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
        consumer.seek(partition, 0);
        for (long end = consumer.endOffsets(List.of(partition)).get(partition); consumer.position(partition) < end; ) {
            consumer.poll(ofMillis(100)).forEach(records::add);
        }
        records.removeIf(record -> !key(record).startsWith(prefix));
        return records;
    }

    /** Returns the new record's offset. */
    long append(String key, byte[] value) throws Exception {
        return producer.send(new ProducerRecord<>(partition.topic(), key.getBytes(UTF_8), value))
                .get()
                .offset();
    }

    /** Appends a record that seems to have been written this long ago. */
    void appendAged(String key, Duration age) throws Exception {
        alter(Map.of("message.timestamp.type", "CreateTime"));
        long then = System.currentTimeMillis() - age.toMillis();
        var record = new ProducerRecord<>(partition.topic(), 0, then, key.getBytes(UTF_8), new byte[1]);
        // The setting takes a moment to reach the log.
        eventually(() -> producer.send(record).get().timestamp() == then);
    }

    long appendFiller() throws Exception {
        return append(FILLER, null);
    }

    /** Has Kafka's cleaner remove every deletion so far, and every record that was superseded. There must be some. */
    void compact() throws Exception {
        long end = appendFiller();
        int before = below(end).size();
        Map<String, String> eager =
                Map.of("segment.ms", "1", "min.cleanable.dirty.ratio", "0", "delete.retention.ms", "0");
        alter(eager);
        eventually(
                () -> {
                    // The cleaner leaves the segment that is being written.
                    appendFiller();
                    Set<String> keys = new HashSet<>();
                    return below(end).stream().allMatch(record -> record.value() != null && keys.add(key(record)));
                },
                ofMillis(50));
        alter(Map.of("segment.ms", "600000"));
        assertThat(below(end).size()).as("the records of %s", partition).isLessThan(before);
    }

    @Override
    public void close() {
        producer.close();
        consumer.close();
    }

    private List<ConsumerRecord<byte[], byte[]>> below(long end) {
        return startingWith("").stream().filter(record -> record.offset() < end).toList();
    }

    private void alter(Map<String, String> settings) throws Exception {
        List<AlterConfigOp> changes = settings.entrySet().stream()
                .map(each ->
                        new AlterConfigOp(new ConfigEntry(each.getKey(), each.getValue()), AlterConfigOp.OpType.SET))
                .toList();
        kafka.incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.TOPIC, partition.topic()), changes))
                .all()
                .get();
    }
}
