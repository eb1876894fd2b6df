package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.admin.Finding;
import dev.serai.broker.admin.PeekedMessage;
import dev.serai.broker.admin.SubscriptionReport;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a backend does that has retry delays, and pauses for outages. */
abstract class OutageContract extends ContractFixture {

    static final String BILLING = subscription("billing");

    @Test
    void aRetryDelayReplacesTheBackoffAndShowsInReports() {
        Subscriber billing = consume(named("billing").setRetryPolicy(backoff(10, 10)));
        publish("longer", "shorter");
        List<Delivery> first = expect(billing, "longer", "shorter");

        first.get(0).nack("busy", ofSeconds(30));
        first.get(1).nack("busy", ofSeconds(2));

        assertThat(await(broker.admin().peek(BILLING, 10)))
                .extracting(PeekedMessage::nextAttempt)
                .containsExactlyInAnyOrder(START.plusSeconds(30), START.plusSeconds(2));
        assertThat(why().verdict().summary()).contains("until 2026-03-04T05:06:37Z");
        advance(ofSeconds(2));
        only(billing, "shorter").ack();
        advance(ofMillis(27_999));
        expect(billing);
        advance(ofMillis(1));
        Delivery second = only(billing, "longer");
        assertThat(second.attempt()).isEqualTo(2);

        second.nack("broken");
        advance(ofSeconds(10));
        only(billing, "longer");
    }

    @Test
    void aKeyWaitsBehindARetryDelay() {
        Subscriber billing = consume(named("billing").setEnableMessageOrdering(true));
        publishKeyed("k1", "k2");

        only(billing, "k1").nack("busy", ofSeconds(4));
        advance(ofSeconds(3));
        expect(billing);
        advance(ofSeconds(1));

        only(billing, "k1").ack();
        assertThat(only(billing, "k2").attempt()).isEqualTo(1);
    }

    @Test
    void aRetryDelayOutOfRangeIsRefusedAndSettlesNothing() {
        Subscriber billing = consume(named("billing"));
        publish("one");
        Delivery delivery = only(billing, "one");

        assertThatThrownBy(() -> delivery.nack("busy", ofHours(25))).hasMessageContaining("24 hours");
        assertThatThrownBy(() -> delivery.nack("busy", ofMillis(-1))).hasMessageContaining("24 hours");

        assertThat(delivery.ack()).isTrue();
    }

    @Test
    void theLastAttemptIsADeadLetterWhateverItsDelay() {
        Subscriber billing = consume(named("billing").setDeadLetterPolicy(deadLetters()));
        Subscriber triage = triage();
        publish("one");
        for (int attempt = 1; attempt < 5; attempt++) {
            only(billing, "one").nack("busy", Duration.ZERO);
        }

        only(billing, "one").nack("busy", ofHours(1));

        only(triage, "one");
    }

    @Test
    void aPausedSubscriberProbesWithOneMessageAndWhyCallsItPaused() {
        Subscriber billing = consume(named("billing").setDeadLetterPolicy(deadLetters()));
        publish("a", "b", "c", "d");
        List<Delivery> running = take(billing, 2);

        running.get(0).releaseAndPause("No answer from postgres://app:hunter2@db");
        running.get(1).ack();

        expect(billing);
        advance(ofMillis(100));
        Delivery probe = take(billing, 1).get(0);
        expect(billing);
        probe.releaseAndPause("No answer from postgres://app:hunter2@db");
        advance(ofMillis(199));
        expect(billing);
        advance(ofMillis(1));
        probe = take(billing, 1).get(0);
        Finding verdict = why().verdict();
        assertThat(verdict.cause()).isEqualTo(Finding.Cause.PAUSED);
        assertThat(verdict.summary()).contains("No answer from").doesNotContain("hunter2");

        probe.ack();

        assertThat(take(billing, 2)).allMatch(delivery -> delivery.attempt() == 1 && delivery.ack());
        assertThat(why().verdict().cause()).isEqualTo(Finding.Cause.EMPTY);
    }

    @Test
    void whyShowsTheFailureOfTheLatestProbe() {
        Subscriber billing = consume(named("billing"));
        publish("one");
        only(billing, "one").releaseAndPause("Connection refused");
        advance(ofMillis(100));

        only(billing, "one").releaseAndPause("The database is starting up");

        assertThat(why().verdict().summary()).contains("starting up");
    }

    @Test
    void anotherSubscriberGoesOnMeanwhile() {
        Subscriber paused = consume(named("billing"));
        publish("a", "b", "c");
        take(paused, 1).get(0).releaseAndPause("down");
        settle();

        Subscriber other = subscribe("billing");

        // A remote subscriber may have its next probe in hand, which any subscriber of its broker can start.
        assertThat(expect(other, "a", "b", "c")).allMatch(delivery -> delivery.attempt() == 1);
    }

    @Test
    void whatAPausedSubscriberHeldUsesNoAttemptWhenItIsSuspendedAndClosed() {
        create(named("billing").setDeadLetterPolicy(deadLetters()));
        Subscriber billing = subscribe("billing", new SubscriberOptions(10, 1 << 20, ofSeconds(20)));
        publish("a", "b", "c");
        take(billing, 1).get(0).releaseAndPause("down");
        advance(ofMinutes(1));

        billing.pause();
        advance(ofSeconds(30));
        expect(billing);
        billing.close();

        assertThat(expect(subscribe("billing"), "a", "b", "c")).allMatch(delivery -> delivery.attempt() == 1);
    }

    private SubscriptionReport why() {
        return await(broker.admin().why(BILLING));
    }
}
