package dev.serai.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.serai.broker.BrokerException;
import dev.serai.broker.PublishAttributes;
import dev.serai.broker.admin.Admin;
import dev.serai.camel.PubsubAcknowledge;
import dev.serai.camel.PubsubConstants;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.camel.Exchange;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.test.junit5.CamelTestSupport;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

@PubsubTest(topics = "invoices")
class TestPubsubTest extends CamelTestSupport {

    private final List<Instant> declinedAt = new CopyOnWriteArrayList<>();
    private final List<PubsubAcknowledge> unacked = new CopyOnWriteArrayList<>();
    private final AtomicInteger arrived = new AtomicInteger();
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
                from("pubsub:billing?topic=orders&maxDeliveryAttempts=7&minimumBackoff=10s&maximumBackoff=5m")
                        .routeId("billing")
                        .process(TestPubsubTest.this::charge)
                        .to("pubsub:invoices");
                from("pubsub:strict?topic=claims&deadLetterOn=java.lang.IllegalStateException&deadLetterUri=mock:dead")
                        .process(TestPubsubTest.this::charge);
                from("pubsub:by-hand?topic=chores&ackMode=NONE&maxAckExtensionPeriod=60")
                        .process(exchange -> unacked.add(
                                exchange.getIn().getHeader(PubsubConstants.ACKNOWLEDGE, PubsubAcknowledge.class)));

                from("direct:remind").to("pubsub:orders?delay=30d");
                from("pubsub:first?topic=hop1&concurrentConsumers=4").to("pubsub:hop2");
                from("pubsub:second?topic=hop2&asyncConsumer=true").delay(1).to("seda:hop?pollTimeout=10");
                from("seda:hop?pollTimeout=10").to("pubsub:hop3");
                from("pubsub:third?topic=hop3&batchSize=8&batchTimeout=5ms")
                        .split(body())
                        .process(exchange -> arrived.incrementAndGet());
            }
        };
    }

    private void charge(Exchange exchange) {
        if (exchange.getIn().getBody(String.class).startsWith("bad")) {
            declinedAt.add(pubsub.now());
            throw new IllegalStateException("the card has expired");
        }
    }

    @RepeatedTest(2)
    void eachTestHasItsOwnBroker() {
        pubsub.publish("orders", "good", "bad");

        pubsub.assertThatSubscription("billing")
                .hasAcked("good")
                .hasPending("bad")
                .hasNoDeadLetters();
        pubsub.assertThatTopic("invoices").hasReceived("good");
    }

    @Test
    void oneAdvanceMakesEveryRetryAtItsTime() {
        Instant start = pubsub.now();

        pubsub.publish("orders", "bad").advance(Duration.ofMinutes(10));

        assertThat(declinedAt)
                .map(time -> Duration.between(start, time).toSeconds())
                .containsExactly(0L, 10L, 30L, 70L, 150L, 310L);
        pubsub.advance(Duration.ofMillis(9_999))
                .assertThatSubscription("billing")
                .hasPending("bad");
        pubsub.advance(Duration.ofMillis(1))
                .assertThatSubscription("billing")
                .hasNothingPending()
                .hasDeadLettered("bad")
                .deadLetters()
                .singleElement()
                .satisfies(letter -> {
                    assertThat(letter.attempts()).isEqualTo(7);
                    assertThat(letter.error()).contains("the card has expired");
                });
    }

    @Test
    void aDelayedMessageComesAtItsTimeWithinOneAdvance() {
        Instant start = pubsub.now();
        template.sendBody("direct:remind", "bad");
        pubsub.advance(Duration.ofDays(1));
        template.sendBody("direct:remind", "good");
        pubsub.assertThatSubscription("billing").hasScheduled("bad", "good").hasPending();

        pubsub.advance(Duration.ofDays(365));

        assertThat(declinedAt).hasSize(7).first().isEqualTo(start.plus(Duration.ofDays(30)));
        pubsub.assertThatSubscription("billing").hasScheduled().hasAcked("good").hasDeadLettered("bad");
    }

    @Test
    void aTopicReceivesAPublishWithADeduplicationIdOnce() {
        Map<String, String> id = Map.of(PublishAttributes.DEDUPLICATION_ID, "7");

        pubsub.publish("orders", "first", id).publish("orders", "again", id);

        pubsub.assertThatTopic("orders").hasReceived("first");
    }

    @Test
    void daysPassInOneStepOnceNothingIsDueAndRetentionEnds() throws Exception {
        context.getRouteController().stopRoute("billing");
        pubsub.publish("orders", "forgotten").advance(Duration.ofDays(6));
        pubsub.assertThatSubscription("billing").hasPending("forgotten");

        pubsub.advance(Duration.ofDays(2));

        pubsub.assertThatSubscription("billing").hasNothingPending().hasAckedNothing();
    }

    @Test
    void idleMeansTheEndOfEveryChain() {
        for (int round = 1; round <= 100; round++) {
            pubsub.publish("hop1", "a", "b", "c").awaitIdle();

            assertThat(arrived).hasValue(3 * round);
        }
    }

    @Test
    void seesDeadLettersThatHaveBeenDrained() {
        pubsub.publish("claims", "bad claim", Map.of("customer", "7"));

        pubsub.assertThatSubscription("strict")
                .hasDeadLettered("bad claim")
                .deadLetters()
                .allSatisfy(letter -> assertThat(letter.attributes()).containsEntry("customer", "7"));
        assertThat(getMockEndpoint("mock:dead").getReceivedCounter()).isOne();
    }

    @Test
    void aDeadLetterTopicHasReceivedItsLetters() {
        pubsub.publish("claims", "bad claim").publish("orders", "bad order").advance(Duration.ofMinutes(20));

        pubsub.assertThatTopic("strict-dead").hasReceived("bad claim");
        pubsub.assertThatTopic("billing-dead").hasReceived("bad order");
    }

    @Test
    void seesWhatAnOperatorSetAsideWithNoDeadLetterPolicy() {
        pubsub.publish("chores", "dull").awaitIdle();
        String chores = "projects/local/subscriptions/by-hand";
        Admin admin = pubsub.broker().admin();
        String id =
                BrokerException.await(admin.peek(chores, 1)).get(0).message().getMessageId();

        BrokerException.await(admin.deadLetter(chores, id));

        pubsub.assertThatSubscription("by-hand").hasDeadLettered("dull");
    }

    @Test
    void aConsumerThatAcksByHandIsIdleUntilItsLeaseEnds() {
        pubsub.publish("chores", "done", "forgotten").awaitIdle();
        unacked.get(0).ack();
        pubsub.assertThatSubscription("by-hand").hasAcked("done").hasPending("forgotten");

        pubsub.advance(Duration.ofSeconds(90));

        assertThat(unacked).hasSize(3);
    }

    @Test
    void messagesFlowWhileTheTestWaitsInCamelsWay() throws Exception {
        getMockEndpoint("mock:dead").expectedBodiesReceived("bad");

        template.sendBody("pubsub:claims", "bad");

        getMockEndpoint("mock:dead").assertIsSatisfied();
    }

    @Test
    void aFailureSaysWhy() {
        SubscriptionAssert billing = pubsub.publish("orders", "good", "bad").assertThatSubscription("billing");
        String verdict = BrokerException.await(pubsub.broker().admin().why("projects/local/subscriptions/billing"))
                .verdict()
                .summary();

        assertThatThrownBy(() -> billing.hasAcked("good", "bad"))
                .hasMessageStartingWith("Expected billing to have acked \"good\", \"bad\", but found \"good\".")
                .hasMessageContainingAll("Why:     " + verdict, "Pending: \"bad\" (attempt 1 failed: ", "has expired");
        for (Runnable wrong : List.<Runnable>of(
                billing::hasAckedNothing,
                billing::hasNothingPending,
                () -> billing.hasAcked("good", "good"),
                () -> billing.hasPending("good"),
                () -> billing.hasDeadLettered("bad"),
                () -> billing.pending().isEmpty(),
                () -> pubsub.assertThatTopic("invoices").hasReceivedNothing())) {
            assertThatThrownBy(wrong::run).isInstanceOf(AssertionError.class).hasMessageContaining(verdict);
        }
    }

    @Test
    void orderCountsOnlyWhenAskedFor() {
        SubscriptionAssert billing = pubsub.publish("orders", "a", "b").assertThatSubscription("billing");

        billing.hasAcked("b", "a").hasAckedInOrder("a", "b");
        assertThatThrownBy(() -> billing.hasAckedInOrder("b", "a")).hasMessageContaining("in that order");
    }

    @Test
    void aMisspeltNameNeverPasses() {
        assertThatThrownBy(() -> pubsub.assertThatSubscription("biling")).hasMessageContaining("billing");
        assertThatThrownBy(() -> pubsub.assertThatTopic("invoice")).hasMessageContaining("invoices");
    }

    @Test
    void countsABacklogThatIsTooLongToList() throws Exception {
        context.getRouteController().stopRoute("billing");
        pubsub.publish(
                "orders", IntStream.range(0, 1_001).mapToObj(String::valueOf).toArray(String[]::new));

        SubscriptionAssert billing = pubsub.assertThatSubscription("billing").hasPendingCount(1_001);

        assertThatThrownBy(billing::pending).hasMessageContaining("only 1000 can be listed");
    }
}
