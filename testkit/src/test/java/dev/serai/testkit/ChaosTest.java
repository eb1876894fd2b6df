package dev.serai.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectMethod;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.test.junit5.CamelTestSupport;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.api.parallel.Resources;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.testkit.engine.EngineTestKit;

@PubsubTest(topology = "src/test/resources/shop.yaml")
@Chaos
class ChaosTest extends CamelTestSupport {

    private static final String[] ORDERS = numbered("order ", 30).toArray(String[]::new);

    private final Map<String, List<String>> seen = new ConcurrentHashMap<>();

    @Override
    protected RouteBuilder createRouteBuilder() {
        return new RouteBuilder() {
            @Override
            public void configure() {
                from("pubsub:billing?concurrentConsumers=4").process(note("billing"));
                from("pubsub:exact").process(note("exact"));
                from("pubsub:deduplicated?topic=orders&deduplicate=true").process(note("deduplicated"));
                from("pubsub:ordered?topic=orders&messageOrderingEnabled=true&concurrentConsumers=4")
                        .process(note("ordered"));
                from("pubsub:enricher?topic=questions")
                        .pollEnrich("pubsub:answers?topic=answers", 5_000)
                        .process(note("enricher"));
            }
        };
    }

    private Processor note(String consumer) {
        return exchange -> seen.computeIfAbsent(consumer, unused -> new CopyOnWriteArrayList<>())
                .add(exchange.getIn().getBody(String.class));
    }

    @Test
    void duplicatesAndReordersButLosesNothing(TestPubsub pubsub) {
        pubsub.publish("orders", ORDERS);

        pubsub.assertThatSubscription("billing").hasAcked(ORDERS).hasNothingPending();
        assertThat(seen.get("billing")).hasSizeGreaterThan(ORDERS.length).containsOnly(ORDERS);
        assertThat(seen.get("billing").stream().distinct().toList()).isNotEqualTo(List.of(ORDERS));
    }

    @Test
    void exactlyOnceAndDeduplicationSeeNoDuplicate(TestPubsub pubsub) {
        pubsub.publish("orders", ORDERS).awaitIdle();

        assertThat(seen.get("exact")).containsExactlyInAnyOrder(ORDERS);
        assertThat(seen.get("deduplicated")).containsExactlyInAnyOrder(ORDERS);
    }

    @RepeatedTest(5)
    void anOrderingKeyNeverGoesBackwards(TestPubsub pubsub) {
        List<String> keys = List.of("a", "b", "c");
        keys.forEach(key -> pubsub.publishInOrder("orders", key, numbered(key, 9)));
        pubsub.awaitIdle();

        assertThat(seen.get("ordered")).hasSizeGreaterThan(27);
        for (String key : keys) {
            assertThat(seen.get("ordered"))
                    .filteredOn(body -> body.startsWith(key))
                    .isSorted()
                    .containsAll(numbered(key, 9));
        }
    }

    @Test
    void aRouteCanPollWithinADelivery(TestPubsub pubsub) {
        pubsub.publish("answers", "yes", "no").publish("questions", "well?").awaitIdle();

        assertThat(seen.get("enricher")).hasSize(2).isSubsetOf("yes", "no");
    }

    @Test
    @ResourceLock(Resources.SYSTEM_PROPERTIES)
    void exposesAConsumerThatIsNotIdempotentAndItsSeedRepeatsTheRun() {
        assertThat(failureOf("calm")).isEmpty();
        String failure = failureOf("chaotic");
        assertThat(failure).containsPattern("@Chaos\\(seed = \\d+\\)").contains("charges");

        String given = System.getProperty("serai.seed");
        System.setProperty("serai.seed", failure.replaceFirst("(?s).*serai.seed=(\\d+).*", "$1"));
        try {
            for (int i = 0; i < 3; i++) {
                assertThat(failureOf("chaotic")).isEqualTo(failure);
            }
        } finally {
            System.getProperties().compute("serai.seed", (name, ours) -> given);
        }
        assertThat(failureOf("seeded"))
                .contains("seed = 7)")
                .doesNotContain(failure.substring(failure.indexOf("charges")));
    }

    private static String failureOf(String test) {
        return EngineTestKit.engine("junit-jupiter")
                .selectors(selectMethod(NaiveBilling.class, test, TestPubsub.class))
                .execute()
                .testEvents()
                .assertStatistics(tests -> tests.started(1))
                .failed()
                .map(event -> event.getRequiredPayload(TestExecutionResult.class)
                        .getThrowable()
                        .orElseThrow()
                        .getMessage())
                .findAny()
                .orElse("");
    }

    private static List<String> numbered(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
    }

    /** Meant to fail, so Surefire, which leaves nested classes alone, does not run it. */
    @PubsubTest
    static class NaiveBilling extends CamelTestSupport {

        private final List<String> charges = new CopyOnWriteArrayList<>();

        @Override
        protected RouteBuilder createRouteBuilder() {
            return new RouteBuilder() {
                @Override
                public void configure() {
                    from("pubsub:checkout?topic=carts&concurrentConsumers=4").to("pubsub:orders");
                    from("pubsub:billing?topic=orders&concurrentConsumers=4&minimumBackoff=1s")
                            .process(NaiveBilling.this::charge);
                }
            };
        }

        private void charge(Exchange exchange) {
            String order = exchange.getIn().getBody(String.class);
            if (order.endsWith("7") && exchange.getIn().getHeader("CamelPubsubDeliveryAttempt", int.class) == 1) {
                throw new IllegalStateException("the bank did not answer");
            }
            charges.add(order);
        }

        @Test
        void calm(TestPubsub pubsub) {
            pubsub.publish("carts", ORDERS).advance(Duration.ofSeconds(5));

            assertThat(charges).as("charges").containsExactlyInAnyOrder(ORDERS);
        }

        @Test
        @Chaos
        void chaotic(TestPubsub pubsub) {
            calm(pubsub);
        }

        @Test
        @Chaos(seed = 7)
        void seeded(TestPubsub pubsub) {
            calm(pubsub);
        }
    }
}
