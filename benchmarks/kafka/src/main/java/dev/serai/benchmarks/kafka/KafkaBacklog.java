package dev.serai.benchmarks.kafka;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.benchmarks.Payloads;
import dev.serai.camel.PubsubConstants;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A Kafka topic full of 1 KiB records with a thousand keys, which each measurement reads from its beginning. */
record KafkaBacklog(String brokers, int records) {

    static final String TOPIC = "orders";

    private static final int PARTITIONS = 4;
    private static final int KEYS = 1_000;
    private static final String TOPIC_ID = Uuid.randomUuid().toString();

    @SuppressWarnings("FutureReturnValueIgnored") // Every reader counts the records, and so would notice a failed send.
    void fill() throws Exception {
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", brokers))) {
            admin.createTopics(List.of(new NewTopic(TOPIC, PARTITIONS, (short) 1)))
                    .all()
                    .get();
        }
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", brokers, "batch.size", 256 << 10, "max.in.flight.requests.per.connection", 1);
        try (KafkaProducer<byte[], byte[]> producer =
                new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            for (int number = 0; number < records; number++) {
                byte[] key = key(number).getBytes(UTF_8);
                producer.send(new ProducerRecord<>(TOPIC, key, Payloads.numbered(number)));
            }
        }
    }

    /** The headers with which a route publishes a record as the bridge does: one ordering key and six attributes. */
    static Map<String, Object> headersAsBridged(int number) {
        String key = key(number);
        String partition = Integer.toString(number % PARTITIONS);
        String offset = Integer.toString(number / PARTITIONS);
        Map<String, String> attributes = Map.of(
                "kafka.topic", TOPIC,
                "kafka.partition", partition,
                "kafka.offset", offset,
                "kafka.timestamp", Long.toString(System.currentTimeMillis()),
                "kafka.key", key,
                "serai.sourceId", TOPIC + "/" + TOPIC_ID + "/" + partition + "/0/" + offset);
        return Map.of(PubsubConstants.ORDERING_KEY, key, PubsubConstants.ATTRIBUTES, attributes);
    }

    private static String key(int number) {
        return "user-" + number % KEYS;
    }

    /** Polls every record with Kafka's default settings and does nothing with it. Returns the nanoseconds taken. */
    long readBare() {
        long start = System.nanoTime();
        try (KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", brokers, "auto.offset.reset", "earliest"),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer())) {
            consumer.assign(IntStream.range(0, PARTITIONS)
                    .mapToObj(partition -> new TopicPartition(TOPIC, partition))
                    .toList());
            int read = 0;
            while (read < records) {
                ConsumerRecords<byte[], byte[]> polled = consumer.poll(Duration.ofMinutes(1));
                checkState(!polled.isEmpty(), "Kafka holds only %s records", read);
                read += polled.count();
            }
            return System.nanoTime() - start;
        }
    }
}
