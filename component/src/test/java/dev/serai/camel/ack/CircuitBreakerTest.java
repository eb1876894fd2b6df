package dev.serai.camel.ack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.camel.testing.RouteTestSupport;
import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import java.io.IOException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.model.CircuitBreakerDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.saga.InMemorySagaService;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A message whose call a circuit breaker rejected has not been tried. */
class CircuitBreakerTest extends RouteTestSupport {

    private static final String FIVE_ATTEMPTS = BILLING + "&maxDeliveryAttempts=5";

    private final CircuitBreaker breaker = CircuitBreaker.ofDefaults("billing");
    private final AtomicInteger deliveries = new AtomicInteger();

    @BeforeEach
    void bindTheBreaker() {
        camel.getRegistry().bind("breaker", breaker);
    }

    private CircuitBreakerDefinition guarded(ProcessorDefinition<?> in, boolean throwsWhenOpen) {
        CircuitBreakerDefinition block = in.circuitBreaker();
        block.resilience4jConfiguration()
                .circuitBreaker("breaker")
                .throwExceptionWhenHalfOpenOrOpenState(throwsWhenOpen);
        return block;
    }

    private ProcessorDefinition<?> counted(RouteBuilder r, String uri) {
        r.errorHandler(r.defaultErrorHandler().logExhausted(false));
        return r.from(uri).process(exchange -> deliveries.incrementAndGet());
    }

    /** Waits until every message is in backoff, which the test's clock never ends by itself. */
    private void awaitAllInBackoff(int messages) {
        eventually(() -> {
            SubscriptionStatus status = status("billing");
            return status.backlogMessages() < messages || (status.inFlight() == 0 && deliveries.get() >= 5 * messages);
        });
        assertThat(status("billing").backlogMessages()).isEqualTo(messages);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void keepsWhatAnOpenBreakerRejectsAtNoCostAndPacesIt(boolean throwsWhenOpen) throws Exception {
        AtomicInteger wentOn = new AtomicInteger();
        breaker.transitionToForcedOpenState();
        start(r -> guarded(counted(r, FIVE_ATTEMPTS), throwsWhenOpen)
                .process(record)
                .end()
                .process(exchange -> wentOn.incrementAndGet()));
        publish(numbers(100));
        awaitAllInBackoff(100);
        assertThat(deliveries).hasValue(500);
        assertThat(wentOn).hasValue(0);

        breaker.transitionToClosedState();
        awaitEmpty("billing");
        assertThat(attemptsSeen()).hasSize(100).containsOnly(1);
    }

    @Test
    void aHandlerForOtherFailuresDoesNotSwallowARejection() throws Exception {
        breaker.transitionToForcedOpenState();
        start(r -> {
            r.intercept().log("intercepted");
            var block = counted(r, BILLING).doTry();
            guarded(block, false).process(record);
            block.doCatch(Exception.class).log("bad order");
        });
        publish("order");
        awaitAllInBackoff(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"onFallback", "doCatch"})
    void acksARejectionThatTheRouteAskedToHandle(String how) throws Exception {
        breaker.transitionToForcedOpenState();
        start(r -> {
            if (how.equals("onFallback")) {
                guarded(r.from(BILLING), false).log("call").onFallback().process(record);
            } else {
                var block = r.from(BILLING).doTry();
                guarded(block, true).log("call");
                block.doCatch(CallNotPermittedException.class).process(record);
            }
        });
        publish("order");
        awaitEmpty("billing");
        assertThat(attemptsSeen()).containsExactly(1);
    }

    @Test
    void redeliversAfterAnExceptionThatTheBreakerIgnores() throws Exception {
        start(r -> r.from(BILLING)
                .circuitBreaker()
                .resilience4jConfiguration()
                .ignoreException(IllegalStateException.class)
                .end()
                .process(record)
                .process(RouteTestSupport::failFirstAttempt));
        publish("order");
        awaitEmpty("billing");
        assertThat(attemptsSeen()).containsExactly(1, 2);
    }

    @Test
    void redeliversWhenACallFailsAfterATimeoutThatTheBreakerIgnored() throws Exception {
        start(r -> r.from(BILLING)
                .process(record)
                .filter(exchange -> attempt(exchange) == 1)
                .circuitBreaker()
                .resilience4jConfiguration()
                .timeoutEnabled(true)
                .timeoutDuration(600)
                .ignoreException(TimeoutException.class)
                .end()
                .process(blockUntilReleased)
                .throwException(IOException.class, "too late")
                .end()
                .process(exchange -> release.countDown()));
        publish("order");
        awaitEmpty("billing");
        assertThat(attemptsSeen()).endsWith(2);
    }

    @Test
    void aCallThatSucceedsAfterItsTimeoutDoesNotWipeThatFailure() throws Exception {
        start(r -> r.from(BILLING)
                .onCompletion()
                .onFailureOnly()
                .process(exchange -> {
                    release.countDown();
                    // What is left are this copy and the message's own exchange.
                    eventually(() -> camel.getInflightRepository().size() <= 2);
                })
                .end()
                .process(record)
                .filter(exchange -> attempt(exchange) == 1)
                .circuitBreaker()
                .resilience4jConfiguration()
                .timeoutEnabled(true)
                .timeoutDuration(600)
                .end()
                .process(blockUntilReleased));
        publish("order");
        awaitEmpty("billing");
        assertThat(attemptsSeen()).endsWith(2);
    }

    @Test
    void aSagaWhoseCallIsRejectedIsCompensated() throws Exception {
        breaker.transitionToForcedOpenState();
        camel.addService(new InMemorySagaService());
        start(r -> {
            guarded(counted(r, FIVE_ATTEMPTS).saga().completion("direct:ship").compensation("direct:undo"), false)
                    .log("pay");
            r.from("direct:ship").setBody(r.constant("shipped")).process(record);
            r.from("direct:undo").setBody(r.constant("undone")).process(record);
        });
        publish("order");
        awaitAllInBackoff(1);
        assertThat(body(next())).isEqualTo("undone");
        assertThat(bodiesSeen()).doesNotContain("shipped");
    }

    @Test
    void aMessageThatOpensTheBreakerItselfStillUsesItsAttempts() throws Exception {
        start(r -> guarded(
                        r.from(FIVE_ATTEMPTS)
                                .process(exchange -> breaker.transitionToClosedState())
                                .split(r.bodyAs(String.class)),
                        false)
                .process(exchange -> {
                    breaker.transitionToForcedOpenState();
                    throw new IOException("bad line");
                }));
        publish("a,b");
        awaitEmpty("billing");
        assertThat(reason(takeOne("billing-dead-kept"))).contains("bad line");
    }
}
