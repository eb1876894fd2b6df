package dev.serai.camel.ack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.camel.PubsubComponent;
import dev.serai.camel.testing.RouteTestSupport;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.camel.AggregationStrategy;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePattern;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.model.AggregateDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.SagaCompletionMode;
import org.apache.camel.processor.aggregate.MemoryAggregationRepository;
import org.apache.camel.processor.aggregate.UseLatestAggregationStrategy;
import org.apache.camel.resume.ConsumerListener;
import org.apache.camel.saga.InMemorySagaService;
import org.apache.camel.spi.AggregationRepository;
import org.apache.camel.support.ExchangeHelper;
import org.apache.camel.support.ProcessorEndpoint;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What could ack a message before its work is done is refused at the start, or else when an exchange gets there. */
class RefusedRouteTest extends RouteTestSupport {

    private static final AggregationStrategy LATEST = new UseLatestAggregationStrategy();

    private static AggregateDefinition aggregate(RouteBuilder r, ProcessorDefinition<?> parent) {
        return parent.aggregate(r.constant(true), LATEST).completionSize(10);
    }

    private void assertRefused(String where, LambdaRouteBuilder routes) {
        assertThat(refusal(() -> start(routes))).contains("pubsub:billing", where, "batchSize");
    }

    private void assertAccepted(LambdaRouteBuilder routes) throws Exception {
        start(routes);
        publish("order");
        eventually(() -> !seen.isEmpty());
    }

    @Test
    void refusesAggregate() {
        assertRefused(
                "aggregate() in route sums",
                r -> aggregate(r, r.from(BILLING).routeId("sums")).log("sum"));
    }

    @Test
    void refusesResequence() {
        assertRefused("resequence()", r -> r.from(BILLING).resequence(r.body()).log("next"));
    }

    @Test
    void looksThroughNestedBlocks() {
        assertRefused("aggregate()", r -> aggregate(
                        r,
                        r.from(BILLING)
                                .choice()
                                .when(r.header("skip"))
                                .log("skipped")
                                .otherwise()
                                .split(r.body())
                                .doTry()
                                .log("trying")
                                .doCatch(Exception.class))
                .log("sum"));
    }

    @Test
    void followsDirectAndSedaThroughCyclesAndPlaceholders() {
        camel.getPropertiesComponent().addInitialProperty("next", "seda://sums");
        assertRefused("aggregate() in route sums", r -> {
            r.from(BILLING).to("direct:relay");
            r.from("direct:relay")
                    .filter(r.header("again"))
                    .to("direct:relay")
                    .end()
                    .toD("{{next}}?size=10");
            aggregate(r, r.from("seda:sums?pollTimeout=10").routeId("sums")).log("sum");
        });
    }

    @Test
    void followsADeadLetterChannel() {
        assertRefused("aggregate() in route sums", r -> {
            r.from(BILLING).errorHandler(r.deadLetterChannel("direct:sums")).log("order");
            aggregate(r, r.from("direct:sums").routeId("sums")).log("sum");
        });
    }

    @Test
    void refusesARouteThatAggregatesWhatItPolls() {
        assertThat(refusal(() -> start(r -> r.from("direct:tick")
                        .pollEnrich(BILLING)
                        .aggregate(r.constant(true), (first, next) -> next)
                        .completionSize(10)
                        .log("bulk"))))
                .contains("polled from pubsub:billing", "aggregate()", "batchSize");
    }

    @Test
    void acceptsAPollThatComesAfterTheAggregate() throws Exception {
        start(r -> r.from("direct:tick")
                .aggregate(r.constant(true), (first, next) -> next)
                .completionSize(1)
                .pollEnrich(BILLING)
                .process(record));
        publish("order");
        template().sendBody("direct:tick", "tick");
        assertThat(body(next())).isEqualTo("order");
    }

    @Test
    void followsADeadLetterUri() {
        assertRefused("aggregate() in route sums", r -> {
            r.from(BILLING + "&deadLetterUri=direct:sums").log("order");
            aggregate(r, r.from("direct:sums").routeId("sums")).log("sum");
        });
    }

    @Test
    void followsARouteTemplate() throws Exception {
        start(r -> {
            r.routeTemplate("reader").templateParameter("next").from(BILLING).to("direct:{{next}}");
            aggregate(r, r.from("direct:sums").routeId("sums")).log("sum");
        });
        assertThat(refusal(() -> camel.addRouteFromTemplate("billing", "reader", Map.of("next", "sums"))))
                .contains("aggregate() in route sums");
    }

    @Test
    void refusesAnAggregatingRouteThatIsAddedLater() throws Exception {
        start(r -> r.from(BILLING).to("direct:sums"));
        assertRefused("aggregate()", r -> aggregate(r, r.from("direct:sums")).log("sum"));
        start(r -> r.from("direct:unrelated").log("fine"));
    }

    @Test
    void refusesARouteThatIsStartedLater() throws Exception {
        start(r ->
                aggregate(r, r.from(BILLING).routeId("sums").autoStartup(false)).log("sum"));
        assertThat(refusal(() -> camel.getRouteController().startRoute("sums"))).contains("aggregate()");
    }

    @Test
    void refusesANamedInMemoryRepository() {
        camel.getRegistry().bind("sums", new MemoryAggregationRepository());
        assertRefused(
                "aggregate()",
                r -> aggregate(r, r.from(BILLING)).aggregationRepository("sums").log("sum"));
    }

    @Test
    void acceptsARepositoryOfTheUsersOwn() throws Exception {
        camel.getRegistry().bind("sums", new OwnRepository());
        assertAccepted(r -> aggregate(r, r.from(BILLING).process(record))
                .aggregationRepository("sums")
                .log("sum"));
    }

    @Test
    void acceptsManualAck() throws Exception {
        assertAccepted(r ->
                aggregate(r, r.from(BILLING + "&ackMode=NONE").process(record)).log("sum"));
        assertThat(status("billing").backlogMessages()).isEqualTo(1);
    }

    @Test
    void acceptsAggregationThatEndsInsideTheExchange() throws Exception {
        assertAccepted(r -> {
            r.from(BILLING)
                    .split(r.bodyAs(String.class), LATEST)
                    .log("part")
                    .end()
                    .multicast(LATEST)
                    .to("direct:lookup")
                    .end()
                    .enrich("direct:lookup", LATEST)
                    .process(record);
            r.from("direct:lookup").log("lookup");
        });
    }

    @Test
    void acceptsAnAggregatorBehindAWireTap() throws Exception {
        assertAccepted(r -> {
            r.from(BILLING).wireTap("direct:sums").process(record);
            aggregate(r, r.from("direct:sums")).log("sum");
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"endpoint", "pattern", "source"})
    void followsAKamelet(String use) {
        assertRefused("aggregate()", r -> {
            if (use.equals("source")) {
                r.routeTemplate("orders").from(BILLING).to("kamelet:sink");
                aggregate(r, r.from("kamelet:orders")).log("sum");
                return;
            }
            aggregate(r, r.routeTemplate("sums").from("kamelet:source")).log("sum");
            if (use.equals("endpoint")) {
                r.from(BILLING).to("kamelet:sums/mine");
            } else {
                r.from(BILLING).kamelet("sums");
            }
        });
    }

    @Test
    void acceptsAKameletThatKeepsNothing() throws Exception {
        assertAccepted(r -> {
            r.routeTemplate("enrich").from("kamelet:source").log("enriched");
            aggregate(r, r.routeTemplate("sums").from("kamelet:source")).log("sum");
            r.from(BILLING).to("kamelet:enrich").wireTap("kamelet:sums").process(record);
        });
    }

    @Test
    void looksIntoAFallback() {
        assertRefused("aggregate() in route sums", r -> {
            r.from(BILLING).circuitBreaker().log("call").onFallback().to("direct:sums");
            aggregate(r, r.from("direct:sums").routeId("sums")).log("sum");
        });
    }

    static Stream<Arguments> unfollowable() {
        return Stream.of(
                refused("disruptor:a", r -> r.from(BILLING).to("disruptor:a")),
                refused("failIfNoConsumers", r -> r.from(BILLING).to("direct:a?failIfNoConsumers=false")),
                refused(
                        "ignoreInvalidEndpoints",
                        r -> r.from(BILLING).recipientList(r.header("to")).ignoreInvalidEndpoints()),
                refused(
                        "ignoreInvalidEndpoints",
                        r -> r.from(BILLING).routingSlip(r.header("to")).ignoreInvalidEndpoints()),
                refused(
                        "breakOnShutdown",
                        r -> r.from(BILLING).loop(9).breakOnShutdown().log("page")),
                refused("onCompletion()", r -> r.from(BILLING)
                        .onCompletion()
                        .parallelProcessing()
                        .log("over")
                        .end()
                        .log("order")),
                refused("saga()", r -> {
                    r.getContext().addService(new InMemorySagaService());
                    r.from(BILLING)
                            .saga()
                            .completionMode(SagaCompletionMode.MANUAL)
                            .log("order");
                }),
                refused("pausable() would have no effect", r -> r.from(BILLING + "&ackMode=NONE")
                        .pausable(new NeverPauses(), check -> true)
                        .log("order")));
    }

    private static Arguments refused(String words, LambdaRouteBuilder routes) {
        return Arguments.of(words, routes);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("unfollowable")
    void refusesWhatItCannotFollow(String words, LambdaRouteBuilder routes) {
        assertThat(refusal(() -> start(routes))).contains("pubsub:billing", words);
    }

    @ParameterizedTest
    @ValueSource(strings = {"to", "toD", "option"})
    void refusesARequestToATopic(String how) {
        subscribe("quotes", "quote");
        assertThat(refusal(() -> start(r -> {
                    RouteDefinition route = r.from("direct:ask");
                    switch (how) {
                        case "to" -> route.to(ExchangePattern.InOut, "pubsub:quote");
                        case "toD" -> route.toD().pattern(ExchangePattern.InOut).uri("pubsub:${header.topic}");
                        default -> route.to("pubsub:quote?exchangePattern=InOut");
                    }
                })))
                .contains("a topic never replies");
    }

    @ParameterizedTest
    @CsvSource({
        "direct:sums, aggregate() in route sums",
        "disruptor:a, disruptor://a queues the exchange in memory",
        "other:a, queues the exchange in memory"
    })
    void judgesAComputedDestinationWhenTheExchangeGetsThere(String destination, String words) throws Exception {
        camel.addEndpoint("other:a", new OtherQueue());
        start(r -> {
            aggregate(r, r.from("direct:sums").routeId("sums")).log("sum");
            r.from("disruptor:a").log("order");
            r.from(BILLING + "&maxDeliveryAttempts=5").toD("${header.next}");
        });
        publishWith(Map.of("next", destination));
        awaitEmpty("billing");
        assertThat(reason(takeOne("billing-dead-kept"))).contains(words);
    }

    /** The component is created only for the second route, when Camel has already built the first. */
    @Test
    void followsARouteThatWasBuiltBeforeTheComponentExisted() throws Exception {
        camel = new DefaultCamelContext();
        start(r -> aggregate(r, r.from("direct:sums")).log("sum"));
        PubsubComponent late = new PubsubComponent();
        late.setBrokerInstance(broker);
        camel.addComponent("pubsub", late);
        start(r -> r.from(BILLING + "&maxDeliveryAttempts=5").toD("${header.next}"));
        publishWith(Map.of("next", "direct:sums"));
        awaitEmpty("billing");
        assertThat(reason(takeOne("billing-dead-kept"))).contains("aggregate()");
    }

    /** A queue of some other component, which takes over the exchange's completion as Camel's own do. */
    private final class OtherQueue extends ProcessorEndpoint {
        OtherQueue() {
            super("other:a", camel, exchange -> seen.add(ExchangeHelper.createCorrelatedCopy(exchange, true)));
        }
    }

    private static final class NeverPauses implements ConsumerListener<Object, Object> {
        @Override
        public void setResumableCheck(Predicate<?> check) {}

        @Override
        public boolean afterConsume(Object consumed) {
            return true;
        }

        @Override
        public boolean afterProcess(Object result) {
            return true;
        }
    }

    private static final class OwnRepository implements AggregationRepository {
        private final Map<String, Exchange> stored = new ConcurrentHashMap<>();

        @Override
        public Exchange add(CamelContext context, String key, Exchange exchange) {
            return stored.put(key, exchange);
        }

        @Override
        public Exchange get(CamelContext context, String key) {
            return stored.get(key);
        }

        @Override
        public void remove(CamelContext context, String key, Exchange exchange) {
            stored.remove(key);
        }

        @Override
        public void confirm(CamelContext context, String exchangeId) {}

        @Override
        public Set<String> getKeys() {
            return stored.keySet();
        }
    }
}
