package dev.serai.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.camel.PubsubConstants;
import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.test.junit5.CamelTestSupport;
import org.junit.jupiter.api.Test;

@PubsubTest
class OutageTest extends CamelTestSupport {

    private final AtomicInteger calls = new AtomicInteger();
    private volatile boolean down = true;

    @Override
    protected RouteBuilder createRouteBuilder() {
        return new RouteBuilder() {
            @Override
            public void configure() {
                from("pubsub:billing?topic=orders&maxDeliveryAttempts=5&pauseOn=java.net.ConnectException")
                        .process(exchange -> {
                            calls.incrementAndGet();
                            if (down) {
                                throw new ConnectException("Connection refused");
                            }
                        });
                from("pubsub:mailing?topic=letters")
                        .filter(header(PubsubConstants.DELIVERY_ATTEMPT).isEqualTo(1))
                        .setHeader(PubsubConstants.RETRY_AFTER, constant("Tue, 01 Jan 2030 00:30:00 GMT"))
                        .throwException(new IOException("429"));
            }
        };
    }

    @Test
    void theClockDrivesEachProbe(TestPubsub pubsub) {
        pubsub.publish("orders", "a", "b", "c").awaitIdle();
        assertThat(calls).hasValue(1);

        pubsub.advance(Duration.ofMinutes(10));

        // Seven probes in the first 12.7 s, and then one every 10 s.
        assertThat(calls).hasValue(1 + 7 + 58);
        pubsub.assertThatSubscription("billing").hasPending("a", "b", "c").hasNoDeadLetters();
        down = false;
        pubsub.advance(Duration.ofSeconds(10));
        pubsub.assertThatSubscription("billing").hasAcked("a", "b", "c");
    }

    @Test
    @Chaos
    void chaosMakesNoDeadLetterOfAnOutage(TestPubsub pubsub) {
        pubsub.publish("orders", "a", "b", "c").advance(Duration.ofMinutes(10));

        down = false;
        pubsub.advance(Duration.ofMinutes(1));

        pubsub.assertThatSubscription("billing").hasAcked("a", "b", "c").hasNoDeadLetters();
    }

    @Test
    void aDateInTheHeaderIsReadOnTheTestsClock(TestPubsub pubsub) {
        pubsub.publish("letters", "a").advance(Duration.ofMinutes(29));
        pubsub.assertThatSubscription("mailing").hasPending("a");

        pubsub.advance(Duration.ofMinutes(1));

        pubsub.assertThatSubscription("mailing").hasAcked("a");
    }
}
