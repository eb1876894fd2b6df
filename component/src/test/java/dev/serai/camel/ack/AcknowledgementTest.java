package dev.serai.camel.ack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.camel.PubsubAcknowledge;
import dev.serai.camel.PubsubConstants;
import dev.serai.camel.testing.BackendTest;
import dev.serai.camel.testing.RouteTestSupport;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.AsyncCallback;
import org.apache.camel.Consumer;
import org.apache.camel.Exchange;
import org.apache.camel.Predicate;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.component.mock.MockEndpoint;
import org.apache.camel.impl.engine.PooledExchangeFactory;
import org.apache.camel.impl.engine.PooledProcessorExchangeFactory;
import org.apache.camel.support.AsyncProcessorSupport;
import org.junit.jupiter.api.Test;

/** An exchange is acked only when it really succeeded. */
class AcknowledgementTest extends RouteTestSupport {

    private static final Predicate FIRST_ATTEMPT = exchange -> attempt(exchange) == 1;

    private void assertAttempts(LambdaRouteBuilder routes, Integer... attempts) throws Exception {
        start(routes);
        publishAndAssertAttempts("order", attempts);
    }

    @BackendTest
    void acksAnExchangeThatCompletes() throws Exception {
        assertAttempts(r -> r.from(BILLING).process(record), 1);
    }

    @Test
    void acksAnExchangeThatTheRouteStops() throws Exception {
        assertAttempts(r -> r.from(BILLING).process(record).stop(), 1);
    }

    @BackendTest
    void redeliversAfterAnException() throws Exception {
        assertAttempts(r -> r.from(BILLING).process(record).process(RouteTestSupport::failFirstAttempt), 1, 2);
    }

    @Test
    void redeliversAfterAnError() throws Exception {
        assertAttempts(
                r -> r.from(BILLING).process(record).filter(FIRST_ATTEMPT).process(exchange -> {
                    throw new StackOverflowError();
                }),
                1,
                2);
    }

    @Test
    void redeliversAfterMarkRollbackOnly() throws Exception {
        assertAttempts(
                r -> r.from(BILLING).process(record).filter(FIRST_ATTEMPT).markRollbackOnly(), 1, 2);
    }

    @Test
    void redeliversAfterMarkRollbackOnlyLast() throws Exception {
        assertAttempts(
                r -> r.from(BILLING).process(record).filter(FIRST_ATTEMPT).markRollbackOnlyLast(), 1, 2);
    }

    @Test
    void acksAHandledException() throws Exception {
        assertAttempts(
                r -> {
                    r.onException(IOException.class).handled(true);
                    r.from(BILLING).process(record).throwException(new IOException());
                },
                1);
    }

    @Test
    void acksAContinuedException() throws Exception {
        assertAttempts(
                r -> {
                    r.onException(IOException.class).continued(true);
                    r.from(BILLING).throwException(new IOException()).process(record);
                },
                1);
    }

    @Test
    void redeliversWhenAHandlerRollsBack() throws Exception {
        assertAttempts(
                r -> {
                    r.onException(IllegalStateException.class).handled(true).markRollbackOnly();
                    r.from(BILLING).process(record).process(RouteTestSupport::failFirstAttempt);
                },
                1,
                2);
    }

    @Test
    void acksWhatADeadLetterChannelTook() throws Exception {
        assertAttempts(
                r -> {
                    r.from("direct:errors").process(record);
                    r.from(BILLING)
                            .errorHandler(r.deadLetterChannel("direct:errors"))
                            .throwException(new IOException());
                },
                1);
    }

    @Test
    void redeliversWhenADeadLetterChannelFailsToSend() throws Exception {
        camel.getEndpoint("mock:errors", MockEndpoint.class)
                .whenAnyExchangeReceived(RouteTestSupport::failFirstAttempt);
        assertAttempts(
                r -> {
                    r.errorHandler(r.deadLetterChannel("mock:errors"));
                    r.from(BILLING).process(record).throwException(new IOException());
                },
                1,
                2);
    }

    @Test
    void redeliversWhenTheRouteBehindADeadLetterChannelFails() throws Exception {
        assertAttempts(
                r -> {
                    r.errorHandler(r.deadLetterChannel("direct:errors"));
                    r.from("direct:errors").process(RouteTestSupport::failFirstAttempt);
                    r.from(BILLING).process(record).throwException(new IOException());
                },
                1,
                2);
    }

    @Test
    void redeliversWhenADeadLetterChannelFailsWithTheVerySameException() throws Exception {
        IOException cached = new IOException();
        camel.getEndpoint("mock:errors", MockEndpoint.class).whenExchangeReceived(1, exchange -> {
            throw cached;
        });
        assertAttempts(
                r -> r.from(BILLING)
                        .errorHandler(r.deadLetterChannel("mock:errors"))
                        .process(record)
                        .throwException(cached),
                1,
                2);
    }

    @Test
    void acksWhatADeadLetterChannelTookWhateverTheExceptionSuppressed() throws Exception {
        IOException failure = new IOException();
        failure.addSuppressed(new IOException("while closing"));
        assertAttempts(
                r -> r.from(BILLING)
                        .errorHandler(r.deadLetterChannel("mock:errors"))
                        .process(record)
                        .throwException(failure),
                1);
    }

    @Test
    void redeliversWhenADeadLetterChannelFailsInsideASplit() throws Exception {
        camel.getEndpoint("mock:errors", MockEndpoint.class)
                .whenAnyExchangeReceived(RouteTestSupport::failFirstAttempt);
        assertAttempts(
                r -> {
                    r.errorHandler(r.deadLetterChannel("mock:errors"));
                    r.from(BILLING)
                            .process(record)
                            .split(r.constant("bad,good"))
                            .filter(r.body().isEqualTo("bad"))
                            .throwException(new IOException());
                },
                1,
                2);
    }

    @Test
    void redeliversWhenTheStepsOfAHandlingOnExceptionFail() throws Exception {
        assertAttempts(
                r -> {
                    r.onException(IOException.class).handled(true).process(RouteTestSupport::failFirstAttempt);
                    r.from(BILLING).process(record).throwException(new IOException());
                },
                1,
                2);
    }

    @Test
    void redeliversWhenTheStepsOfAContinuingOnExceptionFail() throws Exception {
        assertAttempts(
                r -> {
                    r.onException(IOException.class).continued(true).process(RouteTestSupport::failFirstAttempt);
                    r.from(BILLING).process(record).throwException(new IOException());
                },
                1,
                2);
    }

    @Test
    void redeliversWhenTheStepsOfADoCatchFail() throws Exception {
        assertAttempts(
                r -> r.from(BILLING)
                        .process(record)
                        .doTry()
                        .throwException(new IOException())
                        .doCatch(IOException.class)
                        .process(RouteTestSupport::failFirstAttempt)
                        .end(),
                1,
                2);
    }

    @Test
    void redeliversAFailureOnAnotherThread() throws Exception {
        assertAttempts(
                r -> r.from(BILLING).threads(2).process(record).process(RouteTestSupport::failFirstAttempt), 1, 2);
    }

    @Test
    void settlesWhenTheRouteRemovesEveryHeaderAndProperty() throws Exception {
        AtomicInteger calls = new AtomicInteger();
        assertAttempts(
                r -> r.from(BILLING)
                        .process(record)
                        .removeHeaders("*")
                        .removeProperties("*")
                        .filter(exchange -> calls.incrementAndGet() == 1)
                        .throwException(new IOException()),
                1,
                2);
    }

    @Test
    void keepsMessagesApartWhenExchangesArePooled() throws Exception {
        camel.getCamelContextExtension().setExchangeFactory(new PooledExchangeFactory());
        camel.getCamelContextExtension().setProcessorExchangeFactory(new PooledProcessorExchangeFactory());
        var tries = new CopyOnWriteArrayList<String>();
        start(r -> r.from(BILLING)
                .process(exchange -> tries.add(body(exchange) + attempt(exchange)))
                .process(RouteTestSupport::failFirstAttempt));
        publish("a", "b");
        awaitEmpty("billing");
        assertThat(tries).containsExactlyInAnyOrder("a1", "a2", "b1", "b2");
    }

    @Test
    void acksAnEnrichedMessageWhenExchangesArePooled() throws Exception {
        camel.getCamelContextExtension().setExchangeFactory(new PooledExchangeFactory());
        camel.getCamelContextExtension().setProcessorExchangeFactory(new PooledProcessorExchangeFactory());
        assertAttempts(
                r -> {
                    r.from(BILLING).process(record).enrich("direct:lookup");
                    r.from("direct:lookup").log("found");
                },
                1);
    }

    @Test
    void acksForAProcessorThatIsNotARoute() throws Exception {
        camel.start();
        try (Consumer consumer = camel.getEndpoint(BILLING).createConsumer(exchange -> {
            record.process(exchange);
            failFirstAttempt(exchange);
        })) {
            consumer.start();
            publish("order");
            awaitEmpty("billing");
        }
        assertThat(attemptsSeen()).containsExactly(1, 2);
    }

    @BackendTest
    void redeliversAnAbandonedExchangeAfterTheLongestLeaseAndFreesItsThread() throws Exception {
        start(r -> r.from(BILLING + "&maxAckExtensionPeriod=60&maxOutstandingMessages=1")
                .process(record)
                .filter(FIRST_ATTEMPT)
                .process(new AsyncProcessorSupport() {
                    @Override
                    public boolean process(Exchange exchange, AsyncCallback neverCalled) {
                        return false;
                    }
                }));
        publish("order");
        assertThat(attempt(next())).isEqualTo(1);

        advanceClock(Duration.ofSeconds(59));
        assertThat(status("billing").inFlight()).isEqualTo(1);
        assertThat(seen).isEmpty();

        advanceClock(Duration.ofSeconds(15));
        assertThat(attempt(next())).isEqualTo(2);
    }

    @BackendTest
    void extendsTheLeaseOfASlowExchange() throws Exception {
        start(r -> {
            r.from(BILLING + "&ackDeadline=10s").process(record).process(blockUntilReleased);
            r.from(BILLING + "&ackDeadline=10s").process(record).process(blockUntilReleased);
        });
        publish("order");
        next();
        for (int second = 0; second < 120; second++) {
            advanceClock(Duration.ofSeconds(1));
            assertThat(status("billing").inFlight()).isEqualTo(1);
        }
        release.countDown();
        awaitEmpty("billing");
        assertThat(seen).isEmpty();
    }

    @Test
    void doesNotWaitForAWireTap() throws Exception {
        assertAttempts(
                r -> {
                    r.from(BILLING).process(record).wireTap("seda:audit").to("seda:work");
                    r.from("seda:work?pollTimeout=10").log("done");
                },
                1);
    }

    @BackendTest
    void leavesTheAckToTheRouteInManualMode() throws Exception {
        start(r -> r.from(BILLING + "&ackMode=NONE").process(record));
        publish("first", "second");
        PubsubAcknowledge first = acknowledge(next());
        PubsubAcknowledge second = acknowledge(next());
        assertThat(status("billing").backlogMessages()).isEqualTo(2);

        assertThat(first.ack()).isTrue();
        assertThat(first.nack("too late")).isFalse();
        second.release();
        Exchange released = next();
        assertThat(attempt(released)).isEqualTo(1);
        acknowledge(released).nack(released);
        Exchange retried = next();
        assertThat(attempt(retried)).isEqualTo(2);
        acknowledge(retried).ack(retried);
        awaitEmpty("billing");
    }

    @Test
    void nacksAFailureInManualMode() throws Exception {
        assertAttempts(
                r -> r.from(BILLING + "&ackMode=NONE")
                        .process(record)
                        .process(RouteTestSupport::failFirstAttempt)
                        .process(exchange -> acknowledge(exchange).ack()),
                1,
                2);
    }

    private static PubsubAcknowledge acknowledge(Exchange exchange) {
        return exchange.getMessage().getHeader(PubsubConstants.ACKNOWLEDGE, PubsubAcknowledge.class);
    }
}
