package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.broker.PublishAttributes.DEDUPLICATION_ID;
import static dev.serai.broker.PublishAttributes.DELIVER_AT;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.SeekRequest;
import com.google.rpc.Code;
import dev.serai.broker.Brokers;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.Cancellation;
import dev.serai.broker.admin.Finding;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.internal.embedded.log.ReadQuota;
import dev.serai.broker.internal.embedded.loop.DiskReserve;
import dev.serai.broker.internal.embedded.store.Changes;
import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.message.MessageIds;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the embedded engine adds to the contract of delayed delivery: rounds, crashes, the clock and the disk. */
class DelayTest extends BrokerFixture {

    private static final Duration HOUR = ofHours(1);
    private static final List<Keys> RECORDS = List.of(Keys.SCHEDULED, Keys.SCHEDULED_OFFSET, Keys.CHUNK);

    @BeforeEach
    void createBilling() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()).setEnableMessageOrdering(true));
    }

    @Test
    void itSurvivesALossOfPowerBeforeAndAfterItsTime() {
        String id = publish(after(HOUR, "later")).get(0);
        cutPower();
        assertThat(pull(subscribe("billing"))).isEmpty();
        advance(HOUR);
        cutPower();

        assertThat(pullOnly(subscribe("billing"), "later").messageId()).isEqualTo(id);
        assertThat(publish(after(ofHours(2), "next"))).doesNotContain(id);
    }

    @Test
    void whatCameDueWhileTheBrokerWasDownComesAtItsStart() {
        publish(after(ofHours(2), "second"), after(HOUR, "first"));
        broker.close();
        clock.advance(ofDays(30));
        broker = open();

        assertThat(texts(pull(subscribe("billing")))).containsExactly("first", "second");
    }

    @Test
    void oneThatIsLargerThanARoundMayReadComesAndHoldsUpNoOther() {
        ByteString large = ByteString.copyFrom(new byte[(int) ReadQuota.BYTES]);
        publish(after(HOUR, "large").setData(large), after(HOUR, "small"));
        advance(HOUR);

        assertThat(pull(subscribe("billing")))
                .extracting(delivery -> delivery.data().length)
                .containsExactly(large.size(), "small".length());
    }

    @Test
    void theEngineWakesForItBetweenTwoTicks() throws InterruptedException {
        publish(after(Duration.ofMillis(300), "soon"));
        Subscriber subscriber = subscribe("billing");

        clock.advance(Duration.ofMillis(300));

        assertThat(texts(subscriber.receive(1, ofSeconds(30)))).containsExactly("soon");
    }

    @Test
    void itsRetentionAndItsAgeStartAtItsTime() {
        publish(after(ofDays(366), "later"));
        advance(ofDays(365));
        advance(ofDays(1));
        advance(ofDays(6));

        assertThat(status("billing").oldestUnackedAge()).isEqualTo(ofDays(6));
        advance(ofDays(2));
        assertThat(status("billing").expired()).isEqualTo(1);
        assertThat(RECORDS).allMatch(table -> disk.count(table) == 0);
    }

    @Test
    void itFollowsTheWallClockBothWays() {
        publish(after(HOUR, "later"));
        Subscriber subscriber = subscribe("billing");

        clock.jump(ofDays(-1));
        advance(ofHours(2));
        assertThat(pull(subscriber)).isEmpty();

        clock.jump(ofDays(1));
        pullOnly(subscriber, "later");
    }

    @Test
    void manyThatAreDueTogetherTakeManyRoundsAndLetAnotherTopicThrough() {
        createTopic("quiet");
        create(named("watch").setTopic(topic("quiet")));
        publishMany(20_000);
        String id = await(broker.publish(
                        topic("quiet"),
                        List.of(after(HOUR.plus(MOMENT), "quiet").build())))
                .get(0);
        List<Integer> waitingAtEachWrite = new CopyOnWriteArrayList<>();
        List<Integer> waitingAtQuietsMove = new CopyOnWriteArrayList<>();
        disk.beforeSync = () -> {
            int waiting = disk.count(Keys.SCHEDULED);
            waitingAtEachWrite.add(waiting);
            disk.forEach(
                    Keys.SCHEDULED_OFFSET.of(MessageIds.topicOf(id)), (key, value) -> waitingAtQuietsMove.add(waiting));
        };

        clock.advance(HOUR.plus(MOMENT));

        Awaitility.await().pollInterval(MOMENT).until(() -> status("billing").backlogMessages() == 20_000);
        assertThat(waitingAtEachWrite).hasSizeGreaterThan(10);
        assertThat(waitingAtQuietsMove.get(0)).isGreaterThan(15_000);
    }

    @Test
    void aTimeThatIsPastDoesNotOvertakeAnEarlierOneThatStillWaits() {
        publishMany(5_000);
        settle();

        clock.advance(ofHours(2));
        publish(after(ofMinutes(90), "last"));

        List<String> delivered = new ArrayList<>();
        Subscriber subscriber = subscribe("billing");
        while (delivered.size() <= 5_000) {
            List<Delivery> some = pull(subscriber);
            some.forEach(Delivery::ack);
            delivered.addAll(texts(some));
        }
        assertThat(delivered).startsWith(numbered(5_000)).endsWith("last");
    }

    @Test
    void aPurgeLeavesItAndASnapshotBringsItBackUnderItsId() {
        String id = publish(after(HOUR, "later")).get(0);
        await(broker.snapshots()
                .create(CreateSnapshotRequest.newBuilder()
                        .setName("projects/shop/snapshots/early")
                        .setSubscription(subscription("billing"))
                        .build()));
        SeekRequest.Builder seek = SeekRequest.newBuilder().setSubscription(subscription("billing"));
        await(broker.seek(seek.setTime(Timestamps.MAX_VALUE).build()));
        advance(HOUR);
        Subscriber subscriber = subscribe("billing");
        pullOnly(subscriber, "later").ack();

        await(broker.seek(seek.setSnapshot("projects/shop/snapshots/early").build()));

        assertThat(pullOnly(subscriber, "later").messageId()).isEqualTo(id);
    }

    @Test
    void whyAndAnOperatorKnowItByItsIdOnceItsChunkIsThinned() {
        List<String> ids = publishMany(50);
        advance(HOUR);
        for (Delivery delivery : pull(subscribe("billing"))) {
            var unused = text(delivery).equals("20") ? delivery.nack("no") : delivery.ack();
        }
        restart();
        advance(ofSeconds(10));
        advance(ofSeconds(10));

        assertThat(disk.count(Keys.SCHEDULED_OFFSET)).isEqualTo(1);
        assertThat(findings()).anyMatch(finding -> finding.summary().contains("message " + ids.get(20)));
        refusal(Code.NOT_FOUND, broker.admin().deadLetter(subscription("billing"), ids.get(21)));
        await(broker.admin().deadLetter(subscription("billing"), ids.get(20)));
        assertThat(pullOnly(subscribe("triage"), "20").message().getAttributesMap())
                .containsEntry(DeadLetterAttributes.MESSAGE_ID, ids.get(20));
    }

    @Test
    void aRedriveSeesThatASeekHasBroughtItBackAlready() {
        publish(after(HOUR, "later"));
        advance(HOUR);
        await(broker.snapshots()
                .create(CreateSnapshotRequest.newBuilder()
                        .setName("projects/shop/snapshots/early")
                        .setSubscription(subscription("billing"))
                        .build()));
        Subscriber subscriber = subscribe("billing");
        pullOnly(subscriber, "later").deadLetter("no");
        await(broker.seek(SeekRequest.newBuilder()
                .setSubscription(subscription("billing"))
                .setSnapshot("projects/shop/snapshots/early")
                .build()));

        await(broker.admin().redrive(Redrive.all(subscription("billing"))));

        pullOnly(subscriber, "later");
    }

    @Test
    void aDeletedTopicDeliversItUntilItsLastSubscriptionGoes() {
        publish(after(HOUR, "first"), after(ofHours(2), "never"));
        await(broker.deleteTopic(topic("orders")));
        restart();
        advance(HOUR);
        pullOnly(subscribe("billing"), "first");

        await(broker.deleteSubscription(subscription("billing")));

        Awaitility.await().pollInterval(MOMENT).until(() -> disk.count(Keys.SCHEDULE) == 0);
        assertThat(RECORDS).allMatch(table -> disk.count(table) == 0);
    }

    @Test
    void itCountsAgainstTheDiskReserveButComesDueOnAFullDisk() {
        publish(after(HOUR, "x".repeat(2 << 20)));
        disk.freeBytes = DiskReserve.RESERVE_BYTES + (1 << 20);
        advance(ofSeconds(1));

        assertThat(refusal(
                        Code.RESOURCE_EXHAUSTED,
                        broker.publish(
                                topic("orders"), List.of(after(HOUR, "more").build()))))
                .contains("pinned by its scheduled messages");

        disk.freeBytes = 0;
        advance(HOUR);
        assertThat(status("billing").backlogMessages()).isEqualTo(1);
    }

    @Test
    void damageStopsOnlyTheScheduleOfItsTopicAndIsReported() {
        publish(after(HOUR, "first"), after(ofHours(2), "damaged"), after(ofHours(3), "behind"));
        List<byte[]> keys = new ArrayList<>();
        disk.forEach(Keys.SCHEDULED.of(), (key, value) -> keys.add(key));
        Changes damage = new Changes();
        damage.put(keys.get(1), new byte[] {-1});
        disk.write(damage, true);

        advance(ofHours(4));
        publish("plain");

        assertThat(texts(pull(subscribe("billing")))).containsExactly("first", "plain");
        assertThat(findings().get(0).cause()).isEqualTo(Finding.Cause.DAMAGED);
        assertThat(status("billing").scheduledMessages()).isEqualTo(2);
        assertThat(disk.opens).hasValue(1);
    }

    @Test
    void aBackupHasItAndADeletionOnDiskSparesOtherTopics(@TempDir Path folder) {
        broker.close();
        broker = Brokers.open("file:" + folder.resolve("data"), clock);
        Stream.of("doomed", "orders").forEach(this::createTopic);
        create(named("billing"));
        await(broker.publish(topic("doomed"), List.of(after(HOUR, "doomed").build())));
        publish(after(HOUR, "later"));
        await(broker.deleteTopic(topic("doomed")));

        await(broker.admin().backup(folder.resolve("backup").toString()));

        broker.close();
        broker = Brokers.open("file:" + folder.resolve("backup"), clock);
        advance(HOUR);
        pullOnly(subscribe("billing"), "later");
    }

    @Test
    void cancellationsTakeManyRoundsAndEachMessageHasOneFate() {
        publishMany(10_000);
        publish(IntStream.range(0, 10_000)
                .mapToObj(n -> after(ofDays(300), "late"))
                .toArray(PubsubMessage.Builder[]::new));
        settle();
        AtomicInteger writes = new AtomicInteger();
        disk.beforeSync = writes::incrementAndGet;

        clock.advance(HOUR);
        CompletableFuture<Cancellation.Result> one = broker.admin().cancel(Cancellation.all(topic("orders")));
        CompletableFuture<Cancellation.Result> other = broker.admin().cancel(Cancellation.all(topic("orders")));
        CompletableFuture<Cancellation.Result> none = broker.admin().cancel(Cancellation.ofDamaged(topic("orders")));
        publish(after(ofDays(301), "published after the calls"));
        long cancelled = await(one).cancelled() + await(other).cancelled();

        assertThat(await(none).cancelled()).isZero();
        assertThat(writes).hasValueGreaterThan(9);
        cutPower();
        assertThat(status("billing").backlogMessages())
                .isEqualTo(20_000 - cancelled)
                .isLessThan(10_000);
        assertThat(status("billing").scheduledMessages())
                .isEqualTo(disk.count(Keys.SCHEDULED))
                .isEqualTo(1);
        assertThat(status("billing").nextScheduled()).isEqualTo(START.plus(ofDays(301)));
    }

    @Test
    void aCancellationLeavesAnIdThatALaterMessageHasTaken() {
        publish(after(ofDays(3), "cancelled").putAttributes(DEDUPLICATION_ID, "7"));
        advance(ofDays(2));
        List<String> later = publish(message("later").putAttributes(DEDUPLICATION_ID, "7"));

        await(broker.admin().cancel(Cancellation.all(topic("orders"))));

        assertThat(publish(message("its retry").putAttributes(DEDUPLICATION_ID, "7")))
                .isEqualTo(later);
    }

    private static PubsubMessage.Builder after(Duration sinceStart, String text) {
        return message(text).putAttributes(DELIVER_AT, START.plus(sinceStart).toString());
    }

    private List<String> publishMany(int count) {
        return publish(Stream.of(numbered(count)).map(text -> after(HOUR, text)).toArray(PubsubMessage.Builder[]::new));
    }

    private List<Finding> findings() {
        return await(broker.admin().why(subscription("billing"))).findings();
    }
}
