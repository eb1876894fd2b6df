package dev.serai.camel;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.camel.testing.BackendTest;
import dev.serai.camel.testing.RouteTestSupport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.camel.ConsumerTemplate;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Routes that poll while they hold messages, each of which needs an overdraft of the memory budget. */
@Isolated("It changes the memory budget of the process")
class PollMemoryTest extends RouteTestSupport {

    private static final int SIZE = 600_000;
    private static final String STOCK = "pubsub:stock";

    private final MemoryBudget budget = MemoryBudget.ofProcess();
    private final long capacity = budget.capacity();

    @BeforeEach
    void shrinkTheBudget() {
        component().setMemoryBudget(1);
        subscribe("billing", "orders");
        subscribe("stock", "parts");
    }

    @AfterEach
    void restoreTheBudget() {
        budget.setCapacity(capacity);
    }

    @BackendTest
    void anExchangePollsThreeTimes() throws Exception {
        fill("orders", 1);
        fill("parts", 3);

        start(r -> r.from(BILLING)
                .pollEnrich(STOCK)
                .pollEnrich(STOCK)
                .pollEnrich(STOCK)
                .process(record));

        assertThat(body(next())).hasSize(SIZE);
        awaitEmpty("stock");
    }

    @Test
    void aRoutePollsItsOwnSubscription() throws Exception {
        fill("orders", 6);

        start(r -> r.from(BILLING + "&concurrentConsumers=3")
                .pollEnrich("pubsub:billing")
                .process(record));

        awaitEmpty("billing");
        assertThat(attemptsSeen()).containsExactly(1, 1, 1);
    }

    @Test
    void manyRoutesThatPollTwiceHoldNoMoreThanOneNeeds() throws Exception {
        int routes = 8;
        AtomicLong peak = new AtomicLong();
        long before = budget.usage(MemoryUse.DELIVERY).bytes();
        Processor measure = exchange ->
                peak.accumulateAndGet(budget.usage(MemoryUse.DELIVERY).bytes() - before, Math::max);
        fill("parts", 2 * routes);
        start(r -> {
            for (int n = 0; n < routes; n++) {
                r.from("pubsub:copy" + n + "?topic=orders")
                        .pollEnrich(STOCK)
                        .pollEnrich(STOCK)
                        .process(measure);
            }
        });

        // Each of these starts at once, so all the routes poll together.
        publish("small");

        awaitEmpty("stock");
        assertThat(peak).hasValueBetween(2L * SIZE, 4L * SIZE);
    }

    @Test
    void aConsumerTemplateCountsWhatItsRouteHoldsAndTheOtherWayRound() throws Exception {
        fill("orders", 1);
        fill("parts", 4);
        ConsumerTemplate consumer = camel.createConsumerTemplate();

        start(r -> r.from(BILLING)
                .pollEnrich(STOCK)
                .threads(1)
                .process(exchange ->
                        exchange.setProperty("held", List.of(consumer.receive(STOCK), consumer.receive(STOCK))))
                .to("seda:last?waitForTaskToComplete=Always"));
        start(r -> r.from("seda:last").pollEnrich(STOCK).process(record));

        for (Object held : next().getProperty("held", List.class)) {
            consumer.doneUoW((Exchange) held);
        }
        awaitEmpty("stock");
    }

    @Test
    void thePartsOfATransactionHoldTheirMessagesUntilItsCommit() throws Exception {
        fill("parts", 3);
        PubsubEndpoint billing = camel.getEndpoint(BILLING, PubsubEndpoint.class);
        billing.getConfiguration().setTransacted(true);
        start(r -> r.from(billing)
                .split(r.body().tokenize(","))
                .parallelProcessing()
                .pollEnrich(STOCK));

        publish("a,b,c");

        awaitEmpty("stock");
    }

    @Test
    void aThreadOutsideAnyRouteHoldsSeveralMessages() {
        fill("parts", 3);
        camel.start();
        ConsumerTemplate consumer = camel.createConsumerTemplate();

        List<Exchange> held = Collections.nCopies(3, STOCK).stream()
                .map(uri -> consumer.receive(uri, TIMEOUT_SECONDS * 1_000L))
                .toList();

        assertThat(held).doesNotContainNull();
        held.forEach(consumer::doneUoW);
        awaitEmpty("stock");
    }

    @Test
    void threadsThatPollBeforeTheySettleHoldNoMoreThanOneNeeds() {
        int threads = 6;
        int large = 4;
        camel.start();
        ConsumerTemplate consumer = camel.createConsumerTemplate();
        AtomicLong peak = new AtomicLong();
        long before = budget.usage(MemoryUse.DELIVERY).bytes();
        CountDownLatch allHoldOne = new CountDownLatch(threads);
        List<CompletableFuture<Void>> finished = new ArrayList<>();
        for (int n = 0; n < threads; n++) {
            String id = "own" + n;
            // Each has polled a different number of small messages by the time the large ones come.
            int small = 1 + 2 * n;
            subscribe(id, "topic" + n);
            await(broker.publish(
                    topic("topic" + n),
                    Collections.nCopies(small, message("small").build())));
            Runnable poller = () -> {
                Exchange last = consumer.receive("pubsub:" + id);
                for (int polled = 1; polled < small + large; polled++) {
                    if (polled == small) {
                        allHoldOne.countDown();
                    }
                    Exchange next = consumer.receive("pubsub:" + id);
                    peak.accumulateAndGet(budget.usage(MemoryUse.DELIVERY).bytes() - before, Math::max);
                    consumer.doneUoW(last);
                    last = next;
                }
                consumer.doneUoW(last);
            };
            finished.add(CompletableFuture.runAsync(poller, work -> new Thread(work).start()));
        }
        eventually(() -> allHoldOne.getCount() == 0);

        // Nobody can finish before the second round.
        IntStream.range(0, threads).forEach(n -> fill("topic" + n, large - 1));
        IntStream.range(0, threads).forEach(n -> fill("topic" + n, 1));

        assertThat(finished).allSatisfy(each -> assertThat(each).succeedsWithin(Duration.ofSeconds(TIMEOUT_SECONDS)));
        assertThat(peak).hasValueBetween(2L * SIZE, 4L * SIZE);
    }

    @Test
    void aPollGoesDeeperWhenTheWorkThatWaitsForItPollsMeanwhile() throws Exception {
        subscribe("late", "extras");
        fill("orders", 1);
        start(r -> {
            r.from(BILLING).to("seda:copy").pollEnrich(STOCK).process(record);
            r.from("seda:copy").pollEnrich("pubsub:late").process(record);
        });
        eventually(() -> status("late").subscribers() == 1);
        fill("parts", 1);
        next();

        fill("extras", 1);

        assertThat(body(next())).hasSize(SIZE);
        awaitEmpty("billing");
    }

    private void fill(String topic, int count) {
        for (int n = 0; n < count; n++) {
            await(broker.publish(topic(topic), List.of(message("x".repeat(SIZE)).build())));
        }
    }
}
