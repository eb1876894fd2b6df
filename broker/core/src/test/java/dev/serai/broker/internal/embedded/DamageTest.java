package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.SeekRequest;
import com.google.rpc.Code;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.Finding;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.internal.embedded.store.Changes;
import dev.serai.broker.internal.embedded.store.Keys;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DamageTest extends PullFixture {

    @Test
    void storesNoFieldThatAPublisherHasNoSayIn() throws InvalidProtocolBufferException {
        create(named("billing").setEnableMessageOrdering(true));
        // The data "x", and then a number where the ordering key should be.
        publish(PubsubMessage.parseFrom(new byte[] {0x0a, 1, 'x', 0x28, 100}).toBuilder()
                .setMessageId("y".repeat(1_000)));

        assertThat(status("billing").backlogBytes()).isEqualTo(3);
        pullOnly(subscribe("billing"), "x");
    }

    @Test
    void anUnreadableChunkHoldsUpOnlyItsReadersUntilTheySeekPastIt() {
        create(named("billing"));
        publish("before");
        publish("damaged");
        advance(ofSeconds(1));
        restart();
        Changes damage = new Changes();
        damage.delete(Keys.CHUNK.of(1, 1));
        disk.write(damage, true);
        Subscriber subscriber = subscribe("billing");

        pullOnly(subscriber, "before").ack();
        assertThatThrownBy(() -> pull(subscriber)).hasMessageContaining(START + " cannot be read");
        publish("after");
        assertThat(status("billing").backlogMessages()).isEqualTo(2);

        await(broker.seek(SeekRequest.newBuilder()
                .setSubscription(subscription("billing"))
                .setTime(Timestamps.fromMillis(START.toEpochMilli() + 1))
                .build()));
        pullOnly(subscribe("billing"), "after");
    }

    @Test
    void damageUnderALeaseAtACrashStopsOnlyItsSubscription() {
        create(named("billing").setEnableMessageOrdering(true));
        create(named("others").setFilter("NOT attributes:damaged"));
        publishKeyed("A1", "A2");
        publishLater(message("B1").setOrderingKey("B").putAttributes("damaged", ""));
        publishLater(message("after"));
        assertThat(texts(pull(subscribe("billing")))).containsExactly("A1", "B1", "after");

        killAndDamage(2);

        assertThat(texts(pull(subscribe("others")))).containsExactly("A1", "A2", "after");
        Subscriber billing = subscribe("billing");
        List<Delivery> readable = pull(billing);
        assertThat(texts(readable)).containsExactly("A1", "after");
        readable.forEach(Delivery::ack);
        pullOnly(billing, "A2").ack();
        publishLater(message("later"));
        seekAsAdvised(billing);
        pullOnly(subscribe("billing"), "later");
    }

    @Test
    void whatCameBeforeTheDamageIsDeliveredThoughTheDamagedMessageIsDueFirst() {
        create(named("billing").setEnableMessageOrdering(true));
        publishKeyed("A1", "A2");
        publishLater(message("B1").setOrderingKey("B"));
        Subscriber before = subscribe("billing");
        List<Delivery> started = pull(before);
        before.pause();
        started.get(1).nack("no");

        killAndDamage(2);

        Subscriber billing = subscribe("billing");
        pullOnly(billing, "A1").ack();
        pullOnly(billing, "A2").ack();
        publishLater(message("after"));
        seekAsAdvised(billing);
        pullOnly(subscribe("billing"), "after");
    }

    @Test
    void aDamagedSuspectOnItsLastAttemptIsNeitherMovedNorSkipped() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        publish("damaged");
        for (int crashes = 0; crashes < 6; crashes++) {
            pullOnly(subscribe("billing"), "damaged");
            kill();
        }
        pullOnly(subscribe("billing"), "damaged");

        killAndDamage(0);

        publishLater(message("after"));
        assertThat(status("triage").backlogMessages()).isZero();
        seekAsAdvised(subscribe("billing"));
        pullOnly(subscribe("billing"), "after");
    }

    @Test
    void damageUnderAnExactlyOnceLeaseEndsThatLease() {
        create(named("billing").setEnableExactlyOnceDelivery(true));
        publish("before");
        publishLater(message("damaged"));
        List<ReceivedMessage> leased = next(stream(), "before", "damaged");

        killAndDamage(1);

        assertThat(ack(leased.get(0), leased.get(1)))
                .containsExactly(leased.get(1).getAckId());
        assertThat(disk.count(Keys.PULLED)).isZero();
        publishLater(message("after"));
        seekAsAdvised(subscribe("billing"));
        next(stream(), "after");
    }

    @Test
    void aSeekPastOneDamagedChunkKeepsWhatLiesBeforeTheNext() {
        create(named("billing").setFilter("NOT attributes:other"));
        Stream.of("damaged", "between", "damaged too", "after").forEach(text -> publishLater(message(text)));
        killAndDamage(0, 2);

        seekAsAdvised(subscribe("billing"));

        Subscriber billing = subscribe("billing");
        pullOnly(billing, "between").ack();
        seekAsAdvised(billing);
        assertThat(status("billing").backlogBytes())
                .isEqualTo(message("after").build().getSerializedSize());
        pullOnly(subscribe("billing"), "after");
    }

    @Test
    void neitherAnOperatorNorExpirySkipsDamage() {
        create(named("billing"));
        String id = publish("damaged").get(0);
        killAndDamage(0);

        refusal(Code.DATA_LOSS, broker.admin().peek(subscription("billing"), 1));
        refusal(Code.DATA_LOSS, broker.admin().deadLetter(subscription("billing"), id));
        advance(ofDays(8));

        assertThat(status("billing").backlogMessages()).isOne();
        assertThat(await(broker.admin().why(subscription("billing"))).verdict().cause())
                .isEqualTo(Finding.Cause.DAMAGED);
        seekAsAdvised(subscribe("billing"));
        // The round after the seek trims the log.
        settle();
        assertThat(disk.count(Keys.CHUNK_HEADER)).isZero();
    }

    @Test
    void aRedriveReturnsTheLettersBeforeADamagedOneAndLeavesTheRest() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        for (String id : publish("before", "damaged", "after")) {
            await(broker.admin().deadLetter(subscription("billing"), id));
        }
        Changes damage = new Changes();
        damage.delete(Keys.CHUNK.of(2, 1));
        disk.write(damage, true);
        restart();

        refusal(Code.DATA_LOSS, broker.admin().redrive(Redrive.all(subscription("billing"))));

        pullOnly(subscribe("billing"), "before");
        assertThat(status("triage").backlogMessages()).isEqualTo(2);
    }

    private void publishLater(PubsubMessage.Builder message) {
        advance(ofSeconds(1));
        publish(message);
    }

    /** Takes the last offset of each chunk of {@code orders} that is to be unreadable. */
    private void killAndDamage(long... chunks) {
        restartOn(old -> {
            FakeDisk damaged = old.afterKill();
            Changes damage = new Changes();
            LongStream.of(chunks).forEach(last -> damage.put(Keys.CHUNK.of(1, last), new byte[] {-1}));
            damaged.write(damage, true);
            return damaged;
        });
    }

    private void seekAsAdvised(Subscriber stopped) {
        await(broker.seek(DamageAdvice.seek(subscription("billing"), () -> pull(stopped))));
    }
}
