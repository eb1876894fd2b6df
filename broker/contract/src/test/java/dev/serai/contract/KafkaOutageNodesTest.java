package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Broker;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.Finding;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** Retry delays and pauses, as other nodes see them. */
class KafkaOutageNodesTest extends KafkaFixture {

    @Test
    void aNewOwnerKeepsARetryDelay() {
        create(named("billing"));
        Broker first = node();
        publish("one");
        take(subscribeAt(first), 1).get(0).nack("busy", ofSeconds(20));

        first.close();

        assertThat(nextAttempt()).isEqualTo(START.plusSeconds(20));
        Subscriber billing = subscribe("billing");
        advance(ofSeconds(19));
        expect(billing);
        advance(ofSeconds(1));
        assertThat(only(billing, "one").attempt()).isEqualTo(2);
    }

    @Test
    void aHandlerWhosePartitionHasMovedStillSetsItsRetryDelay() {
        create(named("billing"));
        publish("one");
        Subscriber leaving = subscribe("billing");
        Delivery running = only(leaving, "one");
        leaving.pause();
        advance(ofSeconds(2));
        Broker next = node();
        Subscriber taking = subscribeAt(next);
        publish("two");
        take(taking, 1).get(0).ack();
        eventually(() -> statusAt(broker).backlogMessages() == 1);

        assertThat(running.nack("busy", ofSeconds(20))).isTrue();

        eventually(() -> START.plusSeconds(22).equals(nextAttempt()));
    }

    @Test
    void anotherNodeCallsAConsumerPaused() {
        create(named("billing"));
        Subscriber billing = subscribeAt(node());
        publish("one");

        take(billing, 1).get(0).releaseAndPause("No answer from postgres://app:hunter2@db");

        eventually(() -> verdict().cause() == Finding.Cause.PAUSED);
        assertThat(verdict().summary()).contains("No answer from").doesNotContain("hunter2");
        advance(ofSeconds(1));
        take(billing, 1).get(0).ack();
        eventually(() -> verdict().cause() == Finding.Cause.EMPTY);
    }

    private Instant nextAttempt() {
        return await(broker.admin().peek(BILLING, 1)).get(0).nextAttempt();
    }

    private Finding verdict() {
        return await(broker.admin().why(BILLING)).verdict();
    }
}
