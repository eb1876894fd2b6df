package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.rpc.Code;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.internal.embedded.store.Keys;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DeduplicationTest extends BrokerFixture {

    private Subscriber subscriber;
    private Delivery first;
    private Delivery second;

    @BeforeEach
    void startTwoDeliveries() {
        create(named("billing"));
        publish("first", "second");
        subscriber = subscribe("billing");
        List<Delivery> both = pull(subscriber);
        first = both.get(0);
        second = both.get(1);
        assertThat(claim(first)).isTrue();
    }

    @Test
    void acksAMessageWhoseKeyWasProcessed() {
        first.ack();

        assertThat(claim(second)).isFalse();
        assertThat(status("billing").backlogMessages()).isZero();
        assertThat(status("billing").duplicates()).isEqualTo(1);
        assertThat(subscriber.unsettled()).isZero();
    }

    @Test
    void aKeyIsStoredOnlyWithItsAck() {
        kill();

        assertThat(claim(pull(subscribe("billing")).get(0))).isTrue();
    }

    @Test
    void aKeyIsLostOnlyWithItsAck() {
        first.ack();
        cutPower();

        Delivery again = pull(subscribe("billing")).get(0);
        assertThat(text(again)).isEqualTo("first");
        assertThat(claim(again)).isTrue();
    }

    @Test
    void aKeySurvivesACrash() {
        first.ack();
        kill();

        assertThat(claim(pullOnly(subscribe("billing"), "second"))).isFalse();
    }

    @Test
    void aKeyExpiresAndLeavesTheDisk() {
        first.ack();
        advance(ofMinutes(9));
        assertThat(disk.count(Keys.PROCESSED)).isEqualTo(1);

        advance(ofMinutes(2));

        assertThat(claim(second)).isTrue();
        assertThat(disk.count(Keys.PROCESSED) + disk.count(Keys.PROCESSED_EXPIRY))
                .isZero();
    }

    @Test
    void aJumpOfTheClockForgetsNoKey() {
        first.ack();
        settle();
        clock.jump(ofDays(2));
        advance(ofMinutes(1));

        assertThat(claim(second)).isFalse();
    }

    @Test
    void aDeliveryHasOneKey() {
        assertThat(claim(first)).isTrue();
        refusal(Code.FAILED_PRECONDITION, first.claim("another", ofMinutes(10)));
    }

    private static boolean claim(Delivery delivery) {
        return await(delivery.claim("order-7", ofMinutes(10)));
    }
}
