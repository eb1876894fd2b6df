package dev.serai.camel.database;

import static dev.serai.broker.BrokerException.await;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NOT_SUPPORTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_SUPPORTS;

import com.arjuna.ats.internal.jta.transaction.arjunacore.TransactionSynchronizationRegistryImple;
import dev.serai.camel.PubsubConstants;
import dev.serai.camel.testing.BackendTest;
import dev.serai.camel.testing.TransactionTestSupport;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.apache.camel.AsyncCallback;
import org.apache.camel.Exchange;
import org.apache.camel.Producer;
import org.apache.camel.builder.AggregationStrategies;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.model.SplitDefinition;
import org.apache.camel.support.DefaultAsyncProducer;
import org.apache.camel.support.ProcessorEndpoint;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** What holds whichever way Serai learns of a transaction. Spring begins each, on Narayana. */
@ParameterizedClass
@EnumSource
class HeldPublishTest extends TransactionTestSupport {

    /** What Camel's registry has besides Spring's manager. */
    enum Known {
        ONLY_SPRING,
        JTA_MANAGER,
        JTA_MANAGER_AND_REGISTRY
    }

    private final Known known;

    HeldPublishTest(Known known) {
        this.known = known;
    }

    @BeforeEach
    void registerManagers() {
        use(new JtaTransactionManager(narayana()));
        if (known != Known.ONLY_SPRING) {
            camel.getRegistry().bind("jta", narayana());
        }
        if (known == Known.JTA_MANAGER_AND_REGISTRY) {
            camel.getRegistry().bind("synchronizations", new TransactionSynchronizationRegistryImple());
        }
        camel.start();
    }

    @BackendTest
    void aRoutePublishesAtItsCommitAndNotAfterARollback() throws Exception {
        List<String> early = new ArrayList<>();
        start(routes -> routes.from("direct:order")
                .transacted()
                .split(routes.body().tokenize(","))
                .to(PLACED)
                .end()
                .filter(routes.body().isEqualTo("c,d"))
                .process(exchange -> early.addAll(placed()))
                .throwException(new IllegalStateException("out of stock")));

        assertThat(refusal(() -> template().sendBody("direct:order", "c,d"))).isEqualTo("out of stock");
        template().sendBody("direct:order", "a,b");

        assertThat(early).isEmpty();
        assertThat(placed()).containsExactly("a", "b");
    }

    @Test
    void aHeldMessageHasNoId() {
        inTransaction(status -> {
            Exchange sent = template().send(PLACED, exchange -> {
                exchange.getMessage().setBody("a");
                exchange.getMessage().setHeader(PubsubConstants.MESSAGE_ID, "of another message");
            });
            assertThat(sent.getException()).isNull();
            assertThat(sent.getMessage().getHeader(PubsubConstants.MESSAGE_ID)).isNull();
        });
    }

    @Test
    void aPublishThatFailsRollsTheTransactionBack() {
        List<Integer> outcomes = new ArrayList<>();

        assertThatThrownBy(() -> inTransaction(status -> {
                    place("a");
                    register(new TransactionSynchronization() {
                        @Override
                        public void afterCompletion(int outcome) {
                            outcomes.add(outcome);
                        }
                    });
                    await(broker.deleteTopic(topic("placed")));
                }))
                .hasStackTraceContaining("could not be published");

        assertThat(outcomes).containsExactly(TransactionSynchronization.STATUS_ROLLED_BACK);
    }

    @Test
    void aNewTransactionInsideAnotherHasItsOwnPublishes() {
        inTransaction(outer -> {
            place("outer 1");
            inTransaction(PROPAGATION_REQUIRES_NEW, inner -> place("committed"));
            inTransaction(PROPAGATION_REQUIRES_NEW, inner -> {
                place("rolled back");
                inner.setRollbackOnly();
            });
            assertThat(placed()).containsExactly("committed");
            place("outer 2");
        });

        assertThat(placed()).containsExactly("outer 1", "outer 2");
    }

    @Test
    void aScopeWithoutATransactionPublishesAtOnce() {
        inTransaction(PROPAGATION_SUPPORTS, none -> {
            place("supported");
            assertThat(placed()).containsExactly("supported");
        });
        inTransaction(outer -> {
            place("outer");
            inTransaction(PROPAGATION_NOT_SUPPORTED, none -> place("suspended"));
            outer.setRollbackOnly();
        });

        assertThat(placed()).containsExactly("suspended");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTransactionThatIsMarkedForRollbackPublishesNothing(boolean publishesBeforeTheMark) {
        assertThatThrownBy(() -> inTransaction(outer -> {
                    if (publishesBeforeTheMark) {
                        place("before");
                    }
                    inTransaction(inner -> inner.setRollbackOnly());
                    place("after");
                }))
                .isInstanceOf(UnexpectedRollbackException.class);

        assertThat(placed()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPublishFromACallbackBeforeTheCommitIsPartOfTheTransaction(boolean laterCallbackFails) {
        Runnable transaction = () -> inTransaction(status -> {
            beforeCommit(() -> place("a"));
            beforeCommit(() -> {
                assertThat(placed()).isEmpty();
                if (laterCallbackFails) {
                    throw new IllegalStateException("invalid");
                }
            });
        });

        if (laterCallbackFails) {
            assertThat(refusal(transaction::run)).isEqualTo("invalid");
            assertThat(placed()).isEmpty();
        } else {
            transaction.run();
            assertThat(placed()).containsExactly("a");
        }
    }

    @Test
    void aPublishFromACallbackAfterTheCommitGoesOutAtOnce() {
        List<String> seenInCallback = new ArrayList<>();

        inTransaction(status -> register(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                place("after commit");
                seenInCallback.addAll(placed());
            }

            @Override
            public void afterCompletion(int outcome) {
                place("after completion");
                seenInCallback.addAll(placed());
            }
        }));

        assertThat(seenInCallback).containsExactly("after commit", "after completion");
    }

    @Test
    void aPublishThatDoesNotJoinGoesOutAtOnceAndLeavesTheExchangeOnItsThread() throws Exception {
        start(routes -> routes.from("direct:order")
                .to(PLACED + "?joinTransaction=false")
                .to(PLACED));

        inTransaction(status -> {
            for (String text : numbers(20)) {
                template().sendBody("direct:order", text);
            }
            status.setRollbackOnly();
        });

        assertThat(placed()).containsExactly(numbers(20));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "split",
                "multicast",
                "recipientList",
                "circuitBreaker",
                "threads",
                "afterSplit",
                "asyncProducer",
                "asyncBean",
                "nextPart",
                "routingSlip",
                "redelivery"
            })
    void aPublishOnAnotherThreadIsStillPartOfTheTransaction(String step) throws Exception {
        camel.addEndpoint("async:call", new AsynchronousEndpoint());
        start(routes -> addStepAndPublish(routes, step));

        inTransaction(status -> {
            template().sendBody("direct:order", "rolled back");
            status.setRollbackOnly();
        });
        inTransaction(status -> {
            template().sendBody("direct:order", "committed");
            assertThat(placed()).isEmpty();
        });
        template().sendBody("direct:order", "without a transaction");

        assertThat(placed()).containsExactly("committed", "without a transaction");
    }

    private void addStepAndPublish(RouteBuilder routes, String step) {
        var from = routes.from("direct:order");
        switch (step) {
            case "split" -> from.split(routes.body()).parallelProcessing().to(PLACED);
            case "multicast" -> from.multicast().parallelProcessing().to(PLACED);
            case "recipientList" -> from.recipientList(routes.constant(PLACED)).parallelProcessing();
            case "circuitBreaker" ->
                from.circuitBreaker()
                        .resilience4jConfiguration()
                        .timeoutEnabled(true)
                        .timeoutDuration(60_000)
                        .end()
                        .to(PLACED);
            case "threads" -> from.threads().to(PLACED);
            case "afterSplit" ->
                from.split(routes.body())
                        .parallelProcessing()
                        .process(record)
                        .end()
                        .to(PLACED);
            case "asyncProducer" -> from.to("async:call").to(PLACED);
            case "asyncBean" ->
                from.process(new AsynchronousEndpoint().createProducer()).to(PLACED);
            case "nextPart" -> from.multicast().to("async:call", PLACED);
            case "routingSlip" -> from.routingSlip(routes.constant("async:call," + PLACED));
            default ->
                from.errorHandler(routes.defaultErrorHandler()
                                .maximumRedeliveries(1)
                                .redeliveryDelay(1)
                                .asyncDelayedRedelivery())
                        .validate(routes.header(Exchange.REDELIVERED).isEqualTo(true))
                        .to(PLACED);
        }
    }

    @Test
    void aPartThatPublishesAfterItsTransactionHasEndedFails() throws Exception {
        CompletableFuture<Exception> failure = new CompletableFuture<>();
        CountDownLatch began = new CountDownLatch(1);
        start(routes -> routes.from("direct:order")
                .multicast()
                .parallelProcessing()
                .stopOnException()
                .process(exchange -> {
                    began.await();
                    throw new IllegalStateException("out of stock");
                })
                .process(exchange -> {
                    began.countDown();
                    release.await();
                    failure.complete(template().send(PLACED, exchange).getException());
                }));
        assertThat(refusal(() -> inTransaction(status -> template().sendBody("direct:order", "a"))))
                .isEqualTo("out of stock");

        release.countDown();

        assertThat(failure.get(TIMEOUT_SECONDS, SECONDS)).hasMessageContaining("has already ended");
        assertThat(placed()).isEmpty();
    }

    @Test
    void anExchangeThatComesBackFromATransactionIsNoLongerPartOfIt() throws Exception {
        start(routes -> {
            routes.from("direct:inner").threads().to(PLACED);
            routes.from("direct:order")
                    .process(exchange -> inTransaction(status -> template().send("direct:inner", exchange)))
                    .setBody(routes.constant("afterwards"))
                    .threads()
                    .to(PLACED);
        });

        template().sendBody("direct:order", "inside");

        assertThat(placed()).containsExactly("inside", "afterwards");
    }

    @Test
    void anAggregateThatCompletesLaterIsOutsideTheTransactionEvenInAParallelSplit() throws Exception {
        start(routes -> routes.from("direct:order")
                .split(routes.body())
                .parallelProcessing()
                .aggregate(routes.constant("all"), AggregationStrategies.useLatest())
                .completionSize(1)
                .parallelProcessing()
                .process(blockUntilReleased)
                .to(PLACED));

        inTransaction(status -> template().sendBody("direct:order", "a"));
        release.countDown();

        assertThat(takeOne("audit").getData().toStringUtf8()).isEqualTo("a");
    }

    @Test
    void aParallelOnCompletionCanReportTheFailure() throws Exception {
        start(routes -> routes.from("direct:order")
                .onCompletion()
                .parallelProcessing()
                .to(PLACED)
                .end()
                .throwException(new IllegalStateException("out of stock")));

        assertThat(refusal(() -> inTransaction(status -> template().sendBody("direct:order", "a"))))
                .isEqualTo("out of stock");

        assertThat(takeOne("audit").getData().toStringUtf8()).isEqualTo("a");
    }

    @Test
    void aTransactedRouteMayPublishAfterAParallelSplitButNotInIt() throws Exception {
        start(routes -> {
            parallelSplit(routes, "direct:inside").to(PLACED);
            parallelSplit(routes, "direct:after").process(record).end().to(PLACED);
        });

        assertThat(refusal(() -> template().sendBody("direct:inside", "a"))).contains("has left the thread");
        template().sendBody("direct:after", "b");

        assertThat(placed()).containsExactly("b");
    }

    @Test
    void aWireTapAndAQueueAreOutsideTheTransactionEvenInAParallelSplit() throws Exception {
        start(routes -> {
            parallelSplit(routes, "direct:order")
                    .wireTap(PLACED)
                    .to("seda:later")
                    .end()
                    .markRollbackOnly();
            routes.from("seda:later").to(PLACED);
        });

        template().sendBody("direct:order", "a");

        assertThat(take("audit", 2))
                .extracting(delivery -> delivery.message().getData().toStringUtf8())
                .containsExactly("a", "a");
    }

    @Test
    void aTransactedConsumerGetsOnlyWhatTheDatabaseCommitted() throws Exception {
        start(routes -> routes.from(BILLING + "&transacted=true").process(exchange -> {
            inTransaction(status -> {
                template().send(PLACED, exchange);
                status.setRollbackOnly();
            });
            inTransaction(status -> template().send(PLACED, exchange));
            failFirstAttempt(exchange);
        }));

        publish("a");
        awaitEmpty("billing");

        assertThat(placed()).containsExactly("a");
    }

    /** Like an HTTP client, it answers on a thread of its own. */
    private final class AsynchronousEndpoint extends ProcessorEndpoint {
        AsynchronousEndpoint() {
            super("async:call", camel, exchange -> {});
        }

        @Override
        public Producer createProducer() {
            return new DefaultAsyncProducer(this) {
                @Override
                public boolean process(Exchange exchange, AsyncCallback callback) {
                    new Thread(() -> callback.done(false)).start();
                    return false;
                }
            };
        }
    }

    private static SplitDefinition parallelSplit(RouteBuilder routes, String from) {
        return routes.from(from).transacted().split(routes.body()).parallelProcessing();
    }

    private static void beforeCommit(Runnable callback) {
        register(new TransactionSynchronization() {
            @Override
            public void beforeCommit(boolean readOnly) {
                callback.run();
            }
        });
    }

    private static void register(TransactionSynchronization synchronization) {
        TransactionSynchronizationManager.registerSynchronization(synchronization);
    }
}
