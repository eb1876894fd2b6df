package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.FieldMaskUtil;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.rpc.Code;
import dev.serai.broker.Pulls;
import dev.serai.broker.Subscriber;
import dev.serai.broker.internal.embedded.catalog.EmbeddedProgress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PullTest extends PullFixture {

    @BeforeEach
    void createBilling() {
        create(named("billing").setEnableMessageOrdering(true).setDeadLetterPolicy(deadLettersToTriage()));
    }

    @Test
    void attemptsGoOnAcrossARestartAndEndInOneDeadLetter() {
        publish("one");
        for (int attempt = 1; attempt <= 5; attempt++) {
            ReceivedMessage received = next(stream(), "one").get(0);
            assertThat(received.getDeliveryAttempt()).isEqualTo(attempt);
            modify(Duration.ZERO, received);
            kill();
        }

        next(stream());
        pullOnly(subscribe("triage"), "one");
    }

    @Test
    void crashesCastNoSuspicionOnWhatAnotherProcessHeld() {
        publish("one", "two");
        for (int i = 0; i < 10; i++) {
            assertThat(next(stream(), "one", "two")).allMatch(received -> received.getDeliveryAttempt() == 1);
            kill();
        }
    }

    @Test
    void streamsAndSubscribersShareEvenly() {
        Subscriber subscriber = subscribe("billing");
        List<CompletableFuture<List<ReceivedMessage>>> batches = List.of(awaitNext(stream()), awaitNext(stream()));

        publish(numbered(90));

        assertThat(pull(subscriber)).hasSize(30);
        assertThat(batches).allSatisfy(batch -> assertThat(await(batch)).hasSize(30));
    }

    @Test
    void clientsThatNeverAckHoldABoundedNumberOfLeases() {
        publish(numbered(EmbeddedProgress.MAX_CLIENT_LEASES + 1));
        Pulls.Stream stream = stream();

        while (!await(stream.next(1_000, Long.MAX_VALUE, DEADLINE, false)).isEmpty()) {}

        assertThat(status("billing").inFlight()).isEqualTo(EmbeddedProgress.MAX_CLIENT_LEASES);
    }

    @Test
    void aWaitingStreamHearsOfADeletionAndOfAFailedStore() {
        CompletableFuture<List<ReceivedMessage>> waiting = awaitNext(stream());
        settle();
        disk.failNextSync();
        refusal(
                Code.UNAVAILABLE,
                broker.publish(topic("orders"), List.of(message("one").build())));
        refusal(Code.UNAVAILABLE, waiting);

        waiting = awaitNext(stream());
        await(broker.deleteSubscription(subscription("billing")));
        refusal(Code.NOT_FOUND, waiting);
    }

    @Test
    void aSubscriberCanWaitWithoutAThread() {
        Subscriber subscriber = subscribe("billing");
        CompletableFuture<Void> ready = subscriber.whenReady();
        settle();
        assertThat(ready).isNotDone();

        publish("one");

        await(ready);
        pullOnly(subscriber, "one");
    }

    @Test
    void expirySparesAWholeRunThatAClientHolds() {
        publishKeyed("A1", "A2");
        advance(ofDays(7).minusSeconds(70));
        modify(ofMinutes(10), next(stream(), "A1", "A2").toArray(ReceivedMessage[]::new));

        advance(ofMinutes(3));

        assertThat(status("billing").expired()).isZero();
    }

    @Test
    void switchingToExactlyOnceConfirmsNoAckThatCouldBeUndone() {
        publishKeyed("A1", "A2");
        ReceivedMessage second = next(stream(), "A1", "A2").get(1);

        await(broker.updateSubscription(
                named("billing").setEnableExactlyOnceDelivery(true).build(),
                FieldMaskUtil.fromString("enable_exactly_once_delivery")));

        assertThat(ack(second)).containsExactly(second.getAckId());
    }

    @Test
    void oneRoundDoesNotReadAWholeBacklogOfLargeMessages() {
        for (int i = 0; i < 50; i++) {
            publishKeyed("A".repeat(1 << 20));
        }
        restart();
        Pulls.Stream stream = stream(2);
        disk.reads.set(0);

        await(stream.next(2, Long.MAX_VALUE, DEADLINE, false));

        // A header and a body for each chunk.
        assertThat(disk.reads.get() / 2).isLessThan(20);
    }
}
