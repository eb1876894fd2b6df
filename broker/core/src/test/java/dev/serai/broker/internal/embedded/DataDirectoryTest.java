package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Brokers;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.SubscriptionStatus;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The real store, in a real directory. */
class DataDirectoryTest extends BrokerFixture {

    @TempDir
    Path scratch;

    private Path data;

    @Override
    Broker open() {
        if (data == null) {
            data = scratch.resolve("new/data");
        }
        return Brokers.open("file:" + data, clock);
    }

    @BeforeEach
    void createBilling() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
    }

    @Test
    void everyKindOfStateSurvivesARestart() {
        publish("acked", "failed", "dead", "unread");
        List<Delivery> deliveries = pull(subscribe("billing"), 3);
        await(deliveries.get(0).claim("key", ofDays(1)));
        deliveries.get(0).ack();
        deliveries.get(1).nack("no");
        deliveries.get(2).deadLetter("no");

        restart();

        List<Delivery> after = pull(subscribe("billing"));
        assertThat(after)
                .extracting(delivery -> text(delivery) + "#" + delivery.attempt())
                .containsExactly("failed#2", "unread#1");
        assertThat(await(after.get(1).claim("key", ofDays(1)))).isFalse();
        assertThat(status("billing").deadLettered()).isEqualTo(1);
        pullOnly(subscribe("triage"), "dead");
    }

    @Test
    void aBackupIsADataDirectoryAsOfItsMoment() {
        publish("acked", "in flight");
        pull(subscribe("billing")).get(0).ack();
        Path backup = scratch.resolve("backups/first");

        await(broker.admin().backup(backup.toString()));
        publish("later");
        assertThat(await(broker.admin().overview("shop")).disk().usedBytes()).isPositive();
        data = backup;
        restart();

        assertThat(pullOnly(subscribe("billing"), "in flight").attempt()).isEqualTo(1);
    }

    @Test
    void aBackupOverwritesNothing() {
        assertThat(refusal(Code.FAILED_PRECONDITION, broker.admin().backup(scratch.toString())))
                .contains("is not empty");
        refusal(Code.INVALID_ARGUMENT, broker.admin().backup("relative"));
    }

    @Test
    void aBackupIsRefusedInsideTheDataDirectoryHoweverThatIsSpelt() throws IOException {
        Path link = Files.createSymbolicLink(scratch.resolve("link"), data.resolve("store"));
        Path empty = Files.createDirectory(data.resolve("empty"));

        for (Path inside :
                List.of(data.resolve("new/deep"), link.resolve("new"), empty, data.resolve("../absent/../data/new"))) {
            assertThat(refusal(Code.FAILED_PRECONDITION, broker.admin().backup(inside.toString())))
                    .contains("is inside the data directory " + data.toRealPath());
        }
        assertThat(data.resolve("new")).doesNotExist();
        assertThat(link.resolve("new")).doesNotExist();
        await(broker.admin().backup(data + "-backup"));
    }

    @Test
    void anUnfinishedBackupIsNotTakenForAnEmptyBroker() throws IOException {
        Path backup = Files.createDirectory(scratch.resolve("backup"));
        Files.createFile(backup.resolve("backup.unfinished"));

        assertThatThrownBy(() -> Brokers.open("file:" + backup)).hasMessageContaining("did not finish");
    }

    @Test
    void openersInOneJvmShareTheBrokerUntilTheLastCloses() {
        Broker first = broker;
        subscribe("billing");
        await(first.pulls().open(subscription("billing"), 1, 1));
        broker = Brokers.open("file:" + data.resolve("../data"));
        assertThat(status("billing").subscribers()).isEqualTo(2);

        first.close();
        first.close();

        assertThat(status("billing").subscribers()).isZero();
        publish("one");
        pullOnly(subscribe("billing"), "one");
    }

    @Test
    void aSecondProcessIsRefused() throws Exception {
        Process second = LoadProcess.start(data, scratch);

        assertThat(second.waitFor()).isEqualTo(1);
        assertThat(scratch.resolve(LoadProcess.ERRORS)).content().contains("is in use by another process");
    }

    @Test
    void aNewerFormatIsRefused() throws IOException {
        broker.close();
        Files.writeString(data.resolve("serai.format"), "99\n");

        assertThatThrownBy(this::open).hasMessageContaining("has format 99").hasMessageContaining("use a newer Serai");
    }

    @Test
    void aMissingStoreIsRefusedNotStartedAfresh() throws IOException {
        broker.close();
        Files.move(data.resolve("store"), scratch.resolve("elsewhere"));

        assertThatThrownBy(this::open).isInstanceOf(BrokerException.class).hasMessageContaining("cannot be opened");
    }

    @Test
    void aFileIsRefused() throws IOException {
        Path file = Files.createFile(scratch.resolve("file"));

        assertThatThrownBy(() -> Brokers.open("file:" + file)).hasMessageContaining("is a file");
    }

    @Test
    void anUnknownBackendIsRefusedWithoutEchoingItsCredentials() {
        assertThatThrownBy(() -> Brokers.open("amqp://app:hunter22@mq"))
                .hasMessage("A broker URI starts with file: or memory:, not with 'amqp:'.");
    }

    @Test
    void aBackendWhoseModuleIsMissingNamesIt() {
        assertThatThrownBy(() -> Brokers.open("grpc://nowhere.invalid")).hasMessageContaining("dev.serai:serai-remote");
    }

    @Test
    void aTornLogTailIsTolerated() throws IOException {
        publish("whole");
        publish("torn".repeat(1_000));
        broker.close();
        byte[] log = Files.readAllBytes(writeAheadLog());
        Files.write(writeAheadLog(), Arrays.copyOf(log, log.length - 2_000));

        broker = open();

        pullOnly(subscribe("billing"), "whole");
    }

    @Test
    void damageInTheMiddleOfTheLogIsRefusedNotSkipped() throws IOException {
        publish("damaged".repeat(1_000));
        publish("confirmed");
        broker.close();
        byte[] log = Files.readAllBytes(writeAheadLog());
        log[log.length - 3_000] ^= 1;
        Files.write(writeAheadLog(), log);

        assertThatThrownBy(this::open).isInstanceOf(BrokerException.class).hasMessageContaining("checksum");
    }

    @Test
    void returnsTheDiskSpaceOfAckedMessagesEvenBehindAStuckOne() throws InterruptedException {
        publish("stuck");
        Random random = new Random(1);
        byte[] noise = new byte[1 << 20];
        for (int i = 0; i < 80; i++) {
            random.nextBytes(noise);
            publish(PubsubMessage.newBuilder().setData(ByteString.copyFrom(noise)));
        }
        assertThat(sizeOf(data.toFile())).isGreaterThan(80 << 20);
        Subscriber subscriber = subscribe("billing");
        for (int i = 0; i <= 80; i++) {
            Delivery delivery = subscriber.receive(1, ofMinutes(1)).get(0);
            assertThat(i == 0 || delivery.ack()).isTrue();
        }

        advance(ofSeconds(10));

        Awaitility.await().atMost(ofMinutes(1)).until(() -> sizeOf(data.toFile()) < 4 << 20);
        restart();
        pullOnly(subscribe("billing"), "stuck");
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 1_000})
    void theFilesBehindAOnePercentFilterFollowItsBacklog(int size) {
        create(named("rare").setFilter("attributes:rare"));
        Subscriber billing = subscribe("billing");
        Random random = new Random(1);
        byte[] noise = new byte[size];
        PubsubMessage.Builder[] batch = new PubsubMessage.Builder[500];
        for (int published = 0; published < 20_000_000; published += size * batch.length) {
            Arrays.setAll(batch, i -> {
                random.nextBytes(noise);
                return PubsubMessage.newBuilder()
                        .setData(ByteString.copyFrom(noise))
                        .putAllAttributes(random.nextInt(100) == 0 ? Map.of("rare", "") : Map.of());
            });
            publish(batch);
            pull(billing).forEach(Delivery::ack);
        }
        SubscriptionStatus rare = status("rare");

        Awaitility.await().atMost(ofSeconds(30)).until(() -> {
            advance(ofSeconds(10));
            // Less waste than 4 MiB is not worth a compaction. Whole chunks would take over 9 MB.
            return sizeOf(data.toFile()) < 3 * rare.backlogBytes() + (4 << 20);
        });
        restart();
        assertThat(status("rare"))
                .returns(rare.backlogMessages(), SubscriptionStatus::backlogMessages)
                .returns(rare.backlogBytes(), SubscriptionStatus::backlogBytes);
        assertThat(pull(subscribe("rare"), 50)).hasSize(50).allMatch(delivery -> delivery.data().length == size);
    }

    @Test
    void killNineUnderLoadLosesNoConfirmedPublishAndLeavesNoTemporaryFiles() throws Exception {
        broker.close();
        Set<String> confirmed = new HashSet<>();
        Set<String> processed = new HashSet<>();
        for (int run = 1; run <= 3; run++) {
            Process load = LoadProcess.start(data, scratch);
            try (BufferedReader lines = load.inputReader()) {
                for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                    (line.startsWith(LoadProcess.CONFIRMED) ? confirmed : processed).add(line.substring(1));
                    if (confirmed.size() >= run * 7_000) {
                        // Unlike Process.destroyForcibly, this leaves the pipe open, to be read to its end.
                        load.toHandle().destroyForcibly();
                    }
                }
            }
            assertThat(load.waitFor()).isNotZero();
            assertThat(confirmed.size()).isGreaterThanOrEqualTo(run * 7_000);
        }

        broker = open();
        Subscriber subscriber = subscribe("billing");
        for (List<Delivery> rest = pull(subscriber); !rest.isEmpty(); rest = pull(subscriber)) {
            processed.addAll(texts(rest));
            rest.forEach(Delivery::ack);
        }

        confirmed.removeAll(processed);
        assertThat(confirmed).isEmpty();
        assertThat(scratch).isDirectoryNotContaining("glob:**rocksdb*");
    }

    private Path writeAheadLog() throws IOException {
        try (Stream<Path> files = Files.list(data.resolve("store"))) {
            return files.filter(file -> file.toString().endsWith(".log"))
                    .max(Path::compareTo)
                    .orElseThrow();
        }
    }

    /** Unlike a walk, this tolerates the files that a compaction deletes meanwhile. */
    private static long sizeOf(File file) {
        File[] children = file.listFiles();
        return children == null
                ? file.length()
                : Stream.of(children).mapToLong(DataDirectoryTest::sizeOf).sum();
    }
}
