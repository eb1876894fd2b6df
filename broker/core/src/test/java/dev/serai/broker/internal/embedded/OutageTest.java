package dev.serai.broker.internal.embedded;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated
class OutageTest extends BrokerFixture {

    private Subscriber billing;

    @BeforeEach
    void consume() {
        create(named("billing"));
        billing = subscribe("billing");
    }

    @Test
    void probesSlowDownToTenSecondsAndTheLogHasOneLineForEachEnd() {
        create(named("logged"));
        Subscriber subscriber = subscribe("logged");
        publish("one");
        Delivery delivery = pullOnly(subscriber, "one");

        for (long wait : new long[] {100, 200, 400, 800, 1_600, 3_200, 6_400, 10_000, 10_000}) {
            delivery.releaseAndPause("down");
            delivery = probeAfter(subscriber, ofMillis(wait));
        }
        delivery.ack();

        assertThat(logged)
                .filteredOn(line -> line.contains("consumer of logged"))
                .satisfiesExactly(line -> assertThat(line).contains("pauses").endsWith("down"), line -> assertThat(line)
                        .contains("resumes, after a pause of 32"));
    }

    @Test
    void whatStartedBeforeThePauseNeitherEndsNorLengthensNorRepeatsIt() {
        publish(numbered(4));
        List<Delivery> running = pull(billing);

        running.get(0).releaseAndPause("down");
        running.get(1).ack();
        running.get(2).releaseAndPause("down");
        probeAfter(billing, ofMillis(100)).ack();
        running.get(3).releaseAndPause("down, a while ago");

        assertThat(pull(billing)).hasSize(2);
    }

    @Test
    void aProbeThatFailsInAnotherWayEndsThePause() {
        publish(numbered(3));
        pull(billing, 1).get(0).releaseAndPause("down");

        probeAfter(billing, ofMillis(100)).nack("malformed");

        assertThat(pull(billing)).hasSize(3);
    }

    @Test
    void aProbeThatIsReleasedOrHangsIsFollowedByAnother() {
        publish(numbered(3));
        pull(billing, 1).get(0).releaseAndPause("down");

        probeAfter(billing, ofMillis(100)).release();
        probeAfter(billing, ofMillis(100));

        probeAfter(billing, ofSeconds(60));
    }

    @Test
    void aMessageThatAlwaysFailsPausesTwiceAndIsThenPacedAlone() {
        publish("poisoned");
        for (int outage = 0; outage < 2; outage++) {
            pullOnly(billing, "poisoned").releaseAndPause("down");
            publish("good");
            advance(ofMillis(100));
            Delivery probe = pull(billing).get(0);
            if (text(probe).equals("poisoned")) {
                probe.releaseAndPause("down");
                probe = probeAfter(billing, ofMillis(200));
            }
            assertThat(text(probe)).isEqualTo("good");
            probe.ack();
        }

        for (int release = 0; release < 5; release++) {
            Delivery poisoned = pullOnly(billing, "poisoned");
            assertThat(poisoned.isolated()).isTrue();
            poisoned.releaseAndPause("down");
        }

        publish("a", "b");
        assertThat(texts(pull(billing))).containsExactly("a", "b");
    }

    private Delivery probeAfter(Subscriber subscriber, Duration wait) {
        advance(wait.minus(MOMENT));
        assertThat(pull(subscriber)).isEmpty();
        advance(MOMENT);
        List<Delivery> probes = pull(subscriber);
        assertThat(probes).hasSize(1);
        return probes.get(0);
    }
}
