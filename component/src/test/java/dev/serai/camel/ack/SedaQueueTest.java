package dev.serai.camel.ack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.camel.testing.BackendTest;
import dev.serai.camel.testing.RouteTestSupport;
import java.time.Duration;
import org.apache.camel.ConsumerTemplate;
import org.apache.camel.Exchange;
import org.apache.camel.component.mock.InterceptSendToMockEndpointStrategy;
import org.apache.camel.component.seda.SedaEndpoint;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A message that is waiting on a {@code seda:} queue is not acked yet. */
class SedaQueueTest extends RouteTestSupport {

    private static final String RETRY_AFTER_A_SECOND = BILLING + "&maxDeliveryAttempts=5";

    private SedaEndpoint queue(String uri) {
        return camel.getEndpoint(uri, SedaEndpoint.class);
    }

    private void assertRetriedOnce() {
        publish("order");
        awaitEmpty("billing");
        assertThat(attemptsSeen()).containsExactly(1, 2);
    }

    @BackendTest
    void keepsTheLeaseUntilTheQueuedCopyCompletes() throws Exception {
        start(r -> {
            r.from(BILLING).to("seda:work").process(record);
            r.from("seda:work").process(blockUntilReleased);
        });
        publish("first", "second");
        next();
        // One thread routes both, so by now the first has been called back.
        next();
        advanceClock(Duration.ofMinutes(5));
        assertThat(status("billing").backlogMessages()).isEqualTo(2);

        release.countDown();
        awaitEmpty("billing");
        assertThat(seen).isEmpty();
    }

    @Test
    void redeliversWhenTheQueuedCopyFails() throws Exception {
        start(r -> {
            r.from(BILLING).to("seda:work");
            r.from("seda:work").process(record).process(RouteTestSupport::failFirstAttempt);
        });
        assertRetriedOnce();
    }

    @Test
    void redeliversWhenTheRouteFailsAfterItsCopyHasCompleted() throws Exception {
        start(r -> {
            r.from(BILLING)
                    .to("seda:work")
                    .process(exchange -> eventually(() -> seen.size() == attempt(exchange)))
                    .process(exchange -> awaitIdle("work"))
                    .process(RouteTestSupport::failFirstAttempt);
            r.from("seda:work").routeId("work").process(record);
        });
        assertRetriedOnce();
    }

    @ParameterizedTest
    @ValueSource(strings = {"second", "chained", "split", "multicast", "recipientList", "toD", "enrich", "waited"})
    void redeliversWhenAnyQueuedCopyFails(String how) throws Exception {
        start(r -> {
            var route = r.from(BILLING);
            switch (how) {
                case "second" -> route.to("seda:other").to("seda:work");
                case "chained" -> route.to("seda:relay");
                case "split" -> route.split(r.bodyAs(String.class)).to("seda:work");
                case "multicast" -> route.multicast().to("seda:other", "seda:work");
                case "recipientList" -> route.recipientList(r.constant("seda:other,seda:work"));
                case "toD" ->
                    route.setHeader("next", r.constant("seda:work"))
                            .to("seda:other")
                            .toD("${header.next}");
                case "enrich" -> route.enrich("seda:work?waitForTaskToComplete=Never");
                default -> route.to("seda:relay?waitForTaskToComplete=Always");
            }
            r.from("seda:other").log("done");
            r.from("seda:relay").to("seda:other").to("seda:work");
            r.from("seda:work").process(record).process(RouteTestSupport::failFirstAttempt);
        });
        assertRetriedOnce();
    }

    @ParameterizedTest
    @ValueSource(strings = {"size=1", "size=1&discardWhenFull=true", "discardIfNoConsumers=true"})
    void failsAMessageThatAQueueDidNotTake(String options) throws Exception {
        start(r -> r.from(RETRY_AFTER_A_SECOND).to("seda:work?" + options));
        template().sendBody("seda:work?" + options, "filler");

        publish("order");
        awaitEmpty("billing");
        assertThat(reason(takeOne("billing-dead-kept"))).containsAnyOf("Queue full", "seda://work discarded");
    }

    @Test
    void failsAMessageThatARecipientListsQueueDiscarded() throws Exception {
        start(r -> r.from(RETRY_AFTER_A_SECOND).recipientList(r.constant("seda:work?discardIfNoConsumers=true")));
        publish("order");
        awaitEmpty("billing");
        assertThat(reason(takeOne("billing-dead-kept"))).contains("seda://work discarded");
    }

    @Test
    void acksWhenTheRouteHandlesAFullQueue() throws Exception {
        start(r -> r.from(BILLING)
                .doTry()
                .to("seda:work?size=1")
                .doCatch(IllegalStateException.class)
                .process(record)
                .end());
        template().sendBody("seda:work?size=1", "filler");
        publish("order");
        awaitEmpty("billing");
        assertThat(attemptsSeen()).containsExactly(1);
    }

    @Test
    void acksWhenAnErrorHandlerTakesWhatAFullQueueRefusedInARoutingSlip() throws Exception {
        start(r -> {
            r.onException(IllegalStateException.class).handled(true).process(record);
            r.from(BILLING).routingSlip(r.constant("seda:work?size=1"));
        });
        template().sendBody("seda:work?size=1", "filler");
        publish("order");
        awaitEmpty("billing");
        assertThat(attemptsSeen()).containsExactly(1);
    }

    @Test
    void acksWhenAnInterceptorTakesTheQueuesPlace() throws Exception {
        start(r -> {
            r.interceptSendToEndpoint("seda:work").skipSendToOriginalEndpoint().process(record);
            r.from(BILLING).to("seda:work");
        });
        publish("order");
        awaitEmpty("billing");
        assertThat(attemptsSeen()).containsExactly(1);
    }

    @Test
    void acksWhenAMockTakesTheQueuesPlace() throws Exception {
        camel.getCamelContextExtension()
                .registerEndpointCallback(new InterceptSendToMockEndpointStrategy("seda:*", true));
        start(r -> r.from(BILLING).to("seda:work").process(record));
        publish("order");
        awaitEmpty("billing");
        assertThat(attemptsSeen()).containsExactly(1);
    }

    @Test
    void acksOnceATemplateHasTakenTheCopyFromItsQueue() throws Exception {
        start(r -> r.from(BILLING).to("seda:work").process(record));
        publish("order");
        next();
        assertThat(status("billing").backlogMessages()).isOne();
        try (ConsumerTemplate poller = camel.createConsumerTemplate()) {
            assertThat(poller.receiveBody("seda:work", String.class)).isEqualTo("order");
        }
        awaitEmpty("billing");
        assertThat(seen).isEmpty();
    }

    @BackendTest
    void redeliversAPurgedCopyAfterTheLongestLease() throws Exception {
        start(r -> r.from(BILLING + "&maxAckExtensionPeriod=1m").to("seda:work").process(record));
        publish("order");
        next();
        queue("seda:work").purgeQueue();

        advanceClock(Duration.ofSeconds(75));
        Exchange again = next();
        assertThat(attempt(again)).isEqualTo(2);
    }
}
