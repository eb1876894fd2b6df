package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import com.google.protobuf.util.FieldMaskUtil;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.Encoding;
import com.google.pubsub.v1.Schema;
import com.google.pubsub.v1.SchemaSettings;
import com.google.pubsub.v1.SeekRequest;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.Delivery;
import dev.serai.broker.StateStore.Change;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.Transaction;
import dev.serai.broker.internal.embedded.loop.DiskReserve;
import dev.serai.broker.internal.memory.MemoryUse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A commit on the embedded engine is all or nothing, whatever comes between a delivery and its commit. */
class TransactionTest extends LargeBacklogFixture {
    private static final List<Change> CHECKPOINT = List.of(new Change("at", ByteString.copyFromUtf8("7")));

    private Subscriber billing;

    @BeforeEach
    void createPipeline() {
        create(named("billing"));
        for (String id : List.of("invoices", "audit")) {
            createTopic(id);
            create(named(id).setTopic(topic(id)));
        }
        billing = subscribe("billing", new SubscriberOptions(1, 1 << 20, Duration.ZERO));
    }

    @AfterEach
    void holdsNoMemory() {
        assertThat(budget.usage(MemoryUse.TRANSACTIONS).bytes()).isZero();
    }

    @Test
    void publishesAckKeyAndStateAreOneSyncedWrite() {
        Delivery order = deliver();
        assertThat(await(order.claim("A-1", ofDays(1)))).isTrue();
        Transaction transaction = forward(order);
        transaction.write(CHECKPOINT);
        assertBacklogs(1, 0);
        assertThat(budget.usage(MemoryUse.TRANSACTIONS).bytes()).isPositive();
        disk.syncs.set(0);

        List<List<String>> ids = await(transaction.commit());

        assertThat(disk.syncs).hasValue(1);
        assertThat(order.nack("too late")).isFalse();
        cutPower();
        assertBacklogs(0, 1);
        assertThat(ids.get(1))
                .containsExactly(pullOnly(subscribe("audit"), "order").messageId());
        assertThat(await(broker.state().get("at"))).isPresent();
        billing = subscribe("billing");
        assertThat(await(deliver().claim("A-1", ofDays(1)))).isFalse();
    }

    @Test
    void aDeliveryWhoseLeaseHasEndedCommitsNothing() {
        Transaction transaction = forward(deliver());
        advance(ofSeconds(11));

        assertThat(refusal(Code.ABORTED, transaction.commit())).contains("its lease has ended");
        assertBacklogs(1, 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"lease", "nack", "seek", "delete", "reopen", "close"})
    void aTransactionThatIsNeverClosedFreesItsMemoryWhenItsDeliveryEnds(String end) {
        Delivery order = deliver();
        Transaction abandoned = forward(order);

        switch (end) {
            case "lease" -> advance(ofSeconds(11));
            case "nack" -> order.nack("no");
            case "seek" -> await(broker.seek(toStart("billing")));
            case "delete" -> await(broker.deleteSubscription(subscription("billing")));
            case "reopen" -> {
                disk.failNextSync();
                refusal(Code.UNAVAILABLE, broker.state().write(CHECKPOINT));
            }
            default -> {
                broker.close();
                broker = open();
            }
        }
        await(broker.getTopic(topic("audit")));

        holdsNoMemory();
        refusal(Code.ABORTED, abandoned.commit());
    }

    @Test
    void theAckOfADeliveryThatHasEndedDropsTheTransactionAtOnce() {
        Delivery order = deliver();
        advance(ofSeconds(11));

        Transaction late = forward(order);

        holdsNoMemory();
        assertThatThrownBy(() -> late.publish(topic("audit"), List.of(order.message())))
                .hasMessageContaining("its lease has ended");
    }

    @Test
    void oneSettledDeliveryLeavesTheOthersUnsettled() {
        Delivery first = deliver();
        publish("second");
        Delivery second = pullOnly(subscribe("billing"), "second");
        Transaction transaction = forward(first);
        transaction.ack(second);
        second.release();

        refusal(Code.ABORTED, transaction.commit());
        assertBacklogs(2, 0);
        assertThat(first.ack()).isTrue();
    }

    @Test
    void aSeekOrAReopenedStoreMakesTheDeliveryVoid() {
        Transaction beforeSeek = forward(deliver());
        await(broker.seek(toStart("billing")));
        refusal(Code.ABORTED, beforeSeek.commit());

        Transaction beforeFailure = forward(pullOnly(billing, "order"));
        disk.failNextSync();
        refusal(Code.UNAVAILABLE, broker.state().write(CHECKPOINT));
        refusal(Code.ABORTED, beforeFailure.commit());

        assertBacklogs(1, 0);
    }

    @Test
    void aCommitDuringASeekIsRefusedAtOnceSoThatItHoldsUpNoPublisher() {
        create(named("filtered").setFilter("attributes:even"));
        publishMany(10_000);
        Transaction transaction = forward(pull(subscribe("filtered"), 1).get(0));
        CompletableFuture<CompletableFuture<?>> commit = new CompletableFuture<>();
        AtomicInteger chunks = new AtomicInteger();
        disk.onChunkRead = chunk -> {
            if (chunks.incrementAndGet() == 1) {
                commit.complete(transaction.commit());
            } else if (chunks.get() == 100) {
                // This is several rounds later, and the seek is not done.
                Awaitility.await().until(commit.join()::isDone);
            }
            return chunk;
        };

        await(broker.seek(toStart("filtered")));

        assertThat(chunks).hasValueGreaterThan(100);
        refusal(Code.ABORTED, commit.join());
        assertThat(status("audit").backlogMessages()).isZero();
    }

    @Test
    void aCommitWaitsForAnEarlierPeek() {
        Transaction transaction = forward(deliver());

        var peeked = broker.admin().peek(subscription("billing"), 1);
        await(transaction.commit());

        assertThat(await(peeked)).hasSize(1);
        assertBacklogs(0, 1);
    }

    @Test
    void aTopicThatIsMissingFailsThePublishOrElseTheWholeCommit() {
        Delivery order = deliver();
        Transaction transaction = forward(order);
        assertThatThrownBy(() -> transaction.publish(topic("audti"), List.of(order.message())))
                .hasMessageContaining("Did you mean 'audit'?");
        await(broker.deleteTopic(topic("audit")));

        refusal(Code.NOT_FOUND, transaction.commit());
        assertBacklogs(1, 0);
        assertThat(order.nack("refused")).isTrue();
    }

    @Test
    void theSchemaThatCountsIsTheOneAtTheCommit() {
        Transaction transaction = forward(deliver());
        String schema = "projects/shop/schemas/count";
        await(broker.schemas()
                .create(Schema.newBuilder()
                        .setName(schema)
                        .setType(Schema.Type.AVRO)
                        .setDefinition("{\"type\": \"record\", \"name\": \"Count\", \"fields\": []}")
                        .build()));
        await(broker.updateTopic(
                Topic.newBuilder()
                        .setName(topic("audit"))
                        .setSchemaSettings(
                                SchemaSettings.newBuilder().setSchema(schema).setEncoding(Encoding.JSON))
                        .build(),
                FieldMaskUtil.fromString("schema_settings")));

        assertThat(refusal(Code.INVALID_ARGUMENT, transaction.commit())).contains("does not fit");
        assertBacklogs(1, 0);
    }

    @Test
    void aFullDiskRefusesPublishesButNotAnAckAlone() {
        Delivery order = deliver();
        disk.freeBytes = DiskReserve.RESERVE_BYTES - 1;
        advance(ofSeconds(1));

        refusal(Code.RESOURCE_EXHAUSTED, forward(order).commit());
        assertBacklogs(1, 0);

        Transaction ackAlone = broker.newTransaction();
        ackAlone.ack(order);
        await(ackAlone.commit());
        cutPower();
        assertBacklogs(0, 0);
    }

    @Test
    void aCheckpointIsRefusedIfATopicWouldKeepNothing() {
        Transaction transaction = forward(deliver());
        transaction.write(CHECKPOINT);
        await(broker.deleteSubscription(subscription("audit")));

        refusal(Code.FAILED_PRECONDITION, transaction.commit());
        assertThat(status("invoices").backlogMessages()).isZero();
        assertThat(await(broker.state().get("at"))).isEmpty();
    }

    @Test
    void anotherBrokerCannotAckTheDelivery() {
        Delivery order = deliver();
        try (Broker other = Brokers.open("memory:")) {
            await(other.createTopic(Topic.newBuilder().setName(topic("orders")).build()));
            await(other.createSubscription(named("billing").build()));
            Transaction transaction = other.newTransaction();
            transaction.ack(order);

            refusal(Code.ABORTED, transaction.commit());
        }
        assertThat(order.ack()).isTrue();
    }

    @Test
    void aCloseFinishesTheCommitsOnTheirWayAndRefusesLaterOnes() throws InterruptedException {
        Transaction onItsWay = forward(deliver());
        Transaction late = broker.newTransaction();
        late.publish(topic("audit"), List.of(message("late").build()));
        CountDownLatch fsync = new CountDownLatch(2);
        disk.beforeSync = () -> {
            fsync.countDown();
            Uninterruptibles.awaitUninterruptibly(fsync);
        };
        var unused = broker.state().write(CHECKPOINT);
        Awaitility.await().until(() -> fsync.getCount() == 1);
        var committed = onItsWay.commit();
        Thread closing = new Thread(broker::close);
        closing.start();
        Awaitility.await().until(() -> closing.getState() == Thread.State.WAITING);

        refusal(Code.UNAVAILABLE, late.commit());
        fsync.countDown();
        closing.join();

        assertThat(await(committed)).hasSize(2);
        broker = open();
        assertBacklogs(0, 1);
    }

    @Test
    void transactionsThatEachNeedMoreThanTheWholeBudgetAllCommit() {
        budget.setCapacity(1 << 20);
        var part = List.of(message("x".repeat(300_000)).build());

        IntStream.range(0, 8)
                .mapToObj(n -> CompletableFuture.runAsync(
                        () -> {
                            Transaction transaction = broker.newTransaction();
                            for (int i = 0; i < 5; i++) {
                                transaction.publish(topic("audit"), part);
                            }
                            await(transaction.commit());
                        },
                        work -> new Thread(work).start()))
                .toList()
                .forEach(CompletableFuture::join);

        assertThat(status("audit").backlogMessages()).isEqualTo(40);
    }

    private Delivery deliver() {
        publish("order");
        return pullOnly(billing, "order");
    }

    /** A transaction that acks a delivery, and publishes its message to two topics. */
    private Transaction forward(Delivery delivery) {
        Transaction transaction = broker.newTransaction();
        transaction.publish(topic("invoices"), List.of(delivery.message()));
        transaction.publish(topic("audit"), List.of(delivery.message()));
        transaction.ack(delivery);
        return transaction;
    }

    private static SeekRequest toStart(String id) {
        return SeekRequest.newBuilder()
                .setSubscription(subscription(id))
                .setTime(Timestamps.fromMillis(START.toEpochMilli()))
                .build();
    }

    private void assertBacklogs(long input, long eachOutput) {
        assertThat(List.of("billing", "invoices", "audit"))
                .extracting(id -> status(id).backlogMessages())
                .containsExactly(input, eachOutput, eachOutput);
    }
}
