package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.FieldMaskUtil;
import com.google.pubsub.v1.ReceivedMessage;
import dev.serai.broker.Pulls;
import dev.serai.broker.internal.embedded.store.Keys;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ExactlyOnceTest extends PullFixture {

    private ReceivedMessage first;

    @BeforeEach
    void leaseOneMessage() {
        create(named("billing").setEnableExactlyOnceDelivery(true));
        publish("one");
        first = next(stream(), "one").get(0);
    }

    @Test
    void aConfirmedAckSurvivesALossOfPowerAndMayBeRepeated() {
        assertThat(ack(first)).isEmpty();

        cutPower();

        advance(ofMinutes(10));
        next(stream());
        assertThat(ack(first)).isEmpty();
        assertThat(modify(ofSeconds(10), first)).containsExactly(first.getAckId());
    }

    @Test
    void aLeaseAndItsAckIdSurviveALossOfPower() {
        modify(ofSeconds(50), first);
        cutPower();

        advance(ofSeconds(50).minus(MOMENT));

        next(stream());
        assertThat(ack(first)).isEmpty();
        assertThat(status("billing").backlogMessages()).isZero();
        assertThat(disk.count(Keys.PULLED) + disk.count(Keys.ATTEMPTS)).isZero();
    }

    @Test
    void onlyTheNewestIdCountsAndOnlyUntilItsDeadline() {
        cutPower();
        advance(DEADLINE);
        assertThat(ack(first)).containsExactly(first.getAckId());
        ReceivedMessage second = next(stream(), "one").get(0);

        assertThat(ack(first, second)).containsExactly(first.getAckId());

        assertThat(ack(first)).containsExactly(first.getAckId());
        assertThat(status("billing").backlogMessages()).isZero();
    }

    @Test
    void aLeaseOutlivesItsStream() {
        publish("two");
        Pulls.Stream stream = stream();
        next(stream, "two");

        stream.abandon(Duration.ZERO);
        advance(ofSeconds(1));

        next(stream());
    }

    @Test
    void switchingItOffLeavesNoLeaseOnDisk() {
        await(broker.updateSubscription(
                named("billing").build(), FieldMaskUtil.fromString("enable_exactly_once_delivery")));
        ack(first);

        kill();

        next(stream());
    }
}
