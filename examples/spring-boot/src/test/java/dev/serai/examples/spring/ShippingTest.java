package dev.serai.examples.spring;

import dev.serai.testkit.PubsubTest;
import dev.serai.testkit.TestPubsub;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest(properties = "shop.open=false")
@PubsubTest
class ShippingTest {

    @Test
    void shipsEachOrder(TestPubsub pubsub) {
        pubsub.publish("orders", "A-1", "A-2");

        pubsub.assertThatSubscription("shipping").hasAcked("A-1", "A-2").hasNothingPending();
    }

    @Test
    void goesOnAfterACrash(TestPubsub pubsub) {
        pubsub.crashAfter("ship").publish("orders", "B-1", "B-2");

        pubsub.assertThatSubscription("shipping").hasAcked("B-1", "B-2").hasNothingPending();
    }

    @Test
    void shipsNothingUnasked(TestPubsub pubsub) {
        pubsub.assertThatSubscription("shipping").hasAckedNothing();
    }
}
