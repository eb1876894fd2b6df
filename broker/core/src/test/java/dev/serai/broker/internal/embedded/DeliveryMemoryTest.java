package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.broker.internal.memory.MemoryUse.DELIVERY;
import static dev.serai.broker.internal.memory.MemoryUse.LEASES;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.ReceivedMessage;
import com.google.rpc.Code;
import dev.serai.broker.Delivery;
import dev.serai.broker.Pulls;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.admin.Finding;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.internal.memory.Reservation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Consumers share the memory budget. */
class DeliveryMemoryTest extends BrokerFixture {

    private static final int CAPACITY = 1 << 20;
    private static final String LARGER_THAN_THE_BUDGET = "x".repeat(2 * CAPACITY);

    @BeforeEach
    void shrinkTheBudget() {
        budget.setCapacity(CAPACITY);
        create(named("billing"));
    }

    @AfterEach
    void aClosedBrokerHoldsNothing() {
        broker.close();
        assertThat(MemoryUse.values())
                .allMatch(use ->
                        budget.usage(use).bytes() == 0 && budget.usage(use).waiting() == 0);
    }

    @Test
    void manySubscribersStayWithinTheBudgetAndAllGetEverything() throws InterruptedException {
        List<Subscriber> subscribers = IntStream.range(0, 20)
                .mapToObj(n -> {
                    create(named("s" + n + "-copy"));
                    return subscribe("s" + n + "-copy");
                })
                .toList();
        publishOfSize(100, 10_000);
        settle();
        assertThat(budget.usage(DELIVERY).bytes()).isBetween(1L, (long) CAPACITY);

        // The others hold their part all the while.
        for (Subscriber subscriber : subscribers) {
            for (int received = 0; received < 100; received++) {
                receive(subscriber).ack();
            }
        }

        settle();
        assertThat(budget.usage(DELIVERY).bytes()).isZero();
    }

    @Test
    void aSubscriberThatCameFirstGivesBackItsPrefetchAtNoCostInAttempts() throws InterruptedException {
        List<String> others = List.of("one", "two", "three", "four", "five", "six", "seven");
        others.forEach(id -> create(named(id)));
        publishOfSize(100, 10_000);
        Subscriber first = subscribe("billing");
        int alone = status("billing").inFlight();

        others.forEach(this::subscribe);
        advance(ofSeconds(10));

        assertThat(status("billing").inFlight()).isBetween(1, alone * 2 / 3);
        for (int received = 0; received < 100; received++) {
            Delivery delivery = receive(first);
            assertThat(delivery.attempt()).isEqualTo(1);
            delivery.ack();
        }
    }

    @Test
    void messagesLargerThanTheBudgetGoOneAtATimeAndWhySaysSo() throws InterruptedException {
        create(named("audit"));
        publish(LARGER_THAN_THE_BUDGET);
        Delivery first = receive(subscribe("billing"));
        Subscriber audit = subscribe("audit");

        assertThat(pull(audit)).isEmpty();
        assertThat(await(broker.admin().why(subscription("audit"))).verdict().cause())
                .isEqualTo(Finding.Cause.MEMORY_BUDGET);
        first.ack();

        assertThat(text(receive(audit))).isEqualTo(LARGER_THAN_THE_BUDGET);
    }

    @Test
    void largeMessagesOfManySizesReachEverySubscriber() throws Exception {
        Random random = new Random(1);
        List<Callable<Integer>> consumers = new ArrayList<>();
        for (int n = 0; n < 6; n++) {
            create(named("copy" + n));
            Subscriber subscriber = subscribe("copy" + n);
            consumers.add(() -> {
                int acked = 0;
                while (acked < 12 && receive(subscriber).ack()) {
                    acked++;
                }
                return acked;
            });
        }
        for (int n = 0; n < 12; n++) {
            publish("x".repeat(CAPACITY / 4 + random.nextInt(CAPACITY / 2)));
        }

        ExecutorService threads = Executors.newCachedThreadPool();
        for (Future<Integer> acked : threads.invokeAll(consumers)) {
            assertThat(acked.get()).isEqualTo(12);
        }
        threads.shutdown();

        assertThat(budget.usage(DELIVERY).waits())
                .as("one wait for each message at most")
                .isLessThanOrEqualTo(6 * 12);
    }

    @Test
    void subscriptionsTakeTurnsWithTheOverdraft() throws InterruptedException {
        create(named("audit"));
        publish(LARGER_THAN_THE_BUDGET, LARGER_THAN_THE_BUDGET);
        Subscriber billing = subscribe("billing");
        Delivery first = receive(billing);
        Subscriber audit = subscribe("audit");
        assertThat(pull(audit)).isEmpty();

        first.ack();

        assertThat(pull(billing)).isEmpty();
        assertThat(receive(audit).messageId()).isEqualTo(first.messageId());
    }

    @Test
    void aSubscriberThatAskedOnceAndLeftItsMessageLosesTheOverdraft() throws InterruptedException {
        create(named("audit"));
        assertThat(pull(subscribe("billing"))).isEmpty();
        publish(LARGER_THAN_THE_BUDGET);
        Subscriber audit = subscribe("audit");
        assertThat(pull(audit)).isEmpty();

        advance(ofSeconds(10));

        assertThat(text(receive(audit))).isEqualTo(LARGER_THAN_THE_BUDGET);
    }

    @Test
    void aPollPassesAConsumerThatWaitsForTheMemoryWhichThePollerHolds() throws InterruptedException {
        publish(LARGER_THAN_THE_BUDGET, LARGER_THAN_THE_BUDGET, LARGER_THAN_THE_BUDGET);
        Subscriber consumer = subscribe("billing");
        receive(consumer);
        assertThat(pull(consumer)).isEmpty();

        Delivery polled = receive(poll(1));
        Subscriber next = poll(1);

        assertThat(pull(next)).isEmpty();
        polled.ack();
        assertThat(text(receive(next))).isEqualTo(LARGER_THAN_THE_BUDGET);
    }

    @Test
    void aPollHoldsItsDepthOnlyWhileItsMessageIsBeyondTheBudget() throws InterruptedException {
        publish(LARGER_THAN_THE_BUDGET, "small");
        Subscriber ofLarge = poll(3);
        Delivery large = receive(ofLarge);
        Subscriber ofSmall = poll(3);
        receive(ofSmall);

        assertThat(ofLarge.heldDepth()).isEqualTo(3);
        assertThat(ofSmall.heldDepth()).isZero();
        large.ack();
        assertThat(ofLarge.heldDepth()).isZero();
    }

    @Test
    void whatWasLeasedForAPollStartsAtNoLesserDepthAndGoesBackWhenThePollEnds() throws InterruptedException {
        Subscriber consumer = subscribe("billing");
        Subscriber poll = poll(1);
        assertThat(pull(poll)).isEmpty();
        publish("order");
        assertThat(pull(consumer)).isEmpty();

        poll.close();

        assertThat(receive(consumer).attempt()).isOne();
    }

    @Test
    void aLargeMessagePassesASmallOneThatIsStillRunning() throws InterruptedException {
        publish("small", LARGER_THAN_THE_BUDGET);
        Subscriber subscriber = subscribe("billing");

        assertThat(text(receive(subscriber))).isEqualTo("small");
        assertThat(text(receive(subscriber))).isEqualTo(LARGER_THAN_THE_BUDGET);
    }

    @Test
    void memoryThatIsGrantedAfterItsSubscriberLeftGoesBack() {
        publish(LARGER_THAN_THE_BUDGET);
        Reservation overdraft = budget.newAccount(DELIVERY).newReservation();
        assertThat(overdraft.grow(CAPACITY)).isDone();
        Subscriber subscriber = subscribe("billing");
        assertThat(pull(subscriber)).isEmpty();
        subscriber.close();
        settle();

        overdraft.close();

        Awaitility.await()
                .until(() -> budget.usage(DELIVERY).waiting() == 0
                        && budget.usage(DELIVERY).bytes() == 0);
    }

    @Test
    void aBatchHoldsMemoryUntilItsStreamAsksAgainOrCloses() {
        create(named("audit"));
        publish(LARGER_THAN_THE_BUDGET);
        Pulls.Stream billing = open("billing");
        assertThat(await(next(billing))).hasSize(1);
        Pulls.Stream audit = open("audit");
        CompletableFuture<List<ReceivedMessage>> waiting = next(audit);
        assertThat(await(broker.admin().why(subscription("audit"))).verdict().cause())
                .isEqualTo(Finding.Cause.MEMORY_BUDGET);

        var unused = next(billing);
        assertThat(await(waiting)).hasSize(1);
        audit.close();

        settle();
        assertThat(budget.usage(DELIVERY).bytes()).isZero();
    }

    @Test
    void aClientThatNeverAcksIsStoppedByItsLeasesAndGoesOnOnceItDoes() {
        publish(numbered(5_000));
        Pulls.Stream stream = open("billing");
        List<String> ackIds = new ArrayList<>();
        CompletableFuture<List<ReceivedMessage>> batch = next(stream);
        for (settle(); status("billing").inFlight() > ackIds.size(); batch = next(stream), settle()) {
            await(batch).forEach(received -> ackIds.add(received.getAckId()));
        }
        assertThat(ackIds).hasSizeBetween(500, 2_000);
        assertThat(budget.usage(LEASES).waiting()).isOne();

        await(broker.pulls().acknowledge(subscription("billing"), ackIds));

        assertThat(await(batch)).isNotEmpty();
    }

    @Test
    void aFailedStoreAndADeletionGiveTheMemoryBack() {
        publishOfSize(10, 1_000);
        Pulls.Stream stream = open("billing");
        assertThat(await(stream.next(2, 1 << 20, ofSeconds(60), true))).hasSize(2);
        pull(subscribe("billing"), 5);
        disk.failNextSync();
        refusal(
                Code.UNAVAILABLE,
                broker.publish(topic("orders"), List.of(message("lost").build())));

        await(broker.deleteSubscription(subscription("billing")));

        assertThat(budget.usage(DELIVERY).bytes() + budget.usage(LEASES).bytes())
                .isZero();
    }

    private Subscriber poll(int depth) {
        return await(broker.subscribe(
                subscription("billing"), new SubscriberOptions(1, CAPACITY, ofSeconds(90), false, depth)));
    }

    private void publishOfSize(int count, int size) {
        publish(Collections.nCopies(count, "x".repeat(size)).toArray(String[]::new));
    }

    private static Delivery receive(Subscriber subscriber) throws InterruptedException {
        return subscriber.receive(1, ofSeconds(30)).get(0);
    }

    private Pulls.Stream open(String id) {
        return await(broker.pulls().open(subscription(id), Long.MAX_VALUE, Long.MAX_VALUE));
    }

    private static CompletableFuture<List<ReceivedMessage>> next(Pulls.Stream stream) {
        return stream.next(1_000, 1 << 20, ofSeconds(60), true);
    }
}
