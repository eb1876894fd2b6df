package dev.serai.camel.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Capability;
import dev.serai.camel.testing.BackendTest;
import dev.serai.camel.testing.RouteTestSupport;
import java.io.InterruptedIOException;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.function.Executable;

/** What an operator does to a route is not held against its messages. */
class RouteControlTest extends RouteTestSupport {

    /** Fails at an interrupt as a client's blocking call does. */
    private void callSlowService(Exchange exchange) throws InterruptedIOException {
        try {
            release.await();
        } catch (InterruptedException e) {
            throw new InterruptedIOException("The call for " + body(exchange) + " was interrupted");
        }
    }

    @BackendTest
    void anExchangeThatTheForcedStopOfItsRouteInterruptsUsesNoAttemptAndIsNoDeadLetter() throws Throwable {
        assertInterruptCostsNothing(() -> camel.getRouteController().stopRoute("billing", 50, MILLISECONDS));
    }

    @BackendTest
    void norDoesOneThatTheForcedStopOfItsContextInterrupts() throws Throwable {
        assertInterruptCostsNothing(() -> {
            giveUpOnShutdownAtOnce();
            camel.stop();
        });
    }

    private void assertInterruptCostsNothing(Executable forcedStop) throws Throwable {
        start(r -> r.from(BILLING + "&deadLetterOn=java.io.IOException")
                .routeId("billing")
                .process(record)
                .process(this::callSlowService));
        publish("order");
        next();

        forcedStop.execute();

        if (can(Capability.FREE_HAND_BACK)) {
            eventually(() -> status("billing").inFlight() == 0);
        }
        assertThat(status("billing").deadLettered()).isZero();
        assertThat(take("billing", 1).get(0).attempt()).isEqualTo(1);
    }

    @BackendTest
    void startingASuspendedRouteResumesItsConsumer() throws Exception {
        start(r -> r.from(BILLING).routeId("billing").process(record));
        camel.getRouteController().suspendRoute("billing");
        publish("order");
        camel.getRouteController().startRoute("billing");

        assertThat(body(next())).isEqualTo("order");
        eventually(() -> status("billing").subscribers() == 1);
    }
}
