package dev.serai.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Broker;
import dev.serai.broker.Subscriber;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A node whose progress cannot be stored. */
class KafkaProgressTest extends KafkaFixture {

    @RegisterExtension
    final Warnings warnings = new Warnings();

    private final AtomicInteger refusals = new AtomicInteger();

    /** Its last progress shows the message in flight, as after a crash. */
    @BeforeEach
    void aNodeLeavesWithoutStoringItsProgress() {
        create(named("billing"));
        publish("one");
        try (Broker first = node("", Holdup.SETTING)) {
            take(subscribeAt(first), 1);
            eventually(() -> statusAt(broker).inFlight() == 1);
            refuseProgress();
        }
    }

    @Test
    void aFailureAtAHandOverIsLogged() {
        assertThat(warnings.count("its progress cannot be stored")).isEqualTo(PARTITIONS);
    }

    @Test
    void afterACrashADeliveryWaitsUntilItsLeaseIsStored() {
        Broker second = node("", Holdup.SETTING);
        Subscriber subscriber = subscribeAt(second);
        eventually(() -> statusAt(second).inFlight() == 1);
        int sinceTheLease = refusals.get() + 3 * PARTITIONS;
        eventually(() -> refusals.get() > sinceTheLease);

        assertThat(receive(subscriber, 1, Duration.ZERO)).isEmpty();

        Holdup.reset();
        assertThat(texts(take(subscriber, 1))).containsExactly("one");
    }

    /** The producer refuses a record that is too large. */
    private void refuseProgress() {
        byte[] padding = new byte[16 << 20];
        Holdup.onWrite(record -> {
            if (record.key() != null && new String(record.key(), UTF_8).startsWith("progress/")) {
                record.headers().add("padding", padding);
                refusals.incrementAndGet();
            }
        });
    }
}
