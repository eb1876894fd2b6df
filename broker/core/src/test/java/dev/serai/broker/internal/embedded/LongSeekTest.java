package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Durations;
import com.google.protobuf.util.FieldMaskUtil;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.SeekRequest;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.Pulls;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.broker.internal.embedded.log.ReadQuota;
import dev.serai.broker.internal.embedded.store.Keys;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A seek that takes several rounds, and what else happens meanwhile. */
class LongSeekTest extends LargeBacklogFixture {

    private static final int RETAINED = 10_000;
    private static final int MATCHING = RETAINED / 2;
    private static final String SNAPSHOT = "projects/shop/snapshots/before";

    @BeforeEach
    void retainMessages() {
        await(setRetention(Topic.newBuilder().setMessageRetentionDuration(Durations.fromDays(1))));
        publishMany(RETAINED);
        create(named("billing").setFilter("attributes:even").setEnableExactlyOnceDelivery(true));
    }

    @Test
    void aPublishToAnotherTopicWaitsForTwoStepsAtMostHoweverManySeeksThereAre() {
        List<String> seekers = List.of("one", "two", "three", "four");
        seekers.forEach(id -> create(named(id).setFilter("attributes:even")));
        publishElsewhereDuringReads();

        seekers.stream().map(id -> seek(id, START)).toList().forEach(seek -> await(seek));

        assertThat(bytesRead).hasValueGreaterThan(4L * RETAINED * MESSAGE_BYTES);
        assertThat(mostBytesReadDuringPublish).hasValueLessThan(2 * ReadQuota.BYTES);
        assertThat(seekers).allMatch(id -> status(id).backlogMessages() == MATCHING);
    }

    @Test
    void whatIsPublishedMeanwhileFollowsTheReplayThroughTheFilterAndIsStored() {
        var published = duringSeek(() -> publishLater(RETAINED, RETAINED + 1, RETAINED + 2));
        await(seek("billing", START));
        await(published);
        SubscriptionStatus before = status("billing");
        cutPower();

        List<ReceivedMessage> all = drain();
        assertThat(all)
                .extracting(received -> numberOf(received.getMessage()))
                .isEqualTo(IntStream.rangeClosed(0, MATCHING + 1)
                        .mapToObj(half -> 2 * half)
                        .toList());
        assertThat(before.backlogBytes())
                .isEqualTo(all.stream()
                        .mapToLong(received -> received.getMessage().toBuilder()
                                .clearMessageId()
                                .clearPublishTime()
                                .build()
                                .getSerializedSize())
                        .sum());
    }

    @Test
    void callsTakeEffectInTheOrderInWhichTheyWereMade() {
        var replay = seek("billing", START);
        var afterReplay = broker.subscriptionStatus(subscription("billing"));
        var purged = publishLater(2);
        var purge = seek("billing", START.plus(ofDays(1)));
        var kept = publishLater(4, 5);
        var afterPurge = broker.admin().peek(subscription("billing"), 10);

        assertThat(await(afterReplay).backlogMessages()).isGreaterThanOrEqualTo(MATCHING);
        assertThat(await(afterPurge))
                .extracting(peeked -> numberOf(peeked.message()))
                .containsExactly(4);
        await(CompletableFuture.allOf(replay, purged, purge, kept));
    }

    @Test
    void aPullThatDoesNotWaitFindsTheReplay() {
        Pulls.Stream stream = stream();
        var batch = duringSeek(() -> stream.next(1, Long.MAX_VALUE, DEADLINE, false));
        await(seek("billing", START));

        assertThat(await(batch))
                .extracting(received -> numberOf(received.getMessage()))
                .containsExactly(0);
    }

    @Test
    void anAckThatComesMeanwhileIsRefusedAndNotUndone() {
        await(publishLater(RETAINED));
        String ackId = next(stream(), "" + RETAINED).get(0).getAckId();
        var refused = duringSeek(() -> broker.pulls().acknowledge(subscription("billing"), List.of(ackId)));
        await(seek("billing", START));

        assertThat(await(refused)).containsExactly(ackId);
        assertThat(status("billing").backlogMessages()).isEqualTo(MATCHING + 1);
    }

    @Test
    void retentionThatIsRemovedMeanwhileTakesNothingFromItAndFreesTheRestAfterwards() {
        var removed = duringSeek(() -> setRetention(Topic.newBuilder()));
        await(seek("billing", START));
        await(removed);

        assertThat(drain()).hasSize(MATCHING);
        Awaitility.await().until(() -> disk.count(Keys.CHUNK) == 0);
    }

    @Test
    void retentionThatEndsMeanwhileTakesNothingFromIt() {
        advance(ofHours(23));
        var unused = duringSeek(() -> {
            clock.advance(ofHours(2));
            return broker.listTopics("shop");
        });
        await(seek("billing", START));

        assertThat(drain()).hasSize(MATCHING);
    }

    @Test
    void aSnapshotThatIsDeletedMeanwhileStillCounts() {
        create(named("all"));
        await(seek("all", START));
        await(broker.snapshots()
                .create(CreateSnapshotRequest.newBuilder()
                        .setName(SNAPSHOT)
                        .setSubscription(subscription("all"))
                        .build()));
        await(broker.deleteSubscription(subscription("all")));
        await(setRetention(Topic.newBuilder()));

        var deleted = duringSeek(() -> broker.snapshots().delete(SNAPSHOT));
        await(broker.seek(SeekRequest.newBuilder()
                .setSubscription(subscription("billing"))
                .setSnapshot(SNAPSHOT)
                .build()));
        await(deleted);

        assertThat(drain()).hasSize(MATCHING);
    }

    @Test
    void deletingItsSubscriptionEndsItAndLeavesNothing() {
        var deleted = duringSeek(() -> CompletableFuture.allOf(
                broker.deleteSubscription(subscription("billing")), broker.deleteTopic(topic("orders"))));

        refusal(Code.NOT_FOUND, seek("billing", START));
        await(deleted);
        Awaitility.await().untilAsserted(() -> assertThat(Keys.values())
                .filteredOn(table -> disk.count(table) > 0)
                .containsExactly(Keys.NEXT_ID));
    }

    @Test
    void damageHalfwayLeavesTheSubscriptionAndItsLeasesAsTheyWere() {
        await(publishLater(RETAINED));
        Pulls.Stream stream = stream();
        String ackId = next(stream, "" + RETAINED).get(0).getAckId();
        var refused = duringSeek(() -> {
            AtomicInteger reads = new AtomicInteger();
            disk.onChunkRead = chunk -> reads.incrementAndGet() == 50 ? new byte[0] : chunk;
            return publishLater(2)
                    .thenCombine(
                            broker.pulls().acknowledge(subscription("billing"), List.of(ackId)), (ids, acks) -> acks);
        });

        refusal(Code.DATA_LOSS, seek("billing", START));
        assertThat(await(refused)).isEmpty();
        next(stream, "2");
    }

    @Test
    void aFailedWriteEndsItAndTheCallsBehindItWithNoEffect() {
        var behind = duringSeek(() -> {
            var status = broker.subscriptionStatus(subscription("billing"));
            disk.failNextSync();
            var unused = publishLater(2);
            return status;
        });

        refusal(Code.UNAVAILABLE, seek("billing", START));
        refusal(Code.UNAVAILABLE, behind);
        Awaitility.await().ignoreExceptions().untilAsserted(() -> assertThat(
                        status("billing").backlogMessages())
                .isZero());
        await(seek("billing", START));
        assertThat(status("billing").backlogMessages()).isEqualTo(MATCHING);
    }

    @Test
    void closingTheBrokerFinishesIt() {
        var seek = seek("billing", START);
        restart();

        await(seek);
        assertThat(status("billing").backlogMessages()).isEqualTo(MATCHING);
    }

    /** Makes a call once the next seek has read some chunks, and has most of them still to read. */
    private <T> CompletableFuture<T> duringSeek(Supplier<CompletableFuture<T>> call) {
        CompletableFuture<Void> started = new CompletableFuture<>();
        AtomicInteger reads = new AtomicInteger();
        disk.onChunkRead = chunk -> {
            if (reads.incrementAndGet() == 20) {
                started.complete(null);
            }
            return chunk;
        };
        return started.thenCompose(unused -> call.get());
    }

    private CompletableFuture<Void> seek(String id, Instant time) {
        return broker.seek(SeekRequest.newBuilder()
                .setSubscription(subscription(id))
                .setTime(Timestamps.fromMillis(time.toEpochMilli()))
                .build());
    }

    private CompletableFuture<Topic> setRetention(Topic.Builder settings) {
        return broker.updateTopic(
                settings.setName(topic("orders")).build(), FieldMaskUtil.fromString("message_retention_duration"));
    }

    private CompletableFuture<List<String>> publishLater(int... numbers) {
        return broker.publish(
                topic("orders"),
                IntStream.of(numbers)
                        .mapToObj(number -> message("" + number)
                                .putAttributes(number % 2 == 0 ? "even" : "odd", "")
                                .build())
                        .toList());
    }

    /** Pulls and acks all that {@code billing} has. */
    private List<ReceivedMessage> drain() {
        List<ReceivedMessage> all = new ArrayList<>();
        try (Pulls.Stream stream = stream()) {
            while (true) {
                List<ReceivedMessage> batch = await(stream.next(1_000, Long.MAX_VALUE, DEADLINE, false));
                if (batch.isEmpty()) {
                    return all;
                }
                assertThat(ack(batch.toArray(ReceivedMessage[]::new))).isEmpty();
                all.addAll(batch);
            }
        }
    }
}
