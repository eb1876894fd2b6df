package dev.serai.benchmarks.cluster.speed;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.DeliveryChecker;
import dev.serai.benchmarks.Pipeline;
import dev.serai.camel.PubsubComponent;
import dev.serai.camel.PubsubConstants;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.camel.Processor;
import org.apache.camel.component.kafka.KafkaComponent;
import org.apache.camel.component.kafka.KafkaConstants;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * One run of one contender, on a new topic.
 *
 * @param slow whether the handler takes {@link #HANDLER_MILLIS}, and each key's messages must come in order
 */
public record ClusterTrial(Contender contender, boolean slow, double seconds, String servers, int replicas) {

    static final int PARTITIONS = 4;
    static final int HANDLER_MILLIS = 10;
    static final int SERAI_CONSUMERS = 64;

    /** It is a multiple of the partitions, so a key stays on one partition when messages go to them in turn. */
    private static final int KEYS = 1_000;

    /** Which linger suits a cluster depends on its round trip, so camel-kafka is tried with and without one. */
    enum Contender {
        SERAI("Serai"),

        KAFKA("camel-kafka, 5 ms linger"),
        KAFKA_NO_LINGER("camel-kafka, no linger");

        final String title;

        Contender(String title) {
            this.title = title;
        }

        boolean isSerai() {
            return this == SERAI;
        }
    }

    /** Answers each trial on its input with its messages a second, until that ends or a trial fails. */
    public static void main(String[] arguments) {
        try (BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                System.gc();
                ChildJvms.answer(new Gson().fromJson(line, ClusterTrial.class).run());
            }
        } catch (Throwable e) {
            ChildJvms.exitWith(e);
        }
        Runtime.getRuntime().halt(0);
    }

    private double run() throws Exception {
        String name = "run-" + UUID.randomUUID();
        DeliveryChecker checker = new DeliveryChecker();
        Processor handler = !slow
                ? checker
                : exchange -> {
                    Thread.sleep(HANDLER_MILLIS);
                    checker.process(exchange);
                };
        double rate;
        int sent;
        try (Pipeline pipeline = contender.isSerai() ? serai(name, handler) : camelKafka(name, handler)) {
            if (slow) {
                checker.requireOrder(number -> number - KEYS);
            }
            rate = measure(pipeline, checker);
            sent = pipeline.sent();
        }
        // Once more, for a duplicate that came after the last message.
        checker.await(sent);
        try (Admin admin = admin()) {
            List<String> topics = admin.listTopics().names().get().stream()
                    .filter(topic -> topic.startsWith(name))
                    .toList();
            admin.deleteTopics(topics).all().get();
        }
        return rate;
    }

    /**
     * The rate from the first send until all have arrived. A few messages go first, so that connecting is not timed.
     */
    private double measure(Pipeline pipeline, DeliveryChecker checker) throws Exception {
        int first = 25 * PARTITIONS;
        pipeline.consume();
        pipeline.sendUpTo(first);
        checker.await(first);

        long start = System.nanoTime();
        if (slow) {
            int handlers = contender.isSerai() ? SERAI_CONSUMERS : PARTITIONS;
            pipeline.sendUpTo(first + (int) (handlers * seconds * 1_000 / HANDLER_MILLIS));
        } else {
            pipeline.sendWhile(number -> System.nanoTime() - start < seconds * 1e9, Pipeline.BULK_IN_FLIGHT);
        }
        checker.await(pipeline.sent());
        return (pipeline.sent() - first) * 1e9 / (System.nanoTime() - start);
    }

    private Pipeline serai(String namespace, Processor handler) throws Exception {
        PubsubComponent pubsub = new PubsubComponent();

        pubsub.setBroker("kafka://%s?namespace=%s&partitions=%d&replication=%d"
                .formatted(servers, namespace, PARTITIONS, replicas));
        String options = slow ? "&messageOrderingEnabled=true&concurrentConsumers=" + SERAI_CONSUMERS : "";
        Pipeline pipeline =
                new Pipeline(pubsub, "pubsub:orders", Map.of("pubsub:billing?topic=orders" + options, handler));
        if (slow) {
            pipeline.customize((message, number) -> message.setHeader(PubsubConstants.ORDERING_KEY, key(number)));
        }
        return pipeline;
    }

    /** It is tuned as for bulk beside the embedded broker, and confirms a send as Serai does: with acks=all. */
    private Pipeline camelKafka(String topic, Processor handler) throws Exception {
        try (Admin admin = admin()) {
            admin.createTopics(List.of(new NewTopic(topic, PARTITIONS, (short) replicas)
                            .configs(Map.of("min.insync.replicas", Integer.toString(replicas / 2 + 1)))))
                    .all()
                    .get();
        }
        String endpoint = "kafka:" + topic + "?brokers=" + servers;
        String to = endpoint + "&valueSerializer=" + ByteArraySerializer.class.getName()
                + "&requestRequiredAcks=all&recordMetadata=false&producerBatchSize=400000&workerPoolCoreSize=1"
                + "&sendBufferBytes=1048576&lingerMs=" + (contender == Contender.KAFKA ? 5 : 0);
        String from = endpoint + "&valueDeserializer=" + ByteArrayDeserializer.class.getName()
                + "&groupId=" + topic + "&autoOffsetReset=earliest&pollTimeoutMs=100&maxPollRecords=2000"
                + "&receiveBufferBytes=1048576&fetchWaitMaxMs=20"
                + (slow ? "&consumersCount=" + PARTITIONS : "&fetchMinBytes=500000");
        Pipeline pipeline = new Pipeline(new KafkaComponent(), to, Map.of(from, handler));
        if (slow) {
            // An even spread is its best case.
            pipeline.customize((message, number) -> {
                message.setHeader(KafkaConstants.KEY, key(number));
                message.setHeader(KafkaConstants.PARTITION_KEY, number % PARTITIONS);
            });
        }
        return pipeline;
    }

    private Admin admin() {
        return Admin.create(Map.of("bootstrap.servers", servers));
    }

    private static String key(int number) {
        return "customer-" + number % KEYS;
    }
}
