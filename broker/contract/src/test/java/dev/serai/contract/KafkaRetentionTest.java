package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.Broker;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;

/** What the nodes remove from Kafka in the background, and what they must leave. */
class KafkaRetentionTest extends KafkaFixture {

    @Test
    void aTopicWhoseCreatorLostOrDiedIsRemovedUnlessItHasARecord() throws Exception {
        String lost = namespace + ".shop.lost.1";
        String died = namespace + ".shop.died.7";
        List<String> spared = List.of(
                namespace + ".shop.written.1",
                namespace + ".notes",
                namespace + ".a.b.20260304",
                namespace + "x.shop.other.1");
        kafka.createTopics(Stream.concat(Stream.of(lost, died), spared.stream())
                        .map(name -> new NewTopic(name, 2, (short) 1))
                        .toList())
                .all()
                .get();
        try (KafkaProducer<byte[], byte[]> producer =
                new KafkaProducer<>(client, new ByteArraySerializer(), new ByteArraySerializer())) {
            producer.send(new ProducerRecord<>(spared.get(0), 1, null, new byte[1]))
                    .get();
        }

        eventually(() -> topics().contains(lost) && topics().contains(died));
        runRetentionUntil(() -> !topics().contains(lost) && !topics().contains(died));

        assertThat(topics()).containsAll(spared).contains(namespace + ".shop.orders.1");
    }

    @Test
    void aTopicThatWasDeletedIsNotReportedAsUnfinished() throws Exception {
        List<String> deleted =
                IntStream.range(0, 10).mapToObj(i -> topic("deleted" + i)).toList();
        deleted.stream()
                .map(name -> broker.createTopic(Topic.newBuilder().setName(name).build()))
                .toList()
                .forEach(created -> await(created));
        deleted.forEach(name -> await(broker.deleteTopic(name)));

        Logger logger = Logger.getLogger("dev.serai.kafka.retention.AbandonedTopics");
        List<String> lines = new CopyOnWriteArrayList<>();
        logger.setLevel(Level.INFO);
        logger.setFilter(record -> !lines.add(record.getMessage()));
        try {
            runRetentionUntil(() -> topics().stream().noneMatch(name -> name.startsWith(namespace + ".shop.deleted")));
            // A later pass removes this one, which shows that the earlier ones have ended.
            String last = namespace + ".shop.last.1";
            kafka.createTopics(List.of(new NewTopic(last, 1, (short) 1))).all().get();
            runRetentionUntil(() -> lines.stream().anyMatch(line -> line.contains(last)));
        } finally {
            logger.setFilter(null);
        }

        assertThat(lines).noneMatch(line -> line.contains(namespace + ".shop.deleted"));
    }

    @Test
    void aSlowCreatorWhoseTopicWasRemovedCommitsAnother() throws Exception {
        CompletableFuture<Boolean> committing = new CompletableFuture<>();
        CompletableFuture<Boolean> removed = new CompletableFuture<>();
        hooks.onWrite(record -> {
            if (record.topic().endsWith(".topology")) {
                committing.complete(true);
                removed.join();
            }
        });
        String first = namespace + ".shop.slow.2";
        CompletableFuture<Topic> created =
                node("", hooks.setting()).createTopic(topicNamed("slow").build());
        assertThat(committing).succeedsWithin(TIMEOUT);
        assertThat(topics()).contains(first);

        runRetentionUntil(() -> !topics().contains(first));
        removed.complete(true);

        await(created);
        Subscriber subscriber = consume(named("billing").setTopic(topic("slow")));
        await(broker.publish(topic("slow"), messages("kept")));
        only(subscriber, "kept");
    }

    @Test
    void expirySparesWhatIsInFlightAndItsKeyWaitsForIt() {
        create(named("billing").setEnableMessageOrdering(true).setMessageRetentionDuration(Durations.fromMinutes(10)));
        clock.advance(ofHours(1));
        Subscriber subscriber = subscribe("billing");
        publishKeyed("A1", "A2");
        Delivery running = only(subscriber, "A1");

        advance(ofMinutes(10));
        eventually(() -> {
            advance(ofSeconds(4));
            return status("billing").expired() > 0;
        });
        publishKeyed("A3");

        assertThat(status("billing").expired()).isOne();
        expect(subscriber);
        assertThat(running.ack()).isTrue();
        only(subscriber, "A3");
    }

    @Test
    void whatADeadOwnerHadInFlightExpires() {
        create(named("billing"));
        publish("orphan");
        try (Broker leaving = node()) {
            take(subscribeAt(leaving), 1);
        }

        clock.advance(ofDays(8));

        awaitTrimmed(namespace + ".shop.orders.1", 1);
        assertThat(status("billing").expired()).isOne();
    }

    private Set<String> topics() throws Exception {
        return kafka.listTopics().names().get();
    }
}
