package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.util.Durations;
import com.google.protobuf.util.FieldMaskUtil;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.SeekRequest;
import com.google.pubsub.v1.Snapshot;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.internal.embedded.store.Keys;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

class SeekTest extends BrokerFixture {

    private static final String SNAPSHOT = "projects/shop/snapshots/before";

    @Test
    void aFutureTimePurgesTheBacklogButNotWhatComesLater() {
        create(named("billing"));
        publish("one", "two");
        Subscriber subscriber = subscribe("billing");
        Delivery held = pull(subscriber, 1).get(0);

        seek("billing", START.plus(ofDays(1)));
        publish("three");

        assertThat(held.nack("no")).isFalse();
        pullOnly(subscriber, "three").ack();
        Awaitility.await().until(() -> disk.count(Keys.CHUNK) == 0);
    }

    @Test
    void ackedMessagesComeBackOnlyIfRetainedAndWithFreshAttempts() {
        create(named("billing").setRetainAckedMessages(true));
        create(named("shipping"));
        publish("early");
        advance(ofSeconds(1));
        publish("acked", "failed");
        for (String id : List.of("billing", "shipping")) {
            pull(subscribe(id)).forEach(one -> assertThat(text(one).equals("failed") ? one.nack("no") : one.ack())
                    .isTrue());
            seek(id, START.plusSeconds(1));
        }
        long bytes = status("billing").backlogBytes();
        cutPower();

        assertThat(pull(subscribe("billing")))
                .extracting(delivery -> text(delivery) + "#" + delivery.attempt())
                .containsExactly("acked#1", "failed#1");
        pullOnly(subscribe("shipping"), "failed");
        assertThat(bytes)
                .isEqualTo(message("acked").build().getSerializedSize()
                        + message("failed").build().getSerializedSize());
    }

    @Test
    void topicRetentionReachesBackBeforeTheSubscriptionThroughItsFilter() {
        retainOrdersFor(ofDays(1));
        publish(message("one"), message("two").putAttributes("urgent", ""));
        create(named("picky").setFilter("attributes:urgent"));

        seek("picky", START);

        pullOnly(subscribe("picky"), "two");
        assertThat(topicStatus("orders").unreceived()).isZero();
    }

    @Test
    void retainedMessagesLeaveTheDiskWhenTheirTimeIsUp() {
        retainOrdersFor(ofDays(1));
        publish("one");

        advance(ofHours(23));
        assertThat(disk.count(Keys.CHUNK)).isEqualTo(1);
        advance(ofHours(1));

        Awaitility.await().until(() -> disk.count(Keys.CHUNK) == 0);
    }

    @Test
    void aJumpOfTheClockDoesNotTrimRetainedMessages() {
        retainOrdersFor(ofDays(1));
        create(named("billing"));
        publish("one");
        advance(ofHours(2));

        clock.jump(ofDays(30));
        pullOnly(subscribe("billing"), "one").ack();
        advance(ofMinutes(30));

        assertThat(disk.count(Keys.CHUNK)).isEqualTo(1);
    }

    @Test
    void theLongerOfTheTwoRetentionsApplies() {
        retainOrdersFor(ofDays(30));
        create(named("billing"));
        publish("one");

        advance(ofDays(29));

        pullOnly(subscribe("billing"), "one");
    }

    @Test
    void aSnapshotKeepsTheUnackedAndAllThatFollowsForAnySubscriptionOfItsTopic() {
        create(named("billing"));
        publish("unacked", "acked");
        pull(subscribe("billing")).get(1).ack();
        snapshot("billing");
        await(broker.deleteSubscription(subscription("billing")));
        publish("later");
        cutPower();
        create(named("other"));

        await(seekToSnapshot("other"));

        assertThat(texts(pull(subscribe("other")))).containsExactly("unacked", "later");
    }

    @Test
    void aSnapshotOfAnotherTopicIsRefused() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        snapshot("billing");

        refusal(Code.FAILED_PRECONDITION, seekToSnapshot("triage"));
    }

    @Test
    void aSnapshotExpiresWithItsOldestMessageAndFreesADeletedTopic() {
        create(named("billing"));
        publish("one");
        advance(ofDays(2));
        assertThat(Timestamps.toMillis(snapshot("billing").getExpireTime()))
                .isEqualTo(START.plus(ofDays(7)).toEpochMilli());
        await(broker.deleteSubscription(subscription("billing")));
        await(broker.deleteTopic(topic("orders")));
        assertThat(await(broker.snapshots().list("shop"))).hasSize(1);

        advance(ofDays(5));

        refusal(Code.NOT_FOUND, broker.snapshots().get(SNAPSHOT));
        assertThat(Keys.values()).filteredOn(table -> disk.count(table) > 0).containsExactly(Keys.NEXT_ID);
    }

    @Test
    void aSnapshotThatWouldNotLastAnHourIsRefused() {
        create(named("billing"));
        publish("one");
        advance(ofDays(7).minusMinutes(59));

        assertThatThrownBy(() -> snapshot("billing")).hasMessageContaining("within an hour");
    }

    @Test
    void onlyASnapshotsLabelsChange() {
        create(named("billing"));
        Snapshot labelled =
                snapshot("billing").toBuilder().putLabels("team", "pay").build();

        await(broker.snapshots().update(labelled, FieldMaskUtil.fromString("labels")));
        refusal(Code.INVALID_ARGUMENT, broker.snapshots().update(labelled, FieldMaskUtil.fromString("expire_time")));

        cutPower();
        assertThat(await(broker.snapshots().get(SNAPSHOT))).isEqualTo(labelled);
    }

    @Test
    void aReplayReachesAConsumerThatDeduplicates() {
        create(named("billing").setRetainAckedMessages(true));
        publish("one");
        Subscriber subscriber = subscribe("billing");

        for (int pass = 0; pass < 2; pass++) {
            Delivery delivery = pullOnly(subscriber, "one");
            assertThat(await(delivery.claim("key", ofDays(1)))).isTrue();
            delivery.ack();
            seek("billing", START);
        }
    }

    private void retainOrdersFor(Duration retention) {
        await(broker.updateTopic(
                Topic.newBuilder()
                        .setName(topic("orders"))
                        .setMessageRetentionDuration(Durations.fromMillis(retention.toMillis()))
                        .build(),
                FieldMaskUtil.fromString("message_retention_duration")));
    }

    private void seek(String id, Instant time) {
        await(broker.seek(SeekRequest.newBuilder()
                .setSubscription(subscription(id))
                .setTime(Timestamps.fromMillis(time.toEpochMilli()))
                .build()));
    }

    private CompletableFuture<Void> seekToSnapshot(String id) {
        return broker.seek(SeekRequest.newBuilder()
                .setSubscription(subscription(id))
                .setSnapshot(SNAPSHOT)
                .build());
    }

    private Snapshot snapshot(String id) {
        return await(broker.snapshots()
                .create(CreateSnapshotRequest.newBuilder()
                        .setName(SNAPSHOT)
                        .setSubscription(subscription(id))
                        .build()));
    }
}
