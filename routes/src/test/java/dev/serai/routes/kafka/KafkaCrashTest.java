package dev.serai.routes.kafka;

import static dev.serai.routes.kafka.KafkaPeer.bytes;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.routes.testing.CrashHarness;
import dev.serai.routes.testing.DeliveryCounts;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

class KafkaCrashTest extends KafkaBridgeCase {

    @Test
    void eachRecordArrivesOnceAndInOrderAcrossKills() throws Exception {
        kafka.create(topic, 3);
        // Small fetches make many batches, so that a kill lands among them.
        CrashHarness harness = new CrashHarness(
                directory, kafka.source("topic: " + topic + ", options: {maxPartitionFetchBytes: 500}"));
        AtomicInteger sent = new AtomicInteger();
        ScheduledExecutorService stream = Executors.newSingleThreadScheduledExecutor();
        try (KafkaProducer<byte[], byte[]> producer = kafka.producer(Map.of("linger.ms", 20))) {
            var unused = stream.scheduleAtFixedRate(
                    () -> {
                        int number = sent.getAndIncrement();
                        var ignored = producer.send(
                                new ProducerRecord<>(topic, bytes("k" + number % 20), bytes("" + number)));
                    },
                    0,
                    2,
                    MILLISECONDS);
            try {
                for (int run = 0; run < 3; run++) {
                    harness.killAfter(300);
                }
            } finally {
                stream.shutdown();
                assertThat(stream.awaitTermination(1, MINUTES)).isTrue();
            }
        }

        assertThat(harness.finish(sent.get())).isEqualTo(DeliveryCounts.EXACT);
    }
}
