package dev.serai.contract;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Broker;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import java.time.Duration;
import java.util.Collections;
import org.junit.jupiter.api.Test;

/** A progress that is too large to be stored at every tick. */
class KafkaManyFailuresTest extends KafkaFixture {

    private static final int FAILING = 40_000;

    @Test
    void itsAcksAreStoredAndTheNextOwnerKnowsEveryAttempt() {
        create(named("billing").setRetryPolicy(backoff(600, 600)));
        for (int published = 0; published < FAILING; published += 1_000) {
            publish(Collections.nCopies(
                    1_000, message("fails").setOrderingKey("one partition").build()));
        }
        publish(message("works").setOrderingKey("one partition"));

        try (Broker first = node()) {
            Subscriber subscriber = subscribeAt(first);
            for (int taken = 0; taken < FAILING; taken++) {
                take(subscriber, 1).get(0).nack("no");
            }
            take(subscriber, 1).get(0).ack();

            eventually(() -> statusAt(broker).backlogMessages() == FAILING);
        }

        clock.advance(ofMinutes(11));
        Subscriber next = subscribeAt(broker);
        for (int taken = 0; taken < FAILING; taken++) {
            Delivery delivery = take(next, 1).get(0);
            assertThat(delivery.attempt()).isEqualTo(2);
            delivery.ack();
        }
        assertThat(receive(next, 1, Duration.ZERO)).isEmpty();
    }
}
