package dev.serai.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.test.junit5.CamelTestSupport;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

@PubsubTest
class RecordedTransactionTest extends CamelTestSupport {
    private static final String[] ORDERS =
            IntStream.range(10, 30).mapToObj(n -> "A-" + n).toArray(String[]::new);

    private final List<String> routed = new CopyOnWriteArrayList<>();

    @Override
    protected RouteBuilder createRouteBuilder() {
        return new RouteBuilder() {
            @Override
            public void configure() {
                from("pubsub:clean?topic=raw&transacted=true&messageOrderingEnabled=true&minimumBackoff=10s")
                        .process(exchange -> routed.add(exchange.getIn().getBody(String.class)))
                        .to("pubsub:orders")
                        .validate(bodyAs(String.class).startsWith("A-"));
                from("pubsub:billing?topic=orders&transacted=true&batchSize=5").to("pubsub:invoices");
                from("pubsub:mail?topic=invoices").stop();
            }
        };
    }

    @Test
    void assertionsSeeWhatWasCommittedAndNothingElse(TestPubsub pubsub) {
        pubsub.publish("raw", "A-1", "broken", "A-2");

        pubsub.assertThatSubscription("clean").hasAcked("A-1", "A-2").hasPending("broken");
        pubsub.assertThatTopic("orders").hasReceived("A-1", "A-2");
        pubsub.assertThatTopic("invoices").hasReceived("A-1", "A-2");
    }

    @RepeatedTest(3)
    @Chaos
    void chaosRunsTheRouteAgainButPublishesNothingTwice(TestPubsub pubsub) {
        pubsub.publishInOrder("raw", "customer", List.of(ORDERS)).advance(Duration.ofMinutes(1));

        pubsub.assertThatTopic("orders").hasReceived(ORDERS);
        pubsub.assertThatTopic("invoices").hasReceived(ORDERS);
        pubsub.assertThatSubscription("billing").hasAcked(ORDERS).hasNothingPending();
        assertThat(routed).hasSizeGreaterThan(ORDERS.length);
    }
}
