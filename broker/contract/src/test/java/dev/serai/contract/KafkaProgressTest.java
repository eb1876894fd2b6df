package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Broker;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** A node whose progress cannot be stored. */
@ResourceLock(KafkaProgressTest.ID)
class KafkaProgressTest extends KafkaFixture {

    /** No other class uses this subscription id, so it tells which warnings come from here. */
    static final String ID = "unstored";

    @RegisterExtension
    final LoggedWarnings warnings = new LoggedWarnings();

    private final AtomicInteger refusals = new AtomicInteger();

    /** Its last progress shows the message in flight, as after a crash. */
    @BeforeEach
    void aNodeLeavesWithoutStoringItsProgress() {
        create(named(ID));
        publish("one");
        try (Broker first = node("", hooks.setting())) {
            take(subscriberAt(first), 1);
            eventually(() -> inFlightAt(broker) == 1);
            refuseProgress();
        }
    }

    @Test
    void aFailureAtAHandOverIsLogged() {
        assertThat(warnings.count(ID, "its progress cannot be stored")).isEqualTo(PARTITIONS);
    }

    @Test
    void afterACrashADeliveryWaitsUntilItsLeaseIsStored() {
        Broker second = node("", hooks.setting());
        Subscriber subscriber = subscriberAt(second);
        eventually(() -> inFlightAt(second) == 1);
        int sinceTheLease = refusals.get() + 3 * PARTITIONS;
        eventually(() -> refusals.get() > sinceTheLease);

        assertThat(receive(subscriber, 1, Duration.ZERO)).isEmpty();

        hooks.close();
        assertThat(texts(take(subscriber, 1))).containsExactly("one");
    }

    private static Subscriber subscriberAt(Broker node) {
        return await(node.subscribe(subscription(ID), SubscriberOptions.DEFAULTS));
    }

    private static long inFlightAt(Broker node) {
        return await(node.subscriptionStatus(subscription(ID))).inFlight();
    }

    /** The producer refuses a record that is too large. */
    private void refuseProgress() {
        byte[] padding = new byte[16 << 20];
        hooks.onWrite(record -> {
            if (record.key() != null && new String(record.key(), UTF_8).startsWith("progress/")) {
                record.headers().add("padding", padding);
                refusals.incrementAndGet();
            }
        });
    }
}
