package dev.serai.camel.ack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.camel.testing.RouteTestSupport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.RecipientList;
import org.apache.camel.builder.AggregationStrategies;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.saga.InMemorySagaService;
import org.apache.camel.spi.IdempotentRepository;
import org.apache.camel.spring.spi.SpringTransactionPolicy;
import org.apache.camel.support.processor.idempotent.MemoryIdempotentRepository;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Several of Camel's patterns complete an exchange although some of its work has failed, or never ran. */
class SkippedWorkTest extends RouteTestSupport {

    private final AtomicInteger calls = new AtomicInteger();
    private final Processor failFirstCall = exchange -> {
        if (calls.incrementAndGet() == 1) {
            throw new IOException("first call");
        }
    };

    private void assertAttempts(LambdaRouteBuilder routes, Integer... attempts) throws Exception {
        start(routes);
        publishAndAssertAttempts("a,b", attempts);
    }

    @Test
    void aPartsExceptionStopsTheRouteWhateverItsStrategyDoes() throws Exception {
        List<Integer> wentOn = new CopyOnWriteArrayList<>();
        assertAttempts(
                r -> r.from(BILLING)
                        .process(record)
                        .split(r.bodyAs(String.class), AggregationStrategies.groupedBody())
                        .filter(r.body().isEqualTo("b"))
                        .process(failFirstCall)
                        .end()
                        .end()
                        .process(exchange -> wentOn.add(attempt(exchange))),
                1,
                2);
        assertThat(wentOn).containsExactly(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void catchingOnePartsExceptionCoversOnlyOthersOfItsClass(boolean sameClass) throws Exception {
        start(r -> {
            r.from(BILLING)
                    .process(record)
                    .doTry()
                    .to("direct:parts")
                    .doCatch(IOException.class)
                    .log("caught");
            r.from("direct:parts")
                    .split(r.bodyAs(String.class))
                    .filter(exchange -> attempt(exchange) == 1)
                    .process(exchange -> {
                        throw sameClass || body(exchange).equals("b") ? new IOException() : new IllegalStateException();
                    });
        });
        publish("a,b");
        awaitEmpty("billing");
        assertThat(attemptsSeen()).isEqualTo(sameClass ? List.of(1) : List.of(1, 2));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void awaitsThePartsThatATimeoutLeftRunning(boolean theyFail) throws Exception {
        AtomicInteger begun = new AtomicInteger();
        start(r -> r.from(BILLING)
                .split(r.bodyAs(String.class))
                .parallelProcessing()
                .stopOnException()
                .timeout(500)
                .process(exchange -> begun.incrementAndGet())
                .process(blockUntilReleased)
                .filter(exchange -> theyFail)
                .process(RouteTestSupport::failFirstAttempt)
                .end()
                .end()
                .process(record));
        publish("a,b");
        // On a starved machine the parts may begin too late, and then the attempt fails.
        int first = attempt(next());
        assertThat(status("billing").backlogMessages()).isOne();

        release.countDown();
        awaitEmpty("billing");
        assertThat(attemptsSeen()).isEqualTo(theyFail && first == 1 ? List.of(2) : List.of());
    }

    @Test
    void redeliversWhenATimeoutKeptPartsFromBeginning() throws Exception {
        ExecutorService oneThread = Executors.newSingleThreadExecutor();
        try {
            start(r -> r.from(BILLING)
                    .process(record)
                    .filter(exchange -> attempt(exchange) == 1)
                    .split(r.constant("a,b,c"))
                    .parallelProcessing()
                    .executorService(oneThread)
                    .timeout(10)
                    .process(blockUntilReleased));
            publish("order");
            awaitEmpty("billing");
            assertThat(attemptsSeen()).containsExactly(1, 2);
        } finally {
            oneThread.shutdownNow();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"markRollbackOnlyLast", "strategy"})
    void redeliversAfterATransactionRolledBack(String cause) throws Exception {
        List<String> outcomes = new CopyOnWriteArrayList<>();
        camel.getRegistry().bind("required", new SpringTransactionPolicy(new RecordingTransactions(outcomes)));
        assertAttempts(
                r -> {
                    var first = r.from(BILLING)
                            .transacted("required")
                            .process(record)
                            .filter(exchange -> attempt(exchange) == 1);
                    if (cause.equals("strategy")) {
                        first.split(r.bodyAs(String.class), (earlier, part) -> part)
                                .process(failFirstCall);
                    } else {
                        first.markRollbackOnlyLast();
                    }
                },
                1,
                2);
        assertThat(outcomes).containsExactly("rollback", "commit");
    }

    @ParameterizedTest
    @ValueSource(strings = {"completion", "compensation"})
    void redeliversWhenAnActionOfASagaFails(String action) throws Exception {
        InMemorySagaService sagas = new InMemorySagaService();
        // Later versions of Camel wait for the retry of an action.
        sagas.setRetryDelayInMilliseconds(50);
        camel.addService(sagas);
        assertAttempts(
                r -> {
                    r.from(BILLING)
                            .process(record)
                            .doTry()
                            .to("direct:saga")
                            .doCatch(IOException.class)
                            .log("undone");
                    r.from("direct:saga")
                            .saga()
                            .completion("log:complete")
                            .to("direct:participant")
                            .filter(exchange -> action.equals("compensation"))
                            .throwException(IOException.class, "out of stock");
                    r.from("direct:participant")
                            .saga()
                            .completion("direct:action")
                            .compensation("direct:action")
                            .log("reserved");
                    r.from("direct:action").process(failFirstCall);
                },
                1,
                2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"rollback", "secondQueue", "lazyKey"})
    void anIdempotentConsumerDoesNotSkipTheRedeliveryOfFailedWork(String how) throws Exception {
        IdempotentRepository keys = new MemoryIdempotentRepository();
        assertAttempts(
                r -> {
                    var once = r.from(BILLING).idempotentConsumer(r.bodyAs(String.class), keys);
                    once.eager(!how.equals("lazyKey")).process(record);
                    if (how.equals("rollback")) {
                        once.filter(exchange -> attempt(exchange) == 1).markRollbackOnly();
                    } else {
                        once.to("seda:first").to("seda:second");
                    }
                    r.from("seda:first").log("done");
                    r.from("seda:second").process(failFirstCall);
                },
                1,
                2);
        assertThat(keys.contains("a,b")).isTrue();
    }

    @Test
    void anIdempotentConsumerForgetsTheKeysOfAllPartsThatATransactionUndid() throws Exception {
        camel.getRegistry().bind("required", new SpringTransactionPolicy(new RecordingTransactions(new ArrayList<>())));
        start(r -> r.from(BILLING)
                .transacted("required")
                .split(r.bodyAs(String.class))
                .idempotentConsumer(r.bodyAs(String.class), new MemoryIdempotentRepository())
                .process(record)
                .filter(r.body().isEqualTo("b"))
                .process(failFirstCall));
        publish("a,b");
        awaitEmpty("billing");
        assertThat(bodiesSeen()).containsExactly("a", "b", "a", "b");
    }

    @Test
    void anIdempotentConsumerForgetsItsKeyWhenAnErrorEndsItsBlock() throws Exception {
        assertAttempts(
                r -> r.from(BILLING)
                        .idempotentConsumer(r.bodyAs(String.class), new MemoryIdempotentRepository())
                        .process(record)
                        .split(r.bodyAs(String.class), (earlier, part) -> {
                            overflowFirstAttempt(part);
                            return part;
                        })
                        .log("part"),
                1,
                2);
    }

    @Test
    void redeliversWhenAFinallyBlockFailsBehindAnExceptionThatIsCaught() throws Exception {
        assertAttempts(
                r -> {
                    r.from(BILLING)
                            .process(record)
                            .doTry()
                            .to("direct:both")
                            .doCatch(IOException.class)
                            .log("caught");
                    r.from("direct:both")
                            .doTry()
                            .throwException(IOException.class, "expected")
                            .doFinally()
                            .process(RouteTestSupport::failFirstAttempt);
                },
                1,
                2);
    }

    @Test
    void redeliversWhenTheStrategyOfAnAnnotatedRecipientListDropsAFailure() throws Exception {
        camel.getRegistry().bind("grouped", AggregationStrategies.groupedBody());
        assertAttempts(
                r -> {
                    r.from(BILLING).process(record).bean(new Recipients());
                    r.from("direct:second").process(failFirstCall);
                },
                1,
                2);
    }

    public static final class Recipients {
        @RecipientList(aggregationStrategy = "grouped")
        public String recipients() {
            return "log:first,direct:second";
        }
    }

    @Test
    void acksWhenAnExpressionOfTheUsersOwnDealsWithTheFailureOfACopy() throws Exception {
        assertAttempts(
                r -> {
                    r.from(BILLING).process(record).setHeader("known").exchange(exchange -> !template()
                            .send("direct:look", exchange.copy())
                            .isFailed());
                    r.from("direct:look").process(failFirstCall);
                },
                1);
    }

    @Test
    void anIdempotentConsumerThatCompletesEagerlyKeepsItsKeyThroughALaterFailure() throws Exception {
        assertAttempts(
                r -> r.from(BILLING)
                        .idempotentConsumer(r.bodyAs(String.class), new MemoryIdempotentRepository())
                        .completionEager(true)
                        .process(record)
                        .end()
                        .process(failFirstCall),
                1);
        assertThat(calls).hasValue(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"toD", "enrich"})
    void redeliversWhenAnInvalidEndpointWasIgnored(String how) throws Exception {
        assertAttempts(
                r -> {
                    var route = r.from(BILLING)
                            .process(record)
                            .setHeader("next")
                            .exchange(exchange -> attempt(exchange) == 1 ? "lgo:typo" : "log:right");
                    if (how.equals("toD")) {
                        route.toD("${header.next}", true);
                    } else {
                        route.enrich().header("next").ignoreInvalidEndpoint();
                    }
                },
                1,
                2);
    }

    @Test
    void redeliversAfterAnErrorOnAnotherThread() throws Exception {
        assertAttempts(
                r -> r.from(BILLING).threads(1).process(record).process(SkippedWorkTest::overflowFirstAttempt), 1, 2);
        assertThat(camel.getInflightRepository().size()).isZero();
    }

    private static void overflowFirstAttempt(Exchange exchange) {
        if (attempt(exchange) == 1) {
            throw new StackOverflowError();
        }
    }

    @SuppressWarnings("serial")
    private static final class RecordingTransactions extends AbstractPlatformTransactionManager {
        private final List<String> outcomes;

        RecordingTransactions(List<String> outcomes) {
            this.outcomes = outcomes;
        }

        @Override
        protected Object doGetTransaction() {
            return new Object();
        }

        @Override
        protected boolean isExistingTransaction(Object transaction) {
            return TransactionSynchronizationManager.isActualTransactionActive();
        }

        @Override
        protected void doBegin(Object transaction, TransactionDefinition definition) {}

        @Override
        protected void doSetRollbackOnly(DefaultTransactionStatus status) {}

        @Override
        protected void doCommit(DefaultTransactionStatus status) {
            outcomes.add("commit");
        }

        @Override
        protected void doRollback(DefaultTransactionStatus status) {
            outcomes.add("rollback");
        }
    }
}
