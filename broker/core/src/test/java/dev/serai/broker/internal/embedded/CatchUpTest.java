package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.rpc.Code;
import dev.serai.broker.Pulls;
import dev.serai.broker.Subscriber;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.internal.memory.Reservation;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

/** Reads of backlogs that are not in the cache, and the cache's part of the memory budget. */
class CatchUpTest extends LargeBacklogFixture {

    @Test
    void subscriptionsThatCatchUpShareOneQuotaAndEachFindsItsMessages() {
        List<Pulls.Stream> streams = streamsOnColdBacklogs(20);
        publishElsewhereDuringReads();

        List<CompletableFuture<List<ReceivedMessage>>> batches = inOneRound(streams);

        assertThat(batches).allSatisfy(batch -> assertThat(await(batch)).isNotEmpty());
        assertThat(bytesRead).hasValueGreaterThan(3 * ROUND_BYTES);
        assertThat(mostBytesReadDuringPublish).hasValueLessThan(2 * ROUND_BYTES);
    }

    @Test
    void aSubscriptionThatKeepsUpDoesNotWaitForTheirTurns() {
        create(named("billing"));
        List<Pulls.Stream> streams = streamsOnColdBacklogs(20);
        Subscriber subscriber = subscribe("billing");
        CompletableFuture<Void> catchingUp = new CompletableFuture<>();
        disk.onChunkRead = chunk -> {
            catchingUp.complete(null);
            return chunk;
        };
        // Both calls come in one round, of which the status tells the result.
        var status = catchingUp.thenCompose(started -> broker.publish(
                        topic("orders"), List.of(message("fresh").build()))
                .thenCombine(broker.subscriptionStatus(subscription("billing")), (ids, after) -> after));

        inOneRound(streams).forEach(batch -> await(batch));

        assertThat(await(status).inFlight()).isEqualTo(1);
        pullOnly(subscriber, "fresh");
    }

    @Test
    void aPeekReadsASparseBacklogInSteps() {
        create(named("billing").setFilter("attributes:rare"));
        create(named("all"));
        publish(IntStream.range(0, 64 * 200)
                .mapToObj(number ->
                        message(number + " ".repeat(MESSAGE_BYTES)).putAttributes(number % 64 == 0 ? "rare" : "no", ""))
                .toArray(PubsubMessage.Builder[]::new));
        restart();
        publishElsewhereDuringReads();

        assertThat(await(broker.admin().peek(subscription("billing"), 190)))
                .extracting(peeked -> numberOf(peeked.message()))
                .isEqualTo(IntStream.range(0, 190).mapToObj(i -> 64 * i).toList());
        assertThat(mostBytesReadDuringPublish.get()).isPositive().isLessThan(2 * ROUND_BYTES);
    }

    @Test
    void expiryOfManyBacklogsSharesOneQuota() {
        streamsOnColdBacklogs(20);
        publishElsewhereDuringReads();

        advance(ofDays(8));

        Awaitility.await().until(() -> IntStream.range(0, 20)
                .allMatch(i -> status("cold" + i).backlogMessages() == 0));
        assertThat(mostBytesReadDuringPublish.get()).isPositive().isLessThan(2 * ROUND_BYTES);
    }

    @Test
    void theCacheGivesWayToOtherUsesAndReleasesAllWhenItsEngineEnds() {
        create(named("billing"));
        publishMany(8_000);
        long cached = cachedBytes();
        assertThat(cached).isGreaterThan(10 << 20);

        try (Reservation other = budget.newAccount(MemoryUse.BRIDGES).newReservation()) {
            assertThat(other.tryGrow(1)).isTrue();
            budget.setCapacity(cached);
            settle();
            assertThat(cachedBytes()).isPositive().isLessThanOrEqualTo(cached / 2);
        }

        disk.refusesToOpen = true;
        disk.failNextSync();
        refusal(
                Code.UNAVAILABLE,
                broker.publish(topic("orders"), List.of(message("lost").build())));
        assertThat(cachedBytes()).isZero();

        disk.refusesToOpen = false;
        restart();
        publishMany(2_000);
        assertThat(cachedBytes()).isPositive();
        broker.close();
        assertThat(cachedBytes()).isZero();
    }

    @Test
    void withNoMemoryForTheCacheEachChunkIsStillReadOnce() {
        create(named("billing"));
        create(named("shipping"));
        publishMany(128);
        publish(PubsubMessage.newBuilder().setData(ByteString.copyFrom(new byte[9_000_000])));
        long stored = topicStatus("orders").storedBytes();
        budget.setCapacity(1);
        restart();
        disk.onChunkRead = chunk -> {
            bytesRead.addAndGet(chunk.length);
            return chunk;
        };

        for (int message = 0; message < 129; message++) {
            for (String id : List.of("billing", "shipping")) {
                try (Pulls.Stream stream = streamOn(id)) {
                    String ackId = await(stream.next(1, Long.MAX_VALUE, DEADLINE, true))
                            .get(0)
                            .getAckId();
                    await(broker.pulls().acknowledge(subscription(id), List.of(ackId)));
                }
            }
        }

        assertThat(bytesRead).hasValue(stored);
        assertThat(cachedBytes()).isZero();
    }

    private long cachedBytes() {
        return budget.usage(MemoryUse.READS).bytes();
    }

    private Pulls.Stream streamOn(String id) {
        return await(broker.pulls().open(subscription(id), Long.MAX_VALUE, Long.MAX_VALUE));
    }

    /** Each has a topic of its own, with 1 MB that is not in the cache. */
    private List<Pulls.Stream> streamsOnColdBacklogs(int count) {
        List<String> ids = IntStream.range(0, count).mapToObj(i -> "cold" + i).toList();
        for (String id : ids) {
            createTopic(id);
            create(named(id).setTopic(topic(id)));
            await(broker.publish(
                    topic(id),
                    Collections.nCopies(500, message("x".repeat(MESSAGE_BYTES)).build())));
        }
        restart();
        return ids.stream().map(this::streamOn).toList();
    }

    /** Pulls from each stream without waiting. The calls are made on the engine's thread, so one round takes them all. */
    private List<CompletableFuture<List<ReceivedMessage>>> inOneRound(List<Pulls.Stream> streams) {
        CompletableFuture<Void> syncing = new CompletableFuture<>();
        var batches = syncing.thenApply(unused -> streams.stream()
                .map(stream -> stream.next(1_000, Long.MAX_VALUE, DEADLINE, false))
                .toList());
        Runnable before = disk.beforeSync;
        disk.beforeSync = () -> {
            before.run();
            syncing.complete(null);
        };
        createTopic("trigger");
        return await(batches);
    }
}
