package dev.serai.camel.ack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.camel.testing.RouteTestSupport;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Camel does not pass every outcome of a copy on to the exchange that it came from. */
class CopiesTest extends RouteTestSupport {

    private static final String FAN_OUT = "seda:work?multipleConsumers=true";

    private void assertAttempts(Integer... attempts) {
        publishAndAssertAttempts("a,b", attempts);
    }

    @ParameterizedTest
    @ValueSource(strings = {"split", "parallel", "multicast", "recipientList", "enrich"})
    void redeliversWhenAPartIsRolledBack(String how) throws Exception {
        start(r -> {
            r.onException(IllegalStateException.class).handled(true).markRollbackOnly();
            var route = r.from(BILLING).process(record);
            switch (how) {
                case "split" -> route.split(r.bodyAs(String.class)).to("direct:part");
                case "parallel" ->
                    route.split(r.bodyAs(String.class)).parallelProcessing().to("direct:part");
                case "multicast" -> route.multicast().to("direct:part", "log:other");
                case "recipientList" -> route.recipientList(r.constant("direct:part,log:other"));
                default -> route.enrich("direct:part", (original, resource) -> original);
            }
            r.from("direct:part").process(RouteTestSupport::failFirstAttempt);
        });
        assertAttempts(1, 2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"split", "seda"})
    void awaitsTheQueueOfACopyThatHasDroppedItsProperties(String how) throws Exception {
        start(r -> {
            r.from("seda:last").process(RouteTestSupport::failFirstAttempt);
            var route = r.from(BILLING).process(record);
            if (how.equals("split")) {
                route.split(r.constant("one")).removeProperties("*").to("seda:last");
            } else {
                route.to("seda:first");
                r.from("seda:first").removeProperties("*").to("seda:last");
            }
        });
        assertAttempts(1, 2);
    }

    @Test
    void redeliversWhenOneOfAQueuesMultipleConsumersFails() throws Exception {
        start(r -> {
            r.from(FAN_OUT).process(RouteTestSupport::failFirstAttempt);
            r.from(FAN_OUT).log("done");
            r.from(BILLING).process(record).to(FAN_OUT);
        });
        assertAttempts(1, 2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Never", "Always"})
    void awaitsMultipleConsumersThatTheProducersUriDoesNotMention(String wait) throws Exception {
        start(r -> {
            r.from(FAN_OUT).routeId("quick").process(exchange -> release.countDown());
            r.from(FAN_OUT)
                    .process(blockUntilReleased)
                    .process(exchange -> awaitIdle("quick"))
                    .process(RouteTestSupport::failFirstAttempt);
        });
        start(r -> r.from(BILLING).process(record).to("seda:work?waitForTaskToComplete=" + wait));
        assertAttempts(1, 2);
    }

    @Test
    void acksWhenOneOfAQueuesMultipleConsumersCatchesTheFailureOfAPart() throws Exception {
        start(r -> {
            r.from(FAN_OUT)
                    .doTry()
                    .to("direct:split")
                    .doCatch(IllegalStateException.class)
                    .log("caught");
            r.from("direct:split").split(r.bodyAs(String.class)).process(RouteTestSupport::failFirstAttempt);
            r.from(BILLING).process(record).to(FAN_OUT);
        });
        assertAttempts(1);
    }

    @Test
    void whatFailsBehindAWireTapCostsTheMessageNoAttempt() throws Exception {
        start(r -> {
            r.from(BILLING).process(record).wireTap("direct:audit").process(blockUntilReleased);
            r.from("direct:audit")
                    .split(r.bodyAs(String.class))
                    .to("seda:nowhere?discardIfNoConsumers=true")
                    .end()
                    .process(exchange -> release.countDown());
        });
        publish("a,b");
        eventually(() -> status("billing").backlogMessages() == 0 || seen.size() > 1);
        assertThat(attemptsSeen()).containsExactly(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"onException", "doCatch"})
    void acksWhenTheRouteBehindADeadLetterChannelDealsWithAnExceptionOfItsOwn(String how) throws Exception {
        IOException own = new IOException("The body cannot be summarized");
        start(r -> {
            var errors = r.from("direct:errors");
            if (how.equals("onException")) {
                errors.onException(IOException.class).continued(true);
                errors.throwException(own).log("stored");
            } else {
                errors.doTry().throwException(own).doCatch(IOException.class).log("stored");
            }
            r.from(BILLING)
                    .errorHandler(r.deadLetterChannel("direct:errors"))
                    .process(record)
                    .process(RouteTestSupport::failFirstAttempt);
        });
        assertAttempts(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"direct:errors", "direct:missing?block=false"})
    void redeliversWhenTheRouteBehindADeadLetterChannelFailsAndSoDoesItsOwnChannel(String channel) throws Exception {
        start(r -> {
            r.from("direct:errors")
                    .errorHandler(r.deadLetterChannel(channel))
                    .throwException(IOException.class, "down");
            r.from(BILLING)
                    .errorHandler(r.deadLetterChannel("direct:errors"))
                    .process(record)
                    .process(RouteTestSupport::failFirstAttempt);
        });
        assertAttempts(1, 2);
    }
}
