package dev.serai.examples.quarkus;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.testkit.Chaos;
import dev.serai.testkit.PubsubTest;
import dev.serai.testkit.TestPubsub;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.time.Duration;
import org.junit.jupiter.api.Test;

@QuarkusTest
@PubsubTest
class BillingTest {

    @Inject
    Orders orders;

    @Inject
    Bank bank;

    @Test
    void chargesAnOrder(TestPubsub pubsub) {
        orders.place("A-1").close();

        pubsub.assertThatSubscription("billing").hasAcked("A-1").hasNothingPending();
        assertThat(bank.charges()).contains("A-1");
    }

    @Test
    void givesUpOnAnExpiredCard(TestPubsub pubsub) {
        pubsub.publish("orders", "B-1 expired", "B-2");
        pubsub.assertThatSubscription("billing").hasAcked("B-2").hasPending("B-1 expired");

        pubsub.advance(Duration.ofMinutes(10));

        pubsub.assertThatSubscription("billing").hasDeadLettered("B-1 expired").hasNothingPending();
    }

    @Test
    @Chaos
    void chargesNoOrderTwice(TestPubsub pubsub) {
        pubsub.publish("orders", "C-1", "C-2", "C-3").awaitIdle();

        assertThat(bank.charges()).containsOnlyOnce("C-1", "C-2", "C-3");
    }

    @Test
    void chargesOnceThoughItCrashesBeforeTheAck(TestPubsub pubsub) {
        pubsub.crashAfter("charge").publish("orders", "D-1");

        pubsub.assertThatSubscription("billing").hasAcked("D-1").hasNothingPending();
        assertThat(bank.charges()).containsOnlyOnce("D-1");
    }

    @Test
    void startsEmptyInTheConfiguredProject(TestPubsub pubsub) {
        pubsub.assertThatTopic("projects/shop/topics/orders").hasReceivedNothing();
    }
}
