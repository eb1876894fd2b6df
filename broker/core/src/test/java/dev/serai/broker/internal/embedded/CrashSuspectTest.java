package dev.serai.broker.internal.embedded;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.DeadLetterPolicy;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CrashSuspectTest extends BrokerFixture {

    private DeadLetterPolicy deadLetters;

    @BeforeEach
    void createBilling() {
        deadLetters = deadLettersToTriage();
        create(named("billing").setDeadLetterPolicy(deadLetters));
    }

    @Test
    void aMessageThatKillsTheProcessIsDeadLetteredAndItsNeighboursAreNot() {
        publish("before", "poison", "after");
        List<String> processed = new ArrayList<>();
        int crashes = 0;
        while (status("billing").backlogMessages() > 0) {
            Subscriber subscriber = subscribe("billing");
            for (List<Delivery> batch = pull(subscriber); !batch.isEmpty(); batch = pull(subscriber)) {
                if (texts(batch).contains("poison")) {
                    crashes++;
                    kill();
                    break;
                }
                processed.addAll(texts(batch));
                assertThat(batch).allMatch(delivery -> delivery.attempt() == 1 && delivery.ack());
            }
        }

        assertThat(processed).containsExactly("before", "after");
        assertThat(crashes).isEqualTo(2 + 5);
        assertThat(pullOnly(subscribe("triage"), "poison").message().getAttributesMap())
                .containsEntry(DeadLetterAttributes.DELIVERY_COUNT, "5")
                .containsEntry(DeadLetterAttributes.ERROR_MESSAGE, "The process died while handling this message.");
    }

    @Test
    void repeatSuspectsRunOneAtATimeAcrossSubscriptions() {
        create(named("shipping").setDeadLetterPolicy(deadLetters));
        publish("one");
        crashTwiceWithEverythingInFlight("billing", "shipping");
        publish("fresh");
        Subscriber billing = subscribe("billing");
        Subscriber shipping = subscribe("shipping");

        Delivery alone = pullOnly(billing, "one");
        assertThat(alone.isolated()).isTrue();
        assertThat(pull(shipping)).isEmpty();

        alone.ack();
        pullOnly(shipping, "one");
        assertThat(pullOnly(billing, "fresh").isolated()).isFalse();
    }

    /** The handler of billing needs five minutes and is harmless. That of shipping kills the process at once. */
    @Test
    void aSlowInnocentSuspectIsNotDeadLetteredForTheCrashesOfAnother() {
        create(named("shipping").setDeadLetterPolicy(deadLetters));
        publish("one");
        crashTwiceWithEverythingInFlight("billing", "shipping");
        for (int crashes = 0; crashes < 5; crashes++) {
            List<Delivery> slow = pull(subscribe("billing"));
            Subscriber shipping = subscribe("shipping");
            for (int seconds = 0; pull(shipping).isEmpty(); seconds += 2) {
                if (seconds == 300) {
                    slow.forEach(Delivery::ack);
                }
                advance(ofSeconds(2));
            }
            kill();
        }

        assertThat(status("shipping").deadLettered()).isEqualTo(1);
        assertThat(status("billing").deadLettered()).as("innocent dead letters").isZero();
    }

    @Test
    void aSuspectsAttemptIsOnDiskBeforeItStarts() {
        publish("one");
        crashTwiceWithEverythingInFlight("billing");
        pullOnly(subscribe("billing"), "one");

        cutPower();

        assertThat(pullOnly(subscribe("billing"), "one").attempt()).isEqualTo(2);
    }

    @Test
    void aMessageThatWasOnlyPrefetchedUsesNoAttempt() {
        publish("one");
        for (int i = 0; i < 10; i++) {
            subscribe("billing");
            kill();
        }

        assertThat(pullOnly(subscribe("billing"), "one").attempt()).isEqualTo(1);
    }

    @Test
    void anAttemptThatEndsClearsTheSuspicion() {
        publish("one");
        crashTwiceWithEverythingInFlight("billing");
        Subscriber subscriber = subscribe("billing");

        pullOnly(subscriber, "one").nack("no");

        assertThat(pullOnly(subscriber, "one").isolated()).isFalse();
    }

    /** An asynchronous consumer's thread is waiting for its next message by the time that one fails. */
    @Test
    void aSuspectIsTheProbeOfAConsumerThatWaitedBeforeItPaused() {
        publish("one", "two");
        crashTwiceWithEverythingInFlight("billing");
        Subscriber subscriber = subscribe("billing");
        Delivery first = pullOnly(subscriber, "one");
        FutureTask<List<Delivery>> next = new FutureTask<>(() -> subscriber.receive(1, ofSeconds(60)));
        Thread consumer = new Thread(next);
        consumer.start();
        Awaitility.await().until(() -> consumer.getState() == Thread.State.TIMED_WAITING);

        first.releaseAndPause("down");
        advance(ofSeconds(1));

        assertThat(next).succeedsWithin(ofSeconds(30)).satisfies(probe -> assertThat(texts(probe))
                .containsExactly("two"));
    }

    @Test
    void aCleanStopCastsNoSuspicionOnWhatHadNotStarted() {
        publish("one", "two");
        for (int i = 0; i < 10; i++) {
            subscribe("billing");
            settle();
            restart();
        }

        assertThat(pull(subscribe("billing")))
                .hasSize(2)
                .allMatch(delivery -> delivery.attempt() == 1 && !delivery.isolated());
    }

    @Test
    void aMessageThatMakesTheProcessExitCleanlyIsFoundOutToo() {
        publish("one");
        for (int i = 0; i < 2 + 5; i++) {
            pullOnly(subscribe("billing"), "one");
            restart();
        }

        pullOnly(subscribe("triage"), "one");
    }

    @Test
    void aSuspectStillRunsAloneAfterTheClockIsSetBack() {
        create(named("patient").setRetryPolicy(backoffSeconds(10, 60)));
        publish("poison");
        crashTwiceWithEverythingInFlight("patient");
        crashTwiceWithEverythingInFlight("patient");
        clock.jump(ofSeconds(-5));
        restart();
        publish("innocent");

        pullOnly(subscribe("patient"), "poison");
    }

    private void crashTwiceWithEverythingInFlight(String... subscriptions) {
        for (int i = 0; i < 2; i++) {
            Stream.of(subscriptions)
                    .forEach(id -> assertThat(pull(subscribe(id))).isNotEmpty());
            kill();
        }
    }
}
