package dev.serai.camel.consumer;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.admin.Finding;
import dev.serai.camel.testing.BackendTest;
import dev.serai.camel.testing.RouteTestSupport;
import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.ConnectException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.Exchange;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckAware;
import org.apache.camel.health.HealthCheckRegistry;
import org.apache.camel.impl.health.DefaultHealthCheckRegistry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PauseOnTest extends RouteTestSupport {

    /** With a short lease, the clock could pass its end while a message is on its way to a remote consumer. */
    private static final String FROM =
            BILLING + "&ackDeadline=120s&maxDeliveryAttempts=5&pauseOn=java.net.ConnectException";

    private final AtomicInteger failures = new AtomicInteger();
    private volatile boolean down = true;

    private void callDatabase(Exchange exchange) {
        if (down) {
            failures.incrementAndGet();
            throw new IllegalStateException(new ConnectException("Connection refused"));
        }
        seen.add(exchange.copy());
    }

    @BackendTest
    void aTenMinuteOutageMakesNoDeadLetter() throws Exception {
        start(r -> r.from(FROM + "&concurrentConsumers=4").process(this::callDatabase));
        publish(numbers(200));
        awaitPaused();

        advanceClock(ofMinutes(10));

        assertThat(verdict().summary()).contains("java.net.ConnectException: Connection refused");
        assertThat(failures.get()).isLessThanOrEqualTo(4 + 7 + 60);
        recover();
        assertThat(attemptsSeen()).hasSize(200).containsOnly(1);
        assertThat(status("billing").deadLettered()).isZero();
    }

    @BackendTest
    void keysKeepTheirOrder() throws Exception {
        start(r -> r.from(FROM + "&messageOrderingEnabled=true&concurrentConsumers=2")
                .process(this::callDatabase));
        for (String number : numbers(20)) {
            publish(message(number).setOrderingKey("k"));
        }
        awaitPaused();

        advanceClock(ofSeconds(30));
        recover();

        assertThat(bodiesSeen()).containsExactly(numbers(20));
        assertThat(attemptsSeen()).containsOnly(1);
    }

    @Test
    void anAsynchronousConsumerPausesToo() throws Exception {
        start(r -> r.from(FROM + "&asyncConsumer=true").threads(4).process(this::callDatabase));
        publish(numbers(50));
        awaitPaused();
        eventually(() -> status("billing").inFlight() == 0);
        failures.set(0);

        advanceClock(ofMinutes(1));

        assertThat(failures.get()).isLessThanOrEqualTo(12);
        recover();
        assertThat(attemptsSeen()).hasSize(50).containsOnly(1);
    }

    @BackendTest
    void theRestOfABatchGetsPastAMessageThatAlwaysFails() throws Exception {
        start(r -> r.from(FROM + "&batchSize=10").process(batch -> {
            List<Exchange> items = ((List<?>) batch.getMessage().getBody())
                    .stream().map(Exchange.class::cast).toList();
            if (items.stream().anyMatch(item -> body(item).equals("3"))) {
                throw new ConnectException("No such tenant");
            }
            seen.addAll(items);
        }));
        publish(numbers(30));

        eventually(() -> {
            advanceClock(ofSeconds(1));
            return seen.size() == 29;
        });

        assertThat(attemptsSeen()).containsOnly(1);
        assertThat(status("billing").deadLettered()).isZero();
    }

    @BackendTest
    void pollsFindNothingUntilAProbeIsDue() throws Exception {
        subscribe("billing", "orders");
        start(r -> r.from("direct:poll")
                .pollEnrich()
                .simple("pubsub:billing?pauseOn=java.net.ConnectException")
                .timeout(200)
                .filter(r.body().isNotNull())
                .process(this::callDatabase));
        publish("a", "b");
        eventually(() -> poll().isFailed());
        down = false;

        poll();
        assertThat(seen).isEmpty();

        eventually(() -> {
            advanceClock(ofSeconds(1));
            poll();
            return seen.size() == 2;
        });
        assertThat(attemptsSeen()).containsOnly(1);
    }

    @BackendTest
    void aSuspendedRouteDoesNotProbeAndARestartedOneStartsAfresh() throws Exception {
        start(r -> r.from(FROM).routeId("billing").process(this::callDatabase));
        publish(numbers(5));
        awaitPaused();

        camel.getRouteController().suspendRoute("billing");
        advanceClock(ofSeconds(30));
        assertThat(failures).hasValue(1);
        camel.getRouteController().resumeRoute("billing");
        eventually(() -> failures.get() == 2);

        camel.getRouteController().stopRoute("billing");
        eventually(() -> verdict().cause() == Finding.Cause.NO_CONSUMER);
        down = false;
        camel.getRouteController().startRoute("billing");
        eventually(() -> seen.size() == 5);
        assertThat(attemptsSeen()).containsOnly(1);
    }

    @Test
    void theCommitOfATransactedProbeEndsThePause() throws Exception {
        subscribe("shipping", "paid");
        start(r -> r.from(FROM + "&transacted=true").to("pubsub:paid").process(this::callDatabase));
        publish(numbers(50));
        awaitPaused();
        advanceClock(ofMinutes(1));

        recover();

        assertThat(status("shipping").backlogMessages()).isEqualTo(50);
    }

    @ParameterizedTest
    @ValueSource(strings = {"markRollbackOnly", "rollback", "failingHandler"})
    void anOutageCountsWhateverTheErrorHandlerMakesOfIt(String handler) throws Exception {
        start(r -> {
            var onException = r.onException(Exception.class);
            switch (handler) {
                case "markRollbackOnly" -> onException.handled(true).markRollbackOnly();
                case "rollback" -> onException.rollback();
                default -> onException.throwException(new IOException("The alert could not be sent"));
            }
            r.from(FROM).process(this::callDatabase);
        });

        assertOutageCostsNoAttempt();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "direct:database,direct:service",
                "direct:service,direct:database",
                "seda:service,direct:database"
            })
    void anOutageCountsWhateverOtherPartsFailWith(String recipients) throws Exception {
        start(r -> {
            r.from(FROM).recipientList(r.constant(recipients));
            r.from("direct:database").process(this::callDatabase);
            r.from("seda:service").to("direct:service");
            r.from("direct:service").filter(exchange -> down).throwException(new IOException("503"));
        });

        assertOutageCostsNoAttempt();
    }

    @Test
    void anOutageCountsIfTheDeadLetterChannelIsDownToo() throws Exception {
        start(r -> {
            r.errorHandler(r.deadLetterChannel("direct:errors"));
            r.from(FROM).process(this::callDatabase);
            r.from("direct:errors").errorHandler(r.noErrorHandler()).process(this::callDatabase);
        });

        assertOutageCostsNoAttempt();
    }

    @Test
    void theRejectionOfACircuitBreakerPausesIfItIsNamed() throws Exception {
        CircuitBreaker breaker = CircuitBreaker.ofDefaults("billing");
        breaker.transitionToForcedOpenState();
        camel.getRegistry().bind("breaker", breaker);
        start(r -> r.from(BILLING + "&pauseOn=" + CallNotPermittedException.class.getName())
                .circuitBreaker()
                .resilience4jConfiguration()
                .circuitBreaker("breaker")
                .throwExceptionWhenHalfOpenOrOpenState(true)
                .end()
                .process(record));

        publish("order");

        awaitPaused();
        breaker.transitionToClosedState();
        recover();
        assertThat(attemptsSeen()).containsExactly(1);
    }

    @Test
    void aPausedConsumerIsHealthy() throws Exception {
        HealthCheckRegistry registry = new DefaultHealthCheckRegistry(camel);
        camel.getCamelContextExtension().addContextPlugin(HealthCheckRegistry.class, registry);
        start(r -> r.from(FROM).routeId("billing").process(this::callDatabase));
        publish("order");

        awaitPaused();

        HealthCheck check = ((HealthCheckAware) camel.getRoute("billing").getConsumer()).getHealthCheck();
        assertThat(check.call().getState()).isEqualTo(HealthCheck.State.UP);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "pauseOn=java.io.IOException&deadLetterOn=java.io.FileNotFoundException",
                "pauseOn=java.net.ConnectException&deadLetterOn=java.lang.Exception"
            })
    void whereBothOptionsMatchTheNarrowerClassDecides(String options) throws Exception {
        start(r -> r.from(BILLING + "&" + options)
                .filter(r.bodyAs(String.class).isEqualTo("bad"))
                .throwException(new FileNotFoundException())
                .end()
                .process(this::callDatabase));

        publish("bad", "good");

        awaitPaused();
        assertThat(status("billing").deadLettered()).isEqualTo(1);
        assertThat(status("billing").backlogMessages()).isEqualTo(1);
    }

    @Test
    void aClassInBothOptionsOrNoClassIsRefused() {
        String both = IOException.class.getName();

        assertThat(refusal(() -> start(r -> r.from(BILLING + "&pauseOn=" + both + "&deadLetterOn=" + both)
                        .process(record))))
                .contains("pauseOn and deadLetterOn both name java.io.IOException");
        newContext();
        assertThat(refusal(() ->
                        start(r -> r.from(BILLING + "&pauseOn=ConnectException").process(record))))
                .contains("pauseOn names 'ConnectException'");
    }

    private void assertOutageCostsNoAttempt() {
        publish("order");
        awaitPaused();
        advanceClock(ofSeconds(30));

        recover();

        assertThat(attemptsSeen()).containsExactly(1);
    }

    private Exchange poll() {
        return template().send("direct:poll", exchange -> {});
    }

    private void awaitPaused() {
        eventually(() -> verdict().cause() == Finding.Cause.PAUSED);
    }

    /** Once a probe is due, the backlog must flow with no more time passing. */
    private void recover() {
        down = false;
        eventually(() -> {
            if (seen.isEmpty()) {
                advanceClock(ofSeconds(1));
            }
            return status("billing").backlogMessages() == 0;
        });
    }

    private Finding verdict() {
        return await(broker.admin().why(subscription("billing"))).verdict();
    }
}
