package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.ReceivedMessage;
import dev.serai.broker.Delivery;
import dev.serai.broker.Pulls;
import dev.serai.broker.Subscriber;
import org.junit.jupiter.api.Test;

/** What the contract cannot show of late acks, because it takes a disk or deduplication. */
class LateAckTest extends PullFixture {

    @Test
    void anAckIdFromBeforeARestoreDoesNotRemoveAMessageThatWasNeverDelivered() {
        create(named("billing"));
        settle();
        FakeDisk backup = disk.afterKill();
        publish("old");
        ReceivedMessage old = next(stream(), "old").get(0);
        restartOn(unused -> backup);
        publish("new");
        restart();

        ack(old);

        next(stream(), "new");
    }

    @Test
    void aLateAckOfAMessageThatHoldsADeduplicationKeyStoresTheKey() {
        create(named("billing"));
        publish("one");
        Pulls.Stream stream = stream();
        ReceivedMessage late = next(stream, "one").get(0);
        advance(DEADLINE);
        advance(ofSeconds(1));
        Subscriber subscriber = subscribe("billing");
        Delivery running = pullOnly(subscriber, "one");
        assertThat(await(running.claim("key", ofHours(1)))).isTrue();
        publish("twin");
        assertThat(await(pullOnly(subscriber, "twin").claim("key", ofHours(1)))).isFalse();

        ack(late);

        assertThat(status("billing").duplicates()).isEqualTo(1);
        assertThat(pull(subscriber)).isEmpty();
    }
}
