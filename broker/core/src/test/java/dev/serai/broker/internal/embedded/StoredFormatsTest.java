package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.SeekRequest;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.Transaction;
import dev.serai.broker.admin.PeekedMessage;
import dev.serai.broker.internal.embedded.store.DataDirectory;
import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.embedded.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Opens the directories that {@link SampleData} wrote in each format there has been. */
class StoredFormatsTest extends PullFixture {

    @TempDir
    Path scratch;

    static IntStream formats() {
        return IntStream.rangeClosed(1, DataDirectory.FORMAT);
    }

    private Path copyOf(int format) throws IOException {
        Path sample = Path.of("src/test/data/format-" + format);
        Path copy = scratch.resolve("data");
        try (Stream<Path> files = Files.walk(sample)) {
            for (Path file : files.toList()) {
                Files.copy(file, copy.resolve(sample.relativize(file)));
            }
        }
        return copy;
    }

    @Test
    void theCurrentSampleHasEveryKindOfRecord() throws IOException {
        Set<Keys> found = EnumSet.noneOf(Keys.class);
        try (DataDirectory directory = DataDirectory.lock(copyOf(DataDirectory.FORMAT));
                Store store = directory.openStore()) {
            for (Keys table : Keys.values()) {
                store.forEach(table.of(), (key, value) -> found.add(table));
            }
        }

        assertThat(found).containsExactly(Keys.values());
    }

    @Test
    void scheduledMessagesDeduplicationIdsAndAPauseAreKept() throws IOException {
        broker.close();
        broker = Brokers.open("file:" + copyOf(4), clock);
        List<String> ids = await(broker.publish(
                topic("reminders"),
                List.of(SampleData.reminder("due", MOMENT), SampleData.reminder("waiting", MOMENT))));

        await(broker.admin().deadLetter(subscription("mail"), ids.get(0)));
        assertThat(status("mail").backlogMessages()).isZero();
        advance(ofDays(2));
        assertThat(status("mail").pausedSince()).isEqualTo(START.plus(MOMENT));
        await(broker.admin().resume(subscription("mail")));
        assertThat(pullOnly(subscribe("mail"), "waiting").messageId()).isEqualTo(ids.get(1));
    }

    @Test
    void aRetryDelayIsKept() throws IOException {
        // The sample's last write came a moment after the start.
        advance(MOMENT);
        broker.close();
        broker = Brokers.open("file:" + copyOf(4), clock);

        assertThat(await(broker.admin().peek(subscription("phone"), 10)))
                .singleElement()
                .returns("Busy", PeekedMessage::lastError);
        assertThat(comesAfter(ofHours(12), subscribe("phone"), "call").attempt())
                .isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void anUpgradedDirectoryKeepsTransactionsDelaysIdsAndPauses(int format) throws IOException {
        String address = "file:" + copyOf(format);
        broker.close();
        broker = Brokers.open(address, clock);
        advance(ofSeconds(60));
        createTopic("invoices");
        create(named("accounting").setTopic(topic("invoices")));
        for (Delivery old : pull(subscribe("shipping"))) {
            if (text(old).equals("failed")) {
                old.nack("Busy", ofHours(2));
                continue;
            }
            try (Transaction transaction = broker.newTransaction()) {
                transaction.publish(
                        topic("invoices"), List.of(message(text(old)).build()));
                transaction.ack(old);
                await(transaction.commit());
            }
        }
        List<PubsubMessage> reminder =
                List.of(SampleData.reminder("reminder", ofHours(1).plusSeconds(60)));
        List<String> ids = await(broker.publish(topic("orders"), reminder));
        await(broker.admin().pause(subscription("japan")));

        broker.close();
        broker = Brokers.open(address, clock);

        assertThat(texts(pull(subscribe("accounting"))))
                .isEqualTo(format >= 2 ? List.of("in flight", "tokyo", "dead") : List.of("in flight", "tokyo"));
        assertThat(await(broker.publish(topic("orders"), reminder))).isEqualTo(ids);
        Subscriber japan = subscribe("japan");
        assertThat(pull(japan)).isEmpty();
        await(broker.admin().resume(subscription("japan")));
        pullOnly(japan, "tokyo").ack();
        Subscriber shipping = subscribe("shipping");
        comesAfter(ofHours(1), shipping, "reminder").ack();
        assertThat(comesAfter(ofHours(1), shipping, "failed").attempt()).isEqualTo(3);
    }

    private Delivery comesAfter(Duration wait, Subscriber subscriber, String expected) {
        advance(wait.minus(MOMENT));
        assertThat(pull(subscriber)).isEmpty();
        advance(MOMENT);
        return pullOnly(subscriber, expected);
    }

    @Test
    void aSnapshotThatNamesNoSubscriptionGivesWhatWasRedrivenToADeletedOne() throws IOException {
        Broker empty = broker;
        broker = Brokers.open("file:" + copyOf(2), clock);
        empty.close();
        await(broker.deleteSubscription(subscription("shipping")));
        create(named("shipping"));

        await(broker.seek(SeekRequest.newBuilder()
                .setSubscription(subscription("shipping"))
                .setSnapshot("projects/shop/snapshots/early")
                .build()));

        // Format 2 does not tell that the last is a message that the snapshot has anyway.
        assertThat(texts(pull(subscribe("shipping"))))
                .containsExactly("failed", "acked", "dead", "in flight", "tokyo", "dead");
    }

    @ParameterizedTest
    @MethodSource("formats")
    void aChunkIsThinnedAndWhatIsLeftKeepsItsIdAndAttempts(int format) throws IOException {
        String address = "file:" + copyOf(format);
        broker.close();
        broker = Brokers.open(address, clock);
        await(broker.snapshots().delete("projects/shop/snapshots/early"));
        await(broker.deleteSubscription(subscription("billing")));
        await(broker.deleteSubscription(subscription("japan")));
        pull(subscribe("shipping")).forEach(Delivery::ack);
        PeekedMessage failed =
                await(broker.admin().peek(subscription("shipping"), 1)).get(0);
        long whole = topicStatus("orders").storedBytes();

        advance(ofSeconds(10));
        advance(ofSeconds(10));
        broker.close();
        broker = Brokers.open(address, clock);

        assertThat(topicStatus("orders").storedBytes()).isLessThan(whole / 2);
        assertThat(await(broker.admin().peek(subscription("shipping"), 10))).containsExactly(failed);
        advance(ofSeconds(60));
        Delivery retry = pullOnly(subscribe("shipping"), "failed");
        assertThat(retry.attempt()).isEqualTo(2);
        retry.ack();
        assertThat(topicStatus("orders").storedBytes()).isZero();
    }

    @ParameterizedTest
    @MethodSource("formats")
    void opensWhole(int format) throws IOException {
        Path data = copyOf(format);
        assertThat(data.resolve("serai.format")).hasContent(Integer.toString(format));
        Broker empty = broker;
        broker = Brokers.open("file:" + data, clock);
        empty.close();

        assertThat(data.resolve("serai.format")).hasContent(Integer.toString(DataDirectory.FORMAT));
        assertThat(await(broker.schemas().get("projects/shop/schemas/text")).getDefinition())
                .isEqualTo(SampleData.AVRO);
        assertThat(await(broker.state().get("checkpoint"))).contains(ByteString.copyFromUtf8("42"));
        assertThat(pullOnly(subscribe("japan"), "tokyo").message())
                .returns(Map.of("country", "JP"), PubsubMessage::getAttributesMap)
                .returns("key", PubsubMessage::getOrderingKey);
        // The first is still on its exactly-once lease.
        next(stream(), "acked", "dead", "in flight", "tokyo");

        boolean redriven = format >= 2;
        assertThat(status("shipping").deadLettered()).isEqualTo(1);
        assertThat(texts(pull(subscribe("triage")))).isEqualTo(redriven ? List.of() : List.of("dead"));
        assertThat(await(broker.admin().peek(subscription("shipping"), 1))
                        .get(0)
                        .lastError())
                .isEqualTo(redriven ? "Boom" : null);
        Subscriber shipping = subscribe("shipping");
        List<Delivery> due = pull(shipping);
        assertThat(texts(due))
                .isEqualTo(redriven ? List.of("in flight", "tokyo", "dead") : List.of("in flight", "tokyo"));
        assertThat(await(due.get(0).claim("processed", ofDays(1)))).isFalse();
        advance(ofSeconds(60));
        assertThat(pullOnly(shipping, "failed").attempt()).isEqualTo(2);

        create(named("replay"));
        await(broker.seek(SeekRequest.newBuilder()
                .setSubscription(subscription("replay"))
                .setSnapshot("projects/shop/snapshots/early")
                .build()));
        assertThat(texts(pull(subscribe("replay")))).containsExactly("failed", "acked", "dead", "in flight", "tokyo");
    }
}
