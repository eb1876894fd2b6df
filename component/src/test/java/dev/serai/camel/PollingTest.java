package dev.serai.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.serai.camel.testing.BackendTest;
import dev.serai.camel.testing.RouteTestSupport;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.ConsumerTemplate;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code pollEnrich} and {@code ConsumerTemplate}. */
class PollingTest extends RouteTestSupport {

    @BackendTest
    void aTemplateTakesOneMessageAndAcksItWhenTheCallerIsDone() throws Exception {
        camel.start();
        try (ConsumerTemplate poller = camel.createConsumerTemplate()) {
            assertThat(poller.receiveNoWait(BILLING)).isNull();
            publish("first", "second");
            Exchange first = poller.receive(BILLING);
            assertThat(body(first)).isEqualTo("first");
            assertThat(status("billing").inFlight()).isEqualTo(1);
            assertThat(status("billing").backlogMessages()).isEqualTo(2);

            poller.doneUoW(first);
            assertThat(status("billing").inFlight()).isZero();
            assertThat(poller.receiveBody(BILLING, String.class)).isEqualTo("second");
            assertThat(status("billing").backlogMessages()).isZero();
        }
    }

    @BackendTest
    void pollEnrichSubscribesAtTheStartAndSettlesWithTheRoute() throws Exception {
        start(r ->
                r.from("direct:tick").pollEnrich(BILLING).process(record).process(RouteTestSupport::failFirstAttempt));
        publish("order");
        assertThat(template().send("direct:tick", exchange -> {}).isFailed()).isTrue();
        assertThat(template().send("direct:tick", exchange -> {}).isFailed()).isFalse();
        assertThat(attemptsSeen()).containsExactly(1, 2);
        assertThat(status("billing").backlogMessages()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStrategyThatThrowsNacksThePolledMessageEvenIfTheRouteHandlesIt(boolean handled) throws Exception {
        start(r -> {
            r.onException(Exception.class).handled(handled);
            r.from("direct:tick").pollEnrich(BILLING, (tick, polled) -> {
                throw new IllegalStateException("no match");
            });
        });
        publish("order");
        assertThat(template().send("direct:tick", exchange -> {}).isFailed()).isEqualTo(!handled);
        assertThat(take("billing", 1).get(0).attempt()).isEqualTo(2);
    }

    @Test
    void aStrategyThatReturnsNullNacksThePolledMessage() throws Exception {
        start(r -> r.from("direct:tick").pollEnrich(BILLING, (tick, polled) -> null));
        // Later versions of Camel complete the polled exchange with the route's, as for any other result.
        assumeTrue(template().getCamelContext().getVersion().startsWith("4.17."));
        publish("order");
        template().sendBody("direct:tick", null);
        assertThat(take("billing", 1).get(0).attempt()).isEqualTo(2);
    }

    @BackendTest
    void aPollThatCamelRetriesGetsTheMessageThatItsStrategyFailedOn() throws Exception {
        AtomicInteger runs = new AtomicInteger();
        start(r -> r.from("direct:tick")
                .errorHandler(r.defaultErrorHandler().maximumRedeliveries(1).redeliveryDelay(0))
                .pollEnrich(BILLING, 10_000, (tick, polled) -> {
                    if (runs.incrementAndGet() == 1) {
                        throw new IllegalStateException("no match");
                    }
                    return polled;
                })
                .process(record));
        publish("order");
        template().sendBody("direct:tick", null);
        awaitEmpty("billing");
        assertThat(attemptsSeen()).containsExactly(2);
    }

    @Test
    void aPolledMessageIsKeptWhenADeadLetterChannelFails() throws Exception {
        start(r -> r.from("direct:tick")
                .errorHandler(r.deadLetterChannel("direct:missing?block=false"))
                .pollEnrich(BILLING)
                .process(RouteTestSupport::failFirstAttempt));
        publish("order");
        template().sendBody("direct:tick", null);
        assertThat(take("billing", 1).get(0).attempt()).isEqualTo(2);
    }

    @Test
    void aPolledMessageWaitsForEveryQueueThatItIsSentTo() throws Exception {
        start(r -> {
            r.from("direct:tick").pollEnrich(BILLING).to("seda:first").to("seda:second");
            r.from("seda:first").log("first");
            r.from("seda:second").throwException(new IOException("second"));
        });
        publish("order");
        template().sendBody("direct:tick", null);
        assertThat(take("billing", 1).get(0).attempt()).isEqualTo(2);
    }

    @Test
    void aPolledMessageIsKeptWhenTheRouteFailsAfterAQueueTookIt() throws Exception {
        start(r -> {
            r.from("direct:tick").pollEnrich(BILLING).to("seda:first").throwException(new IOException("later"));
            r.from("seda:first").log("first");
        });
        publish("order");
        assertThat(template().send("direct:tick", exchange -> {}).isFailed()).isTrue();
        assertThat(take("billing", 1).get(0).attempt()).isEqualTo(2);
    }

    @Test
    void aQueueSettlesBothTheConsumedMessageAndTheOneThatItsRoutePolled() throws Exception {
        start(r -> {
            r.from("pubsub:ticks?topic=orders")
                    .pollEnrich(BILLING)
                    .to("seda:first")
                    .to("seda:second");
            r.from("seda:first").log("first");
            r.from("seda:second").process(record).process(RouteTestSupport::failFirstAttempt);
        });
        publish("order");
        awaitEmpty("ticks");
        awaitEmpty("billing");
        assertThat(attemptsSeen()).containsExactly(1, 2);
    }

    @Test
    void aPollInsideASplitLeavesTheParentWaitingForItsOwnQueues() throws Exception {
        AtomicInteger runs = new AtomicInteger();
        start(r -> {
            r.from("pubsub:ticks?topic=orders")
                    .split(r.constant("one"), (first, next) -> next)
                    .pollEnrich(BILLING, 1_000)
                    .end()
                    .to("seda:first")
                    .to("seda:second");
            r.from("seda:first").log("first");
            r.from("seda:second").process(exchange -> {
                if (runs.incrementAndGet() == 1) {
                    throw new IOException("second");
                }
            });
        });
        publish("order");
        awaitEmpty("ticks");
        assertThat(runs).hasValue(2);
    }
}
