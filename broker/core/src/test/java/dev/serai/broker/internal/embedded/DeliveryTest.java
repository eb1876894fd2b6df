package dev.serai.broker.internal.embedded;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DeliveryTest extends BrokerFixture {

    @BeforeEach
    void createBilling() {
        create(named("billing"));
    }

    @Test
    void pausingHandsBackWhatHasNotStartedAndKeepsTheRest() {
        publish(numbered(3));
        Subscriber subscriber = subscribe("billing");
        Delivery started = pull(subscriber, 1).get(0);

        subscriber.pause();
        advance(ofMinutes(5));

        assertThat(status("billing").inFlight()).isEqualTo(1);
        assertThat(pull(subscriber)).isEmpty();
        assertThat(started.ack()).isTrue();
        subscriber.resume();
        assertThat(pull(subscriber))
                .extracting(delivery -> text(delivery) + "#" + delivery.attempt())
                .containsExactly("1#1", "2#1");
    }

    @Test
    void aFilterDecidesAtThePublishAndLeavesTheRestOutOfTheBacklog() {
        create(named("japan").setFilter("attributes.country = \"JP\""));
        PubsubMessage.Builder wanted = message("two").putAttributes("country", "JP");
        publish(message("one"), wanted, message("three").putAttributes("country", "FR"));
        restart();

        assertThat(status("japan").backlogMessages()).isEqualTo(1);
        assertThat(status("japan").backlogBytes()).isEqualTo(wanted.build().getSerializedSize());
        pullOnly(subscribe("japan"), "two");
    }

    @Test
    void reportsTheBacklogAndItsAgeWithoutAScan() {
        publish("old");
        advance(ofSeconds(30));
        publish(numbered(20_000));
        advance(ofSeconds(5));
        restart();
        settle();
        disk.reads.set(0);

        assertThat(status("billing").backlogMessages()).isEqualTo(20_001);
        assertThat(status("billing").oldestUnackedAge()).isEqualTo(ofSeconds(35));
        assertThat(disk.reads).hasValueLessThanOrEqualTo(2);

        pull(subscribe("billing"), 1).get(0).ack();
        assertThat(status("billing").oldestUnackedAge()).isEqualTo(ofSeconds(5));
    }

    @Test
    void changingTheDataOfOneDeliveryReachesNoOther() {
        create(named("first"));
        create(named("second"));
        String id = publish(message("abc").putAttributes("k", "v")).get(0);
        Subscriber first = subscribe("first");
        Delivery delivery = pullOnly(first, "abc");
        assertThat(delivery.messageId()).isEqualTo(id);

        delivery.data()[0] = 'X';
        delivery.nack("no");

        assertThat(pullOnly(first, "abc").message().getAttributesMap()).containsEntry("k", "v");
        assertThat(pullOnly(subscribe("second"), "abc").data()).asString().isEqualTo("abc");
    }
}
