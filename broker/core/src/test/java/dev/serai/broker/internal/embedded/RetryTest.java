package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import org.junit.jupiter.api.Test;

class RetryTest extends BrokerFixture {

    @Test
    void backoffGrowsEvenFromZero() {
        create(named("billing").setRetryPolicy(backoffSeconds(0, 5)));
        publish("one");

        assertWaits(subscribe("billing"), 0, 100, 200);
    }

    @Test
    void withNoPolicyRetriesComeAtOnceAndThenArePaced() {
        create(named("billing"));
        publish("one");

        assertWaits(
                subscribe("billing"),
                0,
                0,
                0,
                0,
                100,
                200,
                400,
                800,
                1_600,
                3_200,
                6_400,
                12_800,
                25_600,
                51_200,
                60_000,
                60_000);
    }

    @Test
    void aRetryDelaySurvivesACrashAndAClockThatWasSetBackDoesNotStretchIt() {
        create(named("billing").setRetryPolicy(backoffSeconds(1, 1)));
        publish("one");
        pullOnly(subscribe("billing"), "one").nack("busy", ofHours(2));
        settle();

        clock.jump(ofHours(-100));
        kill();

        Subscriber subscriber = subscribe("billing");
        assertThat(await(broker.admin().peek(subscription("billing"), 1)).get(0).nextAttempt())
                .isEqualTo(START.minus(ofHours(98)));
        advance(ofHours(2).minus(MOMENT));
        assertThat(pull(subscriber)).isEmpty();
        advance(MOMENT);
        assertThat(pullOnly(subscriber, "one").attempt()).isEqualTo(2);
    }

    @Test
    void failingMessagesDoNotStarveTheRest() {
        create(named("billing"));
        publish("bad", "good");
        Subscriber subscriber = subscribe("billing", new SubscriberOptions(1, 1 << 20, ofHours(1)));

        pullOnly(subscriber, "bad").nack("no");
        pullOnly(subscriber, "bad").nack("no");

        pullOnly(subscriber, "good");
    }

    @Test
    void aRetryDoesNotQueueBehindThePrefetch() {
        create(named("billing"));
        publish(numbered(100));
        Subscriber subscriber = subscribe("billing");

        pull(subscriber, 1).get(0).nack("no");

        assertThat(texts(pull(subscriber, 2))).containsExactly("0", "1");
    }

    @Test
    void attemptsAndBackoffSurviveARestart() {
        create(named("billing").setRetryPolicy(backoffSeconds(60, 60)));
        publish("one");
        pullOnly(subscribe("billing"), "one").nack("no");
        advance(ofSeconds(20));
        kill();
        Subscriber subscriber = subscribe("billing");

        advance(ofSeconds(40).minus(MOMENT));
        assertThat(pull(subscriber)).isEmpty();
        advance(MOMENT);

        assertThat(pullOnly(subscriber, "one").attempt()).isEqualTo(2);
    }

    @Test
    void settingTheClockBackDoesNotStretchABackoff() {
        create(named("billing").setRetryPolicy(backoffSeconds(60, 60)));
        publish("one");
        pullOnly(subscribe("billing"), "one").nack("no");
        broker.close();
        clock.jump(ofDays(-365));
        broker = open();

        advance(ofSeconds(60));

        pullOnly(subscribe("billing"), "one");
    }

    @Test
    void aCrowdOfDueRetriesDoesNotStarveAFreshMessageInThePrefetch() {
        create(named("billing"));
        publish(numbered(100));
        Subscriber subscriber = subscribe("billing");
        pull(subscriber).forEach(delivery -> delivery.nack("no"));

        publish("fresh");

        assertThat(texts(pull(subscriber, 2))).contains("fresh");
    }

    private void assertWaits(Subscriber subscriber, int... waitsMillis) {
        Delivery delivery = pullOnly(subscriber, "one");
        for (int wait : waitsMillis) {
            delivery.nack("no");
            if (wait > 0) {
                advance(ofMillis(wait - 1));
                assertThat(pull(subscriber)).as("before %d ms", wait).isEmpty();
                advance(MOMENT);
            }
            delivery = pullOnly(subscriber, "one");
        }
        assertThat(delivery.attempt()).isEqualTo(waitsMillis.length + 1);
    }
}
