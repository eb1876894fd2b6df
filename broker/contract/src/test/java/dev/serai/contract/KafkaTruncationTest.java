package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.contract.KafkaFixture.eventually;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.SeekRequest;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.Redrive;
import dev.serai.interop.LocalKafka;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.test.KafkaClusterTestKit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** A Kafka of one replica loses the end of a partition's file, as in a loss of power, and gives its offsets out again. */
@Order(1)
@ResourceLock("the Kafka that is restarted")
class KafkaTruncationTest extends ContractFixture {

    private static final String SNAPSHOT = "projects/shop/snapshots/before";
    private static final String WARNING = "Kafka has lost the end of";

    /** Its own, because it is restarted. */
    private static KafkaClusterTestKit kafka;

    @RegisterExtension
    final LoggedWarnings warnings = new LoggedWarnings();

    private final String namespace = SharedKafka.newNamespace();
    private final TopicPartition orders = new TopicPartition(namespace + ".shop.orders.1", 0);
    private BrokerOptions options;

    @BeforeAll
    static void startKafka() throws Exception {
        // A broker that comes back has to wait until its old session is over.
        kafka = LocalKafka.start(Map.of(
                "log.index.size.max.bytes",
                "65536",
                "broker.heartbeat.interval.ms",
                "100",
                "broker.session.timeout.ms",
                "2000"));
    }

    @AfterAll
    static void stopKafka() throws Exception {
        kafka.close();
    }

    @Override
    Backend open(BrokerOptions options) {
        this.options = options;
        broker = node();
        return new Backend(broker, broker, () -> broker.close());
    }

    @Test
    void aRunningConsumerGetsWhatTakesThePlaceOfLostMessages() throws IOException {
        Subscriber billing = consume(named("billing"));
        publish("acked", "failing");
        long kept = Files.size(segment(orders));
        publish("lost", "lost in flight");
        List<Delivery> before = expect(billing, "acked", "failing", "lost", "lost in flight");
        before.get(0).ack();
        before.get(1).nack("no");
        before.get(2).ack();
        only(billing, "failing");
        awaitStored("billing", 2);

        restartKafka(Map.of(segment(orders), kept));
        publish("new 1", "new 2");

        eventually(() -> warnings.count(WARNING) == 1);
        settle();
        // The ack of a lost message must not reach the one that has its offset now.
        before.get(3).ack();
        assertThat(expect(billing, "failing", "new 1", "new 2").get(0).attempt())
                .isEqualTo(2);
    }

    @Test
    void aRunningConsumerGoesBackThoughItsStoredProgressWasLostToo() throws IOException {
        Subscriber billing = consume(named("billing"));
        publish("kept");
        only(billing, "kept").ack();
        awaitStored("billing", 0);
        Path progressFile = segment(new TopicPartition(namespace + ".ledger", 0));
        Map<Path, Long> kept =
                Map.of(segment(orders), Files.size(segment(orders)), progressFile, Files.size(progressFile));
        publish("lost");
        only(billing, "lost").ack();
        awaitStored("billing", 0);

        restartKafka(kept);
        publish("new 1", "new 2");

        expect(billing, "new 1", "new 2");
    }

    @Test
    void storedPositionsAreCorrectedThoughTheLogHasGrownPastThem() throws IOException {
        create(named("billing"));
        create(named("reported"));
        create(named("behind"));
        publish("kept");
        ackAll("behind", 1);
        // Or the node would go on reading for it.
        broker.close();
        broker = node();
        long kept = Files.size(segment(orders));
        publish("lost 1", "lost 2");
        ackAll("billing", 3);
        ackAll("reported", 3);
        create(named("late").setRetainAckedMessages(true));
        await(broker.snapshots()
                .create(CreateSnapshotRequest.newBuilder()
                        .setName(SNAPSHOT)
                        .setSubscription(subscription("billing"))
                        .build()));
        broker.close();

        restartKafka(Map.of(segment(orders), kept));
        broker = node();
        String[] fresh = {"new 1", "new 2", "new 3"};
        publish(fresh);

        assertThat(texts(take(subscribe("billing"), 3))).containsExactly(fresh);
        assertThat(backlog("reported")).containsExactly(fresh);
        assertThat(backlog("behind")).containsExactly(fresh);
        ackAll("late", 3);
        seek("late", SeekRequest.newBuilder().setTime(Timestamps.EPOCH));
        assertThat(backlog("late")).containsExactly(fresh);
        seek("behind", SeekRequest.newBuilder().setSnapshot(SNAPSHOT));
        assertThat(backlog("behind")).containsExactly(fresh);
        assertThat(warnings.count(WARNING)).isEqualTo(3);
    }

    @Test
    void trimmingSparesWhatAnOldPositionTookForAcked() throws Exception {
        create(named("billing"));
        publish("kept");
        long kept = Files.size(segment(orders));
        publish("lost 1", "lost 2");
        ackAll("billing", 3);
        broker.close();
        restartKafka(Map.of(segment(orders), kept));
        broker = node();
        publish("new 1", "new 2", "new 3");

        try (Admin admin = Admin.create(kafka.clientProperties())) {
            eventually(() -> {
                clock.advance(ofMinutes(1));
                var first = admin.listOffsets(Map.of(orders, OffsetSpec.earliest()));
                return first.partitionResult(orders).get().offset() > 0;
            });
        }

        assertThat(backlog("billing")).containsExactly("new 1", "new 2", "new 3");
    }

    @Test
    void aRedriveThatNoOwnerHasTakenInDropsNoLaterLetter() throws IOException {
        create(named("billing").setDeadLetterPolicy(deadLetters()));
        create(named("triage").setTopic(topic("dead")));
        List<String> ids = publish("first", "second");
        await(broker.admin().deadLetter(subscription("billing"), ids.get(0)));
        await(broker.admin().redrive(Redrive.all(subscription("billing"))));

        restartKafka(Map.of(segment(new TopicPartition(namespace + ".shop.dead.2", 0)), 0L));
        await(broker.admin().deadLetter(subscription("billing"), ids.get(1)));

        assertThat(backlog("triage")).containsExactly("second");
        // The other topic has a new leader epoch too, and has lost nothing.
        assertThat(backlog("billing")).containsExactly("first");
        assertThat(warnings.count(WARNING)).isOne();
    }

    private Broker node() {
        return Brokers.open(SharedKafka.uri(kafka.bootstrapServers(), namespace, 1), options);
    }

    private void ackAll(String id, int count) {
        try (Subscriber subscriber = subscribe(id)) {
            take(subscriber, count).forEach(Delivery::ack);
            settle();
        }
    }

    /** Another node sees only what is in the progress topic. */
    private void awaitStored(String id, long backlog) {
        try (Broker other = node()) {
            eventually(() -> await(other.subscriptionStatus(subscription(id))).backlogMessages() == backlog);
        }
    }

    private static Path logDirectory() {
        return Path.of(kafka.nodes()
                .brokerNodes()
                .get(0)
                .logDataDirectories()
                .iterator()
                .next());
    }

    private static Path segment(TopicPartition partition) {
        return logDirectory().resolve(partition.toString()).resolve("0".repeat(20) + ".log");
    }

    /** Cuts files to these sizes while Kafka is down, and has it recover as after a crash. */
    private static void restartKafka(Map<Path, Long> sizes) throws IOException {
        var server = kafka.brokers().get(0);
        server.shutdown();
        server.awaitShutdown();
        for (Map.Entry<Path, Long> size : sizes.entrySet()) {
            try (FileChannel file = FileChannel.open(size.getKey(), WRITE)) {
                file.truncate(size.getValue());
            }
        }
        Files.delete(logDirectory().resolve(".kafka_cleanshutdown"));
        Files.delete(logDirectory().resolve("recovery-point-offset-checkpoint"));
        server.startup();
    }
}
