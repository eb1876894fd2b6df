package dev.serai.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import dev.serai.camel.PubsubAcknowledge;
import dev.serai.camel.PubsubConstants;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.processor.SendProcessor;
import org.apache.camel.test.junit5.CamelTestSupport;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.testkit.engine.EngineTestKit;

@PubsubTest(topics = "invoices")
class CrashTest extends CamelTestSupport {

    private final List<String> effects = new CopyOnWriteArrayList<>();
    private final List<PubsubAcknowledge> unacked = new CopyOnWriteArrayList<>();
    private TestPubsub pubsub;

    @BeforeEach
    void keep(TestPubsub given) {
        pubsub = given;
    }

    @Override
    protected RouteBuilder createRouteBuilder() {
        return new RouteBuilder() {
            @Override
            public void configure() {
                from("pubsub:billing?topic=orders&maxDeliveryAttempts=5&minimumBackoff=10s")
                        .process(CrashTest.this::charge)
                        .id("charge")
                        .to("pubsub:invoices")
                        .id("invoice");

                from("pubsub:clean?topic=raw&transacted=true&messageOrderingEnabled=true")
                        .to("pubsub:invoices")
                        .id("forward");

                from("pubsub:careful?topic=claims")
                        .errorHandler(deadLetterChannel("mock:dead")
                                .maximumRedeliveries(2)
                                .redeliveryDelay(0))
                        .onCompletion()
                        .process(note("completed"))
                        .end()
                        .split(body().tokenize(","))
                        .process(note("part"))
                        .id("part")
                        .end()
                        .doTry()
                        .process(note("tried"))
                        .id("try")
                        .doCatch(Exception.class)
                        .process(note("caught"))
                        .end();

                from("pubsub:by-hand?topic=chores&ackMode=NONE")
                        .process(exchange -> unacked.add(
                                exchange.getIn().getHeader(PubsubConstants.ACKNOWLEDGE, PubsubAcknowledge.class)));
            }
        };
    }

    private void charge(Exchange exchange) {
        String order = exchange.getIn().getBody(String.class);
        effects.add(order);
        if (order.equals("fatal")) {
            pubsub.crash();
        } else if (order.equals("declined")) {
            throw new IllegalStateException("the card has expired");
        }
    }

    private Processor note(String effect) {
        return exchange -> effects.add(effect);
    }

    @Test
    void theStepsUpToTheCrashRunAgainAndUseNoAttempt() {
        pubsub.crashAfter("charge").publish("orders", "A-1");

        pubsub.assertThatSubscription("billing").hasAcked("A-1").acked().allMatch(acked -> acked.attempts() == 1);
        assertThat(effects).containsExactly("A-1", "A-1");
        pubsub.assertThatTopic("invoices").hasReceived("A-1");
    }

    @Test
    void aPublishBeforeTheCrashIsRepeated() {
        pubsub.crashAfter("invoice").crashAfter("invoice").publish("orders", "A-1");

        pubsub.assertThatTopic("invoices").hasReceived("A-1", "A-1", "A-1");
    }

    @Test
    void aTransactedPublishIsNotRepeated() {
        pubsub.crashAfter("forward").crashAfter("forward").publishInOrder("raw", "key", List.of("1", "2", "3"));

        pubsub.assertThatSubscription("clean").hasAckedInOrder("1", "2", "3");
        pubsub.assertThatTopic("invoices").hasReceived("1", "2", "3");
    }

    @Test
    void acksAttemptsAndTheClockCarryOver() {
        pubsub.publish("orders", "good", "declined").advance(Duration.ofSeconds(5));
        Instant before = pubsub.now();

        pubsub.crash();

        assertThat(pubsub.now()).isEqualTo(before);
        pubsub.assertThatSubscription("billing").hasAcked("good").hasPending("declined");
        assertThat(effects).containsExactly("good", "declined");
        pubsub.advance(Duration.ofSeconds(5))
                .assertThatSubscription("billing")
                .pending()
                .allMatch(pending -> pending.attempts() == 2);
    }

    @RepeatedTest(5)
    void aMessageThatAlwaysCrashesIsFoundOutAndItsNeighboursAreNot() {
        pubsub.publish("orders", "before", "fatal", "after");

        pubsub.assertThatSubscription("billing")
                .hasAcked("before", "after")
                .hasDeadLettered("fatal")
                .deadLetters()
                .allMatch(letter -> letter.error().contains("The process died"));
        assertThat(effects)
                .containsOnlyOnce("before", "after")
                .filteredOn("fatal"::equals)
                .hasSize(2 + 5);
    }

    @Test
    void anExchangeThatWasRunningRunsNoHandlerAndNoFurtherPart() {
        pubsub.crashAfter("part").crashAfter("try").publish("claims", "a,b");

        pubsub.assertThatSubscription("careful").hasAcked("a,b");
        assertThat(effects).containsExactly("part", "part", "part", "tried", "part", "part", "tried", "completed");
        assertThat(getMockEndpoint("mock:dead").getReceivedCounter()).isZero();
    }

    @Test
    void aDeliveryFromBeforeTheCrashCannotBeAcked() {
        pubsub.publish("chores", "dull").awaitIdle().crash().awaitIdle();
        assertThat(unacked).hasSize(2);

        unacked.get(0).ack();
        pubsub.assertThatSubscription("by-hand").hasPending("dull").hasAckedNothing();
        unacked.get(1).ack();
        pubsub.assertThatSubscription("by-hand").hasAcked("dull").hasNothingPending();
    }

    @RepeatedTest(3)
    @Chaos
    void nothingIsLostUnderChaosToo() {
        pubsub.crashAfter("charge").crashAfter("invoice").publish("orders", "a", "b", "c", "d");

        pubsub.assertThatSubscription("billing").hasAcked("a", "b", "c", "d").hasNothingPending();
    }

    @Test
    void aCrashThatNeverCameFailsTheTest() {
        assertThat(EngineTestKit.engine("junit-jupiter")
                        .selectors(selectClass(MisspeltStep.class))
                        .execute()
                        .testEvents()
                        .failed()
                        .map(event -> event.getRequiredPayload(TestExecutionResult.class)
                                .getThrowable()
                                .orElseThrow()
                                .getMessage()))
                .singleElement()
                .asString()
                .contains("a crash after the step 'chrage'");
    }

    @Test
    void aCrashThatNeverCameSparesTheLaterTestsOfASharedContext() throws Exception {
        try {
            EngineTestKit.engine("junit-jupiter")
                    .selectors(selectClass(LeavesItsContextRunning.class))
                    .execute()
                    .testEvents()
                    .assertStatistics(tests -> tests.failed(1));

            assertThat(LeavesItsContextRunning.SHARED.createProducerTemplate().requestBody("direct:greet", "x"))
                    .isEqualTo("hello");
        } finally {
            LeavesItsContextRunning.SHARED.close();
        }
    }

    @Test
    void routesSeeNothingOfTheKit() throws Exception {
        RouteBuilder.addRoutes(
                context, r -> r.from("direct:plain").to("mock:plain").id("plain"));

        Exchange done = template.send("direct:plain", exchange -> {});

        assertThat(done.getProperties()).isEmpty();
        assertThat(context.getProcessor("plain")).isInstanceOf(SendProcessor.class);
    }

    /** Meant to fail. */
    @PubsubTest
    static class LeavesItsContextRunning {
        static final CamelContext SHARED = new DefaultCamelContext();

        @Test
        void plansACrash(TestPubsub pubsub) throws Exception {
            RouteBuilder.addRoutes(
                    SHARED,
                    r -> r.from("direct:greet").setBody(r.constant("hello")).id("greet"));
            SHARED.start();
            pubsub.crashAfter("greet");
        }
    }

    /** Meant to fail, so Surefire, which leaves nested classes alone, does not run it. */
    @PubsubTest
    static class MisspeltStep {

        @Test
        void crashes(TestPubsub pubsub) {
            pubsub.crashAfter("chrage");
        }
    }
}
