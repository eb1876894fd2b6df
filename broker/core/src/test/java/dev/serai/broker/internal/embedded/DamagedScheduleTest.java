package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.broker.PublishAttributes.DELIVER_AT;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.Comparator.comparingLong;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.Cancellation;
import dev.serai.broker.admin.Finding;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** Two bits of the real store flip, in the messages 2 and 5 of eight that are scheduled a minute apart. */
@Isolated
class DamagedScheduleTest extends BrokerFixture {

    private static final int MESSAGE_BYTES = 100_000;
    private static final Cancellation DAMAGED = Cancellation.ofDamaged(topic("orders"));

    @TempDir
    Path data;

    @Override
    Broker open() {
        return Brokers.open("file:" + data, clock);
    }

    @BeforeEach
    void damageTwoMessages() throws IOException {
        create(named("billing"));
        for (int n = 0; n < 8; n++) {
            publish(noise(MESSAGE_BYTES)
                    .putAttributes("n", Integer.toString(n))
                    .putAttributes(DELIVER_AT, START.plus(ofMinutes(n + 1)).toString()));
        }
        // This moves the messages into a table file.
        restart();
        broker.close();
        Path table = Stream.of(data.resolve("store").toFile().listFiles())
                .max(comparingLong(File::length))
                .orElseThrow()
                .toPath();
        byte[] bytes = Files.readAllBytes(table);
        bytes[MESSAGE_BYTES * 5 / 2] ^= 1;
        bytes[MESSAGE_BYTES * 11 / 2] ^= 1;
        Files.write(table, bytes);
        broker = open();
    }

    @Test
    void theScheduleStopsThereUntilAnOperatorDiscardsIt() {
        expectAStopAndAWayOn();
    }

    @Test
    void aRebuildKeepsThatStopAndAllThatCanBeRead() {
        rebuild();

        expectAStopAndAWayOn();
        assertThat(data.resolve("store.damaged-1")).isNotEmptyDirectory();
    }

    @Test
    void whatWasDiscardedBeforeItsTimeStopsNothing() {
        assertThat(cancel(DAMAGED)).isEqualTo(new Cancellation.Result(2, 6));
        publish(message("")
                .putAttributes("n", "new")
                .putAttributes(DELIVER_AT, START.plusSeconds(150).toString()));
        restart();

        assertThat(deliveredInTenMinutes()).containsExactly("0", "1", "new", "3", "4", "6", "7");
    }

    @Test
    void norDoesItAfterARebuild() {
        cancel(DAMAGED);
        rebuild();

        assertThat(deliveredInTenMinutes()).containsExactly("0", "1", "3", "4", "6", "7");
    }

    private void expectAStopAndAWayOn() {
        assertThat(deliveredInTenMinutes()).containsExactly("0", "1");
        assertThat(verdict().nextStep()).endsWith("serai cancel " + topic("orders") + " --damaged");
        assertThat(refusal(Code.DATA_LOSS, broker.admin().cancel(Cancellation.all(topic("orders")))))
                .contains("--damaged");
        assertThat(cancel(new Cancellation(topic("orders"), "", null, true, true)))
                .isEqualTo(new Cancellation.Result(2, 4));
        assertThat(deliveredInTenMinutes()).isEmpty();

        assertThat(cancel(DAMAGED).cancelled()).isEqualTo(2);

        assertThat(deliveredInTenMinutes()).containsExactly("3", "4", "6", "7");
        assertThat(verdict().cause()).isEqualTo(Finding.Cause.EMPTY);
        assertThat(topicStatus("orders").storedBytes()).isZero();
    }

    /** Frees enough space for a compaction, which meets the damage. RocksDB then refuses the next write. */
    private void rebuild() {
        // With this message the new file spans the damaged one, so they are compacted together.
        createTopic("other");
        create(named("watch").setTopic(topic("other")));
        await(broker.publish(
                topic("other"),
                List.of(message("spared")
                        .putAttributes(DELIVER_AT, START.plusSeconds(11).toString())
                        .build())));
        publish(noise(9 << 20));
        restart();
        try (Subscriber billing = subscribe("billing")) {
            pull(billing).get(0).ack();
        }
        advance(ofSeconds(10));
        Awaitility.await().atMost(ofSeconds(15)).until(() -> hasLogged("Could not return the disk space"));
        refusal(
                Code.UNAVAILABLE,
                broker.publish(topic("orders"), List.of(message("refused").build())));
        settle();
        assertThat(hasLogged("has been rebuilt")).isTrue();
        advance(ofSeconds(1));
        pullOnly(subscribe("watch"), "spared");
    }

    private boolean hasLogged(String text) {
        return logged.stream().anyMatch(line -> line.contains(text));
    }

    private List<String> deliveredInTenMinutes() {
        List<String> numbers = new ArrayList<>();
        try (Subscriber billing = subscribe("billing")) {
            for (int minute = 0; minute < 10; minute++) {
                advance(ofMinutes(1));
                for (Delivery delivery : pull(billing)) {
                    numbers.add(delivery.message().getAttributesOrThrow("n"));
                    delivery.ack();
                }
            }
        }
        return numbers;
    }

    private Cancellation.Result cancel(Cancellation request) {
        return await(broker.admin().cancel(request));
    }

    private Finding verdict() {
        return await(broker.admin().why(subscription("billing"))).verdict();
    }

    private static PubsubMessage.Builder noise(int size) {
        byte[] noise = new byte[size];
        new Random(size).nextBytes(noise);
        return PubsubMessage.newBuilder().setData(ByteString.copyFrom(noise));
    }
}
