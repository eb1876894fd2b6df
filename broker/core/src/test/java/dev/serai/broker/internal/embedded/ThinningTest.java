package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import com.google.protobuf.util.Durations;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.SeekRequest;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.internal.embedded.store.Changes;
import dev.serai.broker.internal.embedded.store.Keys;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The subscription {@code all} gets every message, and {@code rare} those with that attribute. */
class ThinningTest extends BrokerFixture {

    private static final int MESSAGES = 640;
    private static final String PADDING = "x".repeat(100);

    private Subscriber all;

    @BeforeEach
    void createSubscriptions() {
        create(named("all").setDeadLetterPolicy(deadLettersToTriage()).setRetryPolicy(backoffSeconds(600, 600)));
        create(named("rare").setFilter("attributes:rare"));
        all = subscribe("all");
    }

    @Test
    void aFilteredBacklogKeepsOnlyItsOwnMessagesWithTheirIdsAndTimes() {
        List<String> ids = publishNumbered(ThinningTest::isRare);
        ackAll();
        long backlogBytes = status("rare").backlogBytes();

        thin();

        assertThat(stored()).isBetween(backlogBytes, backlogBytes * 3 / 2);
        kill();
        assertThat(status("rare").backlogBytes()).isEqualTo(backlogBytes);
        List<Delivery> rare = pull(subscribe("rare"));
        assertThat(texts(rare)).isEqualTo(numbers(ThinningTest::isRare));
        assertThat(rare).allSatisfy(delivery -> assertThat(delivery.message())
                .returns(ids.get(Integer.parseInt(text(delivery))), PubsubMessage::getMessageId)
                .returns(Timestamps.fromMillis(START.toEpochMilli()), PubsubMessage::getPublishTime));
        rare.forEach(Delivery::ack);
        assertThat(stored()).isZero();
        assertThat(disk.count(Keys.CHUNK) + disk.count(Keys.CHUNK_HEADER)).isZero();
    }

    @Test
    void aStartFindsTheSparseChunksThatAreThere() {
        publishNumbered(ThinningTest::isRare);
        ackAll();
        restart();

        thin();

        assertThat(stored()).isLessThan(2 * status("rare").backlogBytes());
    }

    @Test
    void failedMessagesAndThoseInFlightKeepTheirStateAndCanBeRedriven() {
        publishNumbered(number -> false);
        List<Delivery> deliveries = pull(all);
        deliveries.get(100).nack("no");
        IntStream.range(0, MESSAGES)
                .filter(number -> number != 100 && number != 110)
                .forEach(number -> deliveries.get(number).ack());

        thin();

        assertThat(stored()).isLessThan(2 * status("all").backlogBytes());
        deliveries.get(110).deadLetter("no");
        settle();
        await(broker.admin().redrive(Redrive.all(subscription("all"))));
        advance(ofMinutes(10));
        assertThat(pull(all))
                .extracting(delivery -> text(delivery) + "#" + delivery.attempt())
                .containsExactlyInAnyOrder("100#2", "110#1");
    }

    @Test
    void aSnapshotKeepsItsMessagesAndWhatFollowsIt() {
        publishNumbered(ThinningTest::isRare);
        ackAll();
        long backlogBytes = status("rare").backlogBytes();
        String snapshot = "projects/shop/snapshots/sparse";
        await(broker.snapshots()
                .create(CreateSnapshotRequest.newBuilder()
                        .setName(snapshot)
                        .setSubscription(subscription("rare"))
                        .build()));
        await(broker.deleteSubscription(subscription("rare")));
        publish("later", "last");
        ackAll();

        thin();
        await(broker.seek(seekOf("all").setSnapshot(snapshot).build()));

        assertThat(stored()).isLessThan(2 * backlogBytes);
        assertThat(status("all").backlogBytes()).isEqualTo(backlogBytes + 7 + 6);
        assertThat(texts(pull(all)))
                .containsExactlyElementsOf(Iterables.concat(numbers(ThinningTest::isRare), List.of("later", "last")));
    }

    @Test
    void retainedMessagesStayWholeUntilTheirRetentionEnds() {
        create(named("replay").setRetainAckedMessages(true).setMessageRetentionDuration(Durations.fromMinutes(10)));
        publishNumbered(ThinningTest::isRare);
        ackAll();
        Subscriber replay = subscribe("replay");
        pull(replay).forEach(Delivery::ack);

        thin();
        await(broker.seek(seekOf("replay").setTime(Timestamps.EPOCH).build()));

        List<Delivery> replayed = pull(replay);
        assertThat(texts(replayed)).containsExactly(numbered(MESSAGES));
        replayed.forEach(Delivery::ack);
        // Nothing expires in the hour after a start.
        advance(ofMinutes(60));
        thin();
        assertThat(stored()).isLessThan(2 * status("rare").backlogBytes());
    }

    @Test
    void itGoesByBytesAndNotByTheNumberOfMessages() {
        publish(message("x".repeat(100_000)), rare("one"), rare("two"), rare("three"));
        ackAll();

        thin();

        assertThat(stored()).isLessThan(100);
    }

    @Test
    void aChunkIsRewrittenOnlyWhenThatHalvesItAndIsNotReadAgainUntilItChanges() {
        publishNumbered(number -> number % 64 < 40);
        publish(message("x".repeat(100_000)), rare("small"));
        ackAll();
        long dense = stored() - 100_000;

        thin();
        assertThat(stored()).isBetween(dense - 10, dense);
        disk.reads.set(0);
        thin();
        assertThat(disk.reads).hasValue(0);

        pull(subscribe("rare")).stream()
                .filter(delivery -> !text(delivery).endsWith("0"))
                .forEach(Delivery::ack);
        thin();
        assertThat(stored()).isLessThan(2 * status("rare").backlogBytes());
    }

    @Test
    void aLogThatIsMostlyNeededIsNotRead() {
        publishNumbered(number -> number % 4 != 0);
        ackAll();
        long whole = stored();
        disk.reads.set(0);

        thin();

        assertThat(disk.reads).hasValue(0);
        assertThat(stored()).isEqualTo(whole);
    }

    @Test
    void consumersGetTenSecondsToFinishAChunk() {
        advance(ofSeconds(9));
        publishNumbered(ThinningTest::isRare);
        ackAll();
        long whole = stored();

        advance(ofSeconds(1));
        advance(ofSeconds(9));

        assertThat(stored()).isEqualTo(whole);
    }

    @Test
    void aDamagedChunkStaysAndIsReportedWhileTheOthersAreThinned() {
        publishNumbered(ThinningTest::isRare);
        ackAll();
        long whole = stored();
        Changes damage = new Changes();
        damage.put(Keys.CHUNK.of(1, 63), new byte[] {-1});
        disk.write(damage, true);
        restart();

        thin();

        assertThat(stored()).isBetween(whole / 10, whole / 5);
        Subscriber rare = subscribe("rare");
        assertThatThrownBy(() -> pull(rare)).hasMessageContaining("cannot be read");
    }

    @Test
    void aLossOfPowerBetweenItsStepsLosesNothing() {
        for (int chunk = 0; chunk < 60; chunk++) {
            publish(message("x".repeat(200_000)), rare(Integer.toString(chunk)));
            ackAll();
        }
        thin();
        Awaitility.await().until(() -> stored() < 10_000);

        FakeDisk halfway = disk.afterPowerLoss(0.5);
        AtomicInteger whole = new AtomicInteger();
        halfway.forEach(Keys.CHUNK.of(), (key, chunk) -> whole.addAndGet(chunk.length / 200_000));
        assertThat(whole).hasValueBetween(1, 59);
        restartOn(old -> halfway);

        thin();
        Awaitility.await().until(() -> stored() < 10_000);
        assertThat(texts(pull(subscribe("rare")))).containsExactly(numbered(60));
    }

    private List<String> publishNumbered(IntPredicate forRare) {
        return publish(IntStream.range(0, MESSAGES)
                .mapToObj(number -> forRare.test(number) ? rare("" + number) : message("" + number))
                .map(message -> message.putAttributes("padding", PADDING))
                .toArray(PubsubMessage.Builder[]::new));
    }

    private static boolean isRare(int number) {
        return number % 50 == 7;
    }

    private static PubsubMessage.Builder rare(String text) {
        return message(text).putAttributes("rare", "");
    }

    private static List<String> numbers(IntPredicate which) {
        return IntStream.range(0, MESSAGES)
                .filter(which)
                .mapToObj(Integer::toString)
                .toList();
    }

    private static SeekRequest.Builder seekOf(String id) {
        return SeekRequest.newBuilder().setSubscription(subscription(id));
    }

    private void ackAll() {
        pull(all).forEach(Delivery::ack);
    }

    private void thin() {
        advance(ofSeconds(10));
        advance(ofSeconds(10));
    }

    private long stored() {
        return topicStatus("orders").storedBytes();
    }
}
