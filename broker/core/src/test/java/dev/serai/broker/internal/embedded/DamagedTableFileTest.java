package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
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
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One bit of the real store flips, in the seventh of eight messages that were all in flight when the broker stopped. */
class DamagedTableFileTest extends BrokerFixture {

    private static final String BILLING = subscription("billing");
    private static final int MESSAGE_BYTES = 1 << 20;

    @TempDir
    Path data;

    private Subscriber billing;

    @Override
    Broker open() {
        return Brokers.open("file:" + data, clock);
    }

    /** A round reads only two of these messages. */
    @Override
    void settle() {
        for (int round = 0; round < 5; round++) {
            super.settle();
        }
    }

    @BeforeEach
    void damageOneMessageAndAckTheOthers() throws IOException {
        create(named("billing"));
        Random random = new Random(1);
        byte[] noise = new byte[MESSAGE_BYTES];
        for (int i = 0; i < 8; i++) {
            random.nextBytes(noise);
            publish(PubsubMessage.newBuilder().setData(ByteString.copyFrom(noise)));
            advance(ofSeconds(1));
        }
        create(named("others"));
        publish("for both");
        // This moves the messages into a table file.
        restart();
        assertThat(pull(subscribe("billing"))).hasSize(9);
        broker.close();
        flipABitOfTheLargestFile();

        broker = open();
        billing = subscribe("billing");
        List<Delivery> readable = pull(billing);
        assertThat(readable).hasSize(8);
        readable.forEach(Delivery::ack);
    }

    @Test
    void aCompactionThatMeetsItKeepsTheSubscriptionStoppedAndTheBrokerGoing() {
        meetTheDamageInACompaction();
        publish("after");

        assertThat(texts(pull(subscribe("others")))).containsExactly("for both", "after");
        Subscriber stopped = subscribe("billing");
        await(broker.seek(DamageAdvice.seek(BILLING, () -> pull(stopped))));
        pullOnly(subscribe("billing"), "after");
        assertThat(data.resolve("store.damaged-1")).isNotEmptyDirectory();
    }

    @Test
    void afterTheSeekNothingIsLeftOfIt() {
        await(broker.seek(DamageAdvice.seek(BILLING, () -> pull(billing))));

        meetTheDamageInACompaction();
        publish("after");
        restart();

        pullOnly(subscribe("billing"), "after");
        assertThat(texts(pull(subscribe("others")))).containsExactly("for both", "after");
        assertThat(data.toFile().list())
                .filteredOn(name -> name.startsWith("store"))
                .containsExactly("store");
        assertThat(largestFile().toFile().length()).isLessThan(MESSAGE_BYTES);
    }

    @Test
    void aRebuildThatWasCutShortIsUndoneOrFinished() throws IOException {
        broker.close();
        Files.createFile(Files.createDirectory(data.resolve("store.rebuilding")).resolve("CURRENT"));
        Files.move(data.resolve("store"), data.resolve("store.rebuilt"));

        broker = open();

        pullOnly(subscribe("others"), "for both");
        assertThat(data.resolve("store.rebuilding")).doesNotExist();
    }

    /** RocksDB then refuses the next write, as it would after any later opening of those files. */
    private void meetTheDamageInACompaction() {
        advance(ofSeconds(10));
        Awaitility.await().atMost(ofSeconds(30)).until(() -> logged.stream()
                .anyMatch(line -> line.contains("Could not return the disk space")));
        refusal(
                Code.UNAVAILABLE,
                broker.publish(topic("orders"), List.of(message("refused").build())));
        settle();
    }

    private void flipABitOfTheLargestFile() throws IOException {
        Path table = largestFile();
        byte[] bytes = Files.readAllBytes(table);
        bytes[bytes.length - 3 * MESSAGE_BYTES / 2] ^= 1;
        Files.write(table, bytes);
    }

    private Path largestFile() {
        return Stream.of(data.resolve("store").toFile().listFiles())
                .max(comparingLong(File::length))
                .orElseThrow()
                .toPath();
    }
}
