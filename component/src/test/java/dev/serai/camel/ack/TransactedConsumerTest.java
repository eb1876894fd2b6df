package dev.serai.camel.ack;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.camel.testing.Backend.FILE;
import static dev.serai.camel.testing.Backend.KAFKA;
import static dev.serai.camel.testing.Backend.MEMORY;
import static dev.serai.camel.testing.Backend.REMOTE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Transaction;
import dev.serai.broker.admin.PeekedMessage;
import dev.serai.camel.PubsubComponent;
import dev.serai.camel.PubsubConstants;
import dev.serai.camel.testing.BackendTest;
import dev.serai.camel.testing.RouteTestSupport;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.support.processor.idempotent.MemoryIdempotentRepository;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class TransactedConsumerTest extends RouteTestSupport {
    private static final String TRANSACTED = BILLING + "&transacted=true";
    private static final String OUT = "pubsub:out";

    @BeforeEach
    void createOutputs() {
        subscribe("out", "out");
        subscribe("audit", "audit");
    }

    /** Steps that publish the body "a,b" as two messages to {@code out}. */
    static Stream<Named<BiConsumer<RouteBuilder, RouteDefinition>>> steps() {
        return Stream.of(
                Named.of("split", (r, from) -> from.split(r.body()).to(OUT).end()),
                Named.of("parallel split", (r, from) -> from.split(r.body())
                        .parallelProcessing()
                        .to(OUT)
                        .end()),
                Named.of(
                        "shared unit of work",
                        (r, from) ->
                                from.split(r.body()).shareUnitOfWork().to(OUT).end()),
                Named.of("multicast", (r, from) -> from.multicast()
                        .parallelProcessing()
                        .to(OUT, OUT)
                        .end()),
                Named.of("recipientList", (r, from) -> from.recipientList(r.constant(OUT + "," + OUT))
                        .end()),
                Named.of("toD", (r, from) -> from.setHeader("topic", r.constant("out"))
                        .toD("pubsub:${header.topic}")
                        .to(OUT)),
                Named.of("list", (r, from) -> from.process(e -> e.getIn()
                                .setBody(List.of(
                                        message("a").build(), message("b").build())))
                        .to(OUT)),
                Named.of("direct and seda", (r, from) -> {
                    from.to("direct:next").to("seda:next");
                    r.from("direct:next").to(OUT);
                    r.from("seda:next").to(OUT);
                }),
                Named.of(
                        "template",
                        (r, from) -> from.process(e -> {
                            try (var template = e.getContext().createProducerTemplate()) {
                                template.send(OUT, e);
                                template.send(OUT, e.copy());
                            }
                        })));
    }

    @ParameterizedTest
    @MethodSource("steps")
    void whatAFailedAttemptPublishedIsDropped(BiConsumer<RouteBuilder, RouteDefinition> steps) throws Exception {
        start(r -> {
            RouteDefinition from = r.from(TRANSACTED)
                    .convertBodyTo(String.class)
                    .process(record)
                    .to("pubsub:audit");
            steps.accept(r, from);
            from.process(RouteTestSupport::failFirstAttempt);
        });

        publishAndAssertAttempts("a,b", 1, 2);

        assertThat(bodiesIn("out")).hasSize(2);
        assertThat(bodiesIn("audit")).containsExactly("a,b");
    }

    @Test
    void nothingIsStoredUntilTheLastCopyHasFinished() throws Exception {
        start(r -> {
            r.from(TRANSACTED).to(OUT).to("seda:slow");
            r.from("seda:slow").to("pubsub:audit").process(record).process(blockUntilReleased);
        });
        publish("order");
        next();

        assertThat(bodiesIn("out")).isEmpty();
        assertThat(bodiesIn("audit")).isEmpty();
        release.countDown();
        awaitEmpty("billing");
        assertThat(bodiesIn("out")).containsExactly("order");
        assertThat(bodiesIn("audit")).containsExactly("order");
    }

    @BackendTest({MEMORY, FILE})
    void outputOrderFollowsInputOrder() throws Exception {
        start(r -> r.from(TRANSACTED).to(OUT));

        publish(numbers(900));

        awaitEmpty("billing");
        assertThat(bodiesIn("out")).containsExactly(numbers(900));
    }

    @Test
    void aDeadLetterChannelCommitsWithWhatCameBeforeTheFailure() throws Exception {
        start(r -> {
            r.errorHandler(r.deadLetterChannel("pubsub:audit"));
            r.onCompletion().process(record).process(blockUntilReleased);
            r.from(TRANSACTED).to(OUT).to("direct:fail");
            r.from("direct:fail").throwException(new IllegalStateException("no"));
        });
        publish("order");
        next();

        assertThat(bodiesIn("audit")).isEmpty();
        release.countDown();
        awaitEmpty("billing");
        assertThat(bodiesIn("out")).containsExactly("order");
        assertThat(bodiesIn("audit")).containsExactly("order");
    }

    @Test
    void aWireTapAndANewExchangePublishAtOnce() throws Exception {
        start(r -> r.from(TRANSACTED)
                .wireTap("pubsub:audit")
                .process(exchange -> template().sendBody("pubsub:audit", "new"))
                .to(OUT)
                .process(RouteTestSupport::failFirstAttempt));

        publish("order");

        awaitEmpty("billing");
        eventually(() -> bodiesIn("audit").size() == 4);
        assertThat(bodiesIn("out")).containsExactly("order");
    }

    @Test
    void aCopyThatBeginsAfterItsMessageHasFailedPublishesNothing() throws Exception {

        List<Exchange> late = new CopyOnWriteArrayList<>();
        start(r -> r.from(TRANSACTED + "&minimumBackoff=60s")
                .process(exchange -> late.add(exchange.copy()))
                .throwException(new IllegalStateException("no")));
        publish("order");
        eventually(() -> !late.isEmpty() && status("billing").inFlight() == 0);

        assertThat(template().send(OUT, late.get(0)).getException()).isNull();

        assertThat(bodiesIn("out")).isEmpty();
    }

    @Test
    void aHeldPublishLeavesNoIdHeader() throws Exception {
        start(r -> r.from(TRANSACTED).to(OUT).process(record));

        String consumed = publish(message("order")).get(0);

        Exchange after = next();
        assertThat(after.getMessage().getHeaders()).doesNotContainKey(PubsubConstants.MESSAGE_ID);
        assertThat(after.getMessage().getMessageId()).isEqualTo(consumed);
    }

    @Test
    void aPolledMessageIsAckedOnlyByTheCommitEvenFromAPartThatSucceeded() throws Exception {
        subscribe("prices", "prices");
        await(broker.publish(topic("prices"), List.of(message("7").build())));
        start(r -> r.from(TRANSACTED)
                .process(record)
                .multicast((whole, part) -> null, false)
                .pipeline()
                .pollEnrich("pubsub:prices", TIMEOUT_SECONDS * 1_000L)
                .to(OUT)
                .end()
                .end()
                .process(RouteTestSupport::failFirstAttempt));

        publishAndAssertAttempts("order", 1, 2);

        assertThat(bodiesIn("out")).containsExactly("7");
        assertThat(bodiesIn("prices")).isEmpty();
    }

    @Test
    void anItemThatFailsDropsItsBatchAndTheOthersUseNoAttempt() throws Exception {
        subscribe("billing", "orders");
        publish("good", "bad", "fine");
        start(r -> r.from("pubsub:billing?transacted=true&batchSize=3").to(OUT).process(exchange -> {
            for (Object each : exchange.getMessage().getBody(List.class)) {
                Exchange item = (Exchange) each;
                seen.add(item);
                if (body(item).equals("bad") && attempt(item) == 1) {
                    item.setException(new IllegalStateException("no"));
                }
            }
        }));

        awaitEmpty("billing");

        assertThat(bodiesIn("out")).containsExactlyInAnyOrder("good", "bad", "fine");
        assertThat(seen)
                .extracting(item -> body(item) + "#" + attempt(item))
                .containsExactlyInAnyOrder("good#1", "bad#1", "fine#1", "good#1", "fine#1", "bad#2");
    }

    @Test
    void anItemThatIsSentByItselfJoinsItsBatchAndFailsAlone() throws Exception {
        subscribe("billing", "orders");
        publish("good", "bad");
        start(r -> {
            r.from("pubsub:billing?transacted=true&batchSize=2").process(exchange -> {
                for (Object item : exchange.getMessage().getBody(List.class)) {
                    template().send("direct:item", (Exchange) item);
                    template().send("pubsub:audit", ((Exchange) item).copy());
                }
            });
            r.from("direct:item")
                    .process(record)
                    .to(OUT)
                    .filter(item -> body(item).equals("bad"))
                    .process(RouteTestSupport::failFirstAttempt);
        });

        awaitEmpty("billing");

        assertThat(bodiesIn("out")).containsExactlyInAnyOrder("good", "bad");
        assertThat(bodiesIn("audit")).containsExactlyInAnyOrder("good", "bad");
        assertThat(seen)
                .extracting(item -> body(item) + "#" + attempt(item))
                .containsExactlyInAnyOrder("good#1", "bad#1", "good#1", "bad#2");
    }

    @Test
    void aDelayAndADeduplicationIdTakeEffectOnlyWithTheCommit() throws Exception {
        start(r -> r.from(TRANSACTED)
                .setHeader(PubsubConstants.DEDUPLICATION_ID, r.constant("once"))
                .to(OUT)
                .to("pubsub:audit?delay=30m")
                .process(RouteTestSupport::failFirstAttempt));

        publish("one");
        awaitEmpty("billing");
        publish("two");
        awaitEmpty("billing");

        assertThat(bodiesIn("out")).containsExactly("one");
        assertThat(status("audit").backlogMessages()).isZero();
        clock.advance(Duration.ofMinutes(30));
        eventually(() -> status("audit").backlogMessages() > 0);
        assertThat(bodiesIn("audit")).containsExactly("one", "two");
    }

    @Test
    void aDuplicateIsDroppedOnlyOnceItsOriginalHasCommitted() throws Exception {
        start(r -> r.from(TRANSACTED + "&deduplicationKey=id").to(OUT).process(RouteTestSupport::failFirstAttempt));

        publishWith(Map.of("id", "1"));
        publishWith(Map.of("id", "1"));

        awaitEmpty("billing");
        assertThat(bodiesIn("out")).containsExactly("order");
    }

    @Test
    void aCommitThatIsRefusedNacksWithItsReason() throws Exception {
        start(r -> r.from(TRANSACTED + "&minimumBackoff=60s")
                .to(OUT)
                .to("pubsub:audit")
                .process(exchange -> await(broker.deleteTopic(topic("audit")))));

        publish("order");

        assertThat(lastError()).contains("its commit was refused: There is no topic " + topic("audit"));
        assertThat(bodiesIn("out")).isEmpty();
    }

    @Test
    void anExchangeThatOutlivesItsLeasePublishesNothingAndTakesNoErrorPath() throws Exception {
        start(r -> {
            r.errorHandler(r.deadLetterChannel("direct:dead"));
            r.from("direct:dead").setBody(r.constant("dead")).process(record);
            r.from(TRANSACTED + "&maxAckExtensionPeriod=0s")
                    .to("pubsub:audit")
                    .process(record)
                    .process(blockUntilReleased)
                    .to(OUT);
        });
        publish("order");
        next();

        clock.advance(Duration.ofSeconds(61));
        eventually(() -> peek("billing").get(0).lastError() != null);
        release.countDown();

        awaitEmpty("billing");
        assertThat(bodiesSeen()).containsExactly("order");
        assertThat(bodiesIn("audit")).containsExactly("order");
        assertThat(bodiesIn("out")).containsExactly("order");
    }

    @Test
    void thePublishThatPassesTheLimitFails() throws Exception {
        start(r -> r.from(TRANSACTED + "&minimumBackoff=60s")
                .setBody(exchange -> new byte[9_000_000])
                .loop(4)
                .to(OUT));

        publish("order");

        assertThat(lastError()).contains("the limit is 32.0 MiB");
        assertThat(bodiesIn("out")).isEmpty();
    }

    @Test
    void aLackOfMemoryUsesNoAttemptAndNoHandlerCanHaveTheMessageAcked() throws Exception {
        AtomicBoolean isShort = new AtomicBoolean(true);
        wrapTransactions(real -> Reflection.newProxy(Transaction.class, (proxy, method, arguments) -> {
            if (method.getName().equals("publish") && isShort.getAndSet(false)) {
                throw new BrokerException(Code.UNAVAILABLE, "No room.");
            }
            return method.invoke(real, arguments);
        }));
        start(r -> {
            r.errorHandler(r.deadLetterChannel("pubsub:audit"));
            r.from(TRANSACTED).process(record).to(OUT);
        });

        publishAndAssertAttempts("order", 1, 1);

        assertThat(bodiesIn("out")).containsExactly("order");
        assertThat(bodiesIn("audit")).isEmpty();
    }

    @Test
    void theConsumerDoesNotWaitForACommitButAStopDoes() throws Exception {
        CompletableFuture<Void> durable = new CompletableFuture<>();
        wrapTransactions(real -> Reflection.newProxy(
                Transaction.class,
                (proxy, method, arguments) -> method.getName().equals("commit")
                        ? real.commit().thenCombine(durable, (ids, unused) -> ids)
                        : method.invoke(real, arguments)));
        start(r -> r.from(TRANSACTED).routeId("billing").to(OUT));
        publish("one", "two");
        awaitEmpty("billing");

        Thread stopping = new Thread(camel.getRoute("billing").getConsumer()::stop);
        stopping.start();
        eventually(() -> stopping.getState() == Thread.State.WAITING);
        durable.complete(null);

        stopping.join();
        assertThat(bodiesIn("out")).containsExactly("one", "two");
    }

    @BackendTest({REMOTE, KAFKA})
    void aBackendWithoutAtomicWritesIsRefused() {
        assertThat(refusal(() -> start(r -> r.from(TRANSACTED).to(OUT))))
                .contains("transacted=true", "cannot store an ack and a publish in one write");
    }

    @Test
    void manualAcksAreRefused() {
        assertThat(refusal(() -> start(r -> r.from(TRANSACTED + "&ackMode=NONE").to(OUT))))
                .contains("transacted=true", "ackMode=NONE");
    }

    @Test
    void theOptionIsRefusedOnAProducerAndOnAPoll() {
        camel.start();

        assertThat(refusal(() -> template().sendBody(OUT + "?transacted=true", "x")))
                .contains("no effect on a send");
        assertThat(refusal(() -> camel.createConsumerTemplate().receiveNoWait(OUT + "?transacted=true")))
                .contains("transacted work only in from()");
    }

    @Test
    void anotherBrokerIsRefusedAtTheStart() throws Exception {
        addOtherBroker();

        assertThat(refusal(() -> start(r -> r.from(TRANSACTED).to("other:out"))))
                .contains("transacted=true, but other://out is on another broker");
    }

    @Test
    void aPublishInsideAnIdempotentConsumerIsRefusedAtTheStart() {
        assertThat(refusal(() -> start(r -> r.from(TRANSACTED)
                        .idempotentConsumer(r.body(), new MemoryIdempotentRepository())
                        .to(OUT))))
                .contains("pubsub://out is inside idempotentConsumer()", "after the block's end()", "deduplicationKey");
    }

    @Test
    void anIdempotentConsumerKeepsASideEffectFromRepeatingAfterARefusedCommit() throws Exception {
        AtomicBoolean refuses = new AtomicBoolean(true);
        wrapTransactions(real -> Reflection.newProxy(
                Transaction.class,
                (proxy, method, arguments) -> method.getName().equals("commit") && refuses.getAndSet(false)
                        ? CompletableFuture.failedFuture(new BrokerException(Code.RESOURCE_EXHAUSTED, "Full."))
                        : method.invoke(real, arguments)));
        start(r -> r.from(TRANSACTED)
                .idempotentConsumer(r.body(), new MemoryIdempotentRepository())
                .process(record)
                .end()
                .to(OUT));

        publishAndAssertAttempts("order", 1);

        assertThat(refuses).isFalse();
        assertThat(bodiesIn("out")).containsExactly("order");
    }

    @Test
    void aPublishThatDoesNotJoinGoesOutAtOnceAndMayGoAnywhere() throws Exception {
        addOtherBroker();
        start(r -> r.from(TRANSACTED)
                .to("other:out?joinTransaction=false")
                .idempotentConsumer(r.header(PubsubConstants.DELIVERY_ATTEMPT), new MemoryIdempotentRepository())
                .to("pubsub:audit?joinTransaction=false")
                .end()
                .process(RouteTestSupport::failFirstAttempt));

        publish("order");

        awaitEmpty("billing");
        assertThat(bodiesIn("audit")).containsExactly("order", "order");
    }

    @ParameterizedTest
    @CsvSource({
        "other:out, is on another broker",
        "direct:idempotent, is inside idempotentConsumer()",
        "direct:pollOther, is on another broker",
        "direct:pollManually, leave out ackMode=NONE"
    })
    void whatTheStartCouldNotSeeFailsTheExchange(String destination, String reason) throws Exception {
        addOtherBroker();
        start(r -> {
            r.onException(IllegalStateException.class)
                    .onWhen(r.exceptionMessage().contains("transacted=true, but"))
                    .handled(true);
            r.from(TRANSACTED + "&minimumBackoff=60s").toD("${body}");
            r.from("direct:idempotent")
                    .idempotentConsumer(r.body(), new MemoryIdempotentRepository())
                    .split(r.bodyAs(String.class))
                    .to(OUT);
            r.from("direct:pollOther").pollEnrich("other:polled?topic=out", 100);
            r.from("direct:pollManually").pollEnrich("pubsub:audit?ackMode=NONE", 100);
        });

        publish(destination);

        assertThat(lastError()).contains(reason);
    }

    private void addOtherBroker() throws Exception {
        PubsubComponent other = new PubsubComponent();
        other.setBroker("memory:");
        camel.addComponent("other", other);
        RouteBuilder.addRoutes(camel, r -> r.from("other:reader?topic=out").stop());
    }

    private void wrapTransactions(UnaryOperator<Transaction> wrapper) {
        component()
                .setBrokerInstance(
                        Reflection.newProxy(Broker.class, (proxy, method, arguments) -> switch (method.getName()) {
                            case "newTransaction" -> wrapper.apply(broker.newTransaction());
                            case "equals" -> proxy == arguments[0];
                            default -> method.invoke(broker, arguments);
                        }));
    }

    /** Why the one message of billing failed, once it has. */
    private String lastError() {
        eventually(() -> peek("billing").get(0).lastError() != null);
        return peek("billing").get(0).lastError();
    }

    private List<String> bodiesIn(String id) {
        return peek(id).stream()
                .map(peeked -> peeked.message().getData().toStringUtf8())
                .toList();
    }

    private List<PeekedMessage> peek(String id) {
        return await(broker.admin().peek(subscription(id), 1_000));
    }
}
