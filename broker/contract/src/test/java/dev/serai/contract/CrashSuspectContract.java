package dev.serai.contract;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.DeadLetterPolicy;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a backend does with messages that were in flight when the process ended. A close with a handler running counts as that. */
abstract class CrashSuspectContract extends DurableFixture {

    private static final Duration MOMENT = Duration.ofMillis(1);

    @BeforeEach
    void makeTheMessageOfTwoSubscriptionsSuspect() {
        DeadLetterPolicy deadLetters = deadLetters();
        create(named("billing").setDeadLetterPolicy(deadLetters));
        create(named("shipping").setDeadLetterPolicy(deadLetters));
        publish("one");
        for (int crashes = 0; crashes < 2; crashes++) {
            take(subscribe("billing"), 1);
            take(subscribe("shipping"), 1);
            restart();
        }
    }

    /** As when the route on billing polls shipping. */
    @Test
    void aSuspectThatWaitsForAnotherGetsItAndNeitherUsesAnAttempt() {
        Delivery first = only(subscribe("billing"), "one");
        Subscriber polled = awaitSecondSuspect(Duration.ofSeconds(10));

        Delivery second = only(polled, "one");

        assertThat(List.of(first, second)).allMatch(each -> each.isolated() && each.attempt() == 1 && each.ack());
    }

    @Test
    void twoThatCrashTogetherBothUseAnAttemptAndAreKeptApartForLonger() {
        only(subscribe("billing"), "one");
        only(awaitSecondSuspect(Duration.ofSeconds(10)), "one");
        restart();

        Delivery first = only(subscribe("billing"), "one");
        Delivery second = only(awaitSecondSuspect(Duration.ofSeconds(40)), "one");

        assertThat(List.of(first, second)).allMatch(each -> each.attempt() == 2);
    }

    @Test
    void aSuspectStartsAsSoonAsTheOneBeforeItEnds() {
        Delivery first = only(subscribe("billing"), "one");
        Subscriber waiting = subscribeAndFindNothing();

        first.ack();

        assertThat(only(waiting, "one").isolated()).isTrue();
    }

    @Test
    void aLastAttemptSharesWithNoOtherSuspect() {
        for (int attempt = 1; attempt < 5; attempt++) {
            only(subscribe("billing"), "one");
            restart();
        }
        assertThat(only(subscribe("billing"), "one").attempt()).isEqualTo(5);
        Subscriber waiting = subscribeAndFindNothing();

        clock.advance(Duration.ofMinutes(20));

        assertThat(status("shipping").inFlight()).isZero();
        expect(waiting);
    }

    /** Checks that shipping's suspect is held back for just this long. */
    private Subscriber awaitSecondSuspect(Duration wait) {
        Subscriber waiting = subscribeAndFindNothing();
        advance(wait.minus(MOMENT));
        expect(waiting);
        advance(MOMENT);
        return waiting;
    }

    private Subscriber subscribeAndFindNothing() {
        Subscriber waiting = subscribe("shipping");
        expect(waiting);
        // The status waits until the message could have been delivered.
        assertThat(status("shipping").inFlight()).isZero();
        return waiting;
    }
}
