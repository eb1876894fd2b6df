package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Durations;
import dev.serai.broker.Subscriber;
import dev.serai.broker.internal.embedded.store.Keys;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated // It asserts on the log, to which every broker in the JVM writes.
class RetentionTest extends BrokerFixture {

    @Test
    void keepsAnUnackedMessageSevenDaysThenCountsAndLogsItsExpiry() {
        create(named("billing"));
        publish("old");
        advance(ofDays(7).minusMinutes(1));
        publish("new");
        assertThat(status("billing").backlogMessages()).isEqualTo(2);

        advance(ofMinutes(1));

        assertThat(status("billing").expired()).isEqualTo(1);
        assertThat(logged).anyMatch(line -> line.startsWith("1 message(s) of " + subscription("billing") + " expired"));
        pullOnly(subscribe("billing"), "new").ack();
        assertThat(status("billing").backlogBytes()).isZero();
        assertThat(disk.count(Keys.CHUNK)).isZero();
    }

    @Test
    void waitsAnHourAfterAStart() {
        create(named("billing"));
        publish("one");
        broker.close();
        clock.advance(ofDays(30));
        broker = open();

        assertExpiresInAnHour();
    }

    @Test
    void waitsAnHourAfterTheClockJumps() {
        create(named("billing"));
        publish("one");
        advance(ofHours(2));
        clock.jump(ofDays(30));

        assertExpiresInAnHour();
    }

    @Test
    void sparesAMessageInFlight() {
        create(named("billing"));
        publish("one");
        Subscriber subscriber = subscribe("billing");

        advance(ofDays(8));

        assertThat(pullOnly(subscriber, "one").ack()).isTrue();
        assertThat(status("billing").expired()).isZero();
    }

    @Test
    void anExpiredMessageFreesItsOrderingKey() {
        create(named("billing").setEnableMessageOrdering(true).setRetryPolicy(backoffSeconds(600, 600)));
        publishKeyed("A1", "A2");
        advance(ofDays(7).minusMinutes(1));
        publishKeyed("A3");
        Subscriber subscriber = subscribe("billing");
        pullOnly(subscriber, "A1").nack("no");

        advance(ofMinutes(1));

        pullOnly(subscriber, "A3");
        advance(ofMinutes(10));
        assertThat(pull(subscriber)).isEmpty();
    }

    @Test
    void aDeadLetterExpiresOnlyWhereARetentionIsSet() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        create(named("brief").setTopic(topic("dead")).setMessageRetentionDuration(Durations.fromDays(1)));
        publish("letter");
        pullOnly(subscribe("billing"), "letter").deadLetter("no");
        await(broker.publish(topic("dead"), List.of(message("ordinary").build())));

        advance(ofDays(365));

        pullOnly(subscribe("triage"), "letter");
        assertThat(status("brief").expired()).isEqualTo(2);
    }

    @Test
    void expiresABacklogOfManyChunks() {
        create(named("billing"));
        publish(numbered(30_000));

        advance(ofDays(7));

        Awaitility.await().until(() -> status("billing").expired() == 30_000);
        assertThat(topicStatus("orders").storedBytes()).isZero();
    }

    private void assertExpiresInAnHour() {
        advance(ofHours(1).minus(MOMENT));
        assertThat(status("billing").backlogMessages()).isEqualTo(1);
        advance(MOMENT);
        assertThat(status("billing").backlogMessages()).isZero();
    }
}
