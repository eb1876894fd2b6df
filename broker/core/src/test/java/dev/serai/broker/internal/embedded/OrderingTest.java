package dev.serai.broker.internal.embedded;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Subscriber;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OrderingTest extends BrokerFixture {

    @BeforeEach
    void createOrderedBilling() {
        create(named("billing").setEnableMessageOrdering(true).setDeadLetterPolicy(deadLettersToTriage()));
    }

    @Test
    void aKeyStaysFreeAcrossARestartAfterItsDeadLetter() {
        publishKeyed("A1");
        pullOnly(subscribe("billing"), "A1").deadLetter("no");
        kill();
        publishKeyed("A2", "B1");

        assertThat(texts(pull(subscribe("billing")))).containsExactly("A2", "B1");
        pullOnly(subscribe("triage"), "A1");
    }

    @Test
    void aKeyInBackoffStaysBlockedAcrossARestart() {
        create(named("patient").setEnableMessageOrdering(true).setRetryPolicy(backoffSeconds(60, 60)));
        publishKeyed("A1", "A2");
        pullOnly(subscribe("patient"), "A1").nack("no");
        kill();
        Subscriber subscriber = subscribe("patient");

        assertThat(pull(subscriber)).isEmpty();
        advance(ofSeconds(60));
        pullOnly(subscriber, "A1").ack();
        pullOnly(subscriber, "A2");
    }

    @Test
    void reachesAKeyThatLiesFarBehindABlockedOne() throws InterruptedException {
        publishKeyed(Stream.of(numbered(30_000)).map(n -> "A" + n).toArray(String[]::new));
        publishKeyed("B1");
        Subscriber subscriber = subscribe("billing");

        assertThat(texts(subscriber.receive(1, ofMinutes(1)))).containsExactly("A0");
        assertThat(texts(subscriber.receive(1, ofMinutes(1)))).containsExactly("B1");
    }
}
