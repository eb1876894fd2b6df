package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.SeekRequest;
import com.google.rpc.Code;
import dev.serai.broker.Delivery;
import dev.serai.broker.Pulls;
import dev.serai.broker.admin.SubscriptionStatus;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a client in another process gets from a broker that can serve it. */
abstract class PullContract extends ContractFixture {

    static final String BILLING = subscription("billing");
    static final Duration DEADLINE = ofSeconds(30);

    private static final Duration MOMENT = ofMillis(1);

    @BeforeEach
    void createBilling() {
        create(named("billing").setEnableMessageOrdering(true).setDeadLetterPolicy(deadLetters()));
        create(named("triage").setTopic(topic("dead")));
    }

    @Test
    void aLeaseEndsAtTheDeadlineThatTheClientLastSet() {
        publish("one");
        Pulls.Stream stream = stream();
        ReceivedMessage first = next(stream, "one").get(0);
        modify(ofSeconds(45), first);

        advance(ofSeconds(45).minus(MOMENT));
        next(stream);
        advance(MOMENT);

        ReceivedMessage second = next(stream, "one").get(0);
        assertThat(List.of(first.getDeliveryAttempt(), second.getDeliveryAttempt()))
                .containsExactly(1, 2);
        assertThat(second.getAckId()).isNotEqualTo(first.getAckId());
    }

    @Test
    void aLateAckCountsWhetherTheMessageWaitsOrIsOutAgain() {
        String plain = subscription("plain");
        create(named("plain"));
        publish("waits", "pulled", "prefetched");
        Pulls.Stream stream = await(broker.pulls().open(plain, Long.MAX_VALUE, Long.MAX_VALUE));
        List<ReceivedMessage> late = next(stream, "waits", "pulled", "prefetched");
        advance(DEADLINE);
        assertThat(status("plain").inFlight()).isZero();

        await(broker.pulls().acknowledge(plain, idsOf(late.get(0))));
        assertThat(await(stream.next(1, Long.MAX_VALUE, DEADLINE, true)))
                .extracting(PullContract::text)
                .containsExactly("pulled");
        Delivery running = only(subscribe("plain"), "prefetched");
        await(broker.pulls().acknowledge(plain, idsOf(late.get(1), late.get(2))));

        assertThat(status("plain"))
                .returns(0L, SubscriptionStatus::backlogMessages)
                .returns(0L, SubscriptionStatus::backlogBytes)
                .returns(0, SubscriptionStatus::inFlight);
        assertThat(await(broker.admin().why(plain)).activity().acked()).isEqualTo(3);
        assertThat(running.nack("It is gone already.")).isFalse();
    }

    @Test
    void underOrderingALateAckCountsOnlyForAMessageThatIsOutAgainAndHasNoKey() {
        publish("plain");
        publishKeyed("A1");
        Pulls.Stream stream = stream();
        ReceivedMessage[] late = next(stream, "plain", "A1").toArray(ReceivedMessage[]::new);
        advance(DEADLINE);
        assertThat(status("billing").inFlight()).isZero();

        ack(late);
        next(stream, "plain", "A1");
        ack(late);

        assertThat(backlog("billing")).containsExactly("A1");
    }

    @Test
    void anAckFreesTheFlowControlOfTheStreamThatDelivered() {
        publish("one", "two");
        Pulls.Stream stream = stream(1);
        ReceivedMessage first = next(stream, "one").get(0);
        CompletableFuture<List<ReceivedMessage>> waiting = stream.next(1_000, Long.MAX_VALUE, DEADLINE, true);
        assertThat(status("billing").inFlight()).isEqualTo(1);

        ack(first);

        assertThat(await(waiting)).hasSize(1);
    }

    @Test
    void aPullFindsNothingDuringAPauseAndWaitsForItsEnd() {
        publish("held", "waiting");
        Pulls.Stream stream = stream(1);
        ReceivedMessage held = next(stream, "held").get(0);

        await(broker.admin().pause(BILLING));
        ack(held);
        next(stream);
        CompletableFuture<List<ReceivedMessage>> waiting = stream.next(1_000, Long.MAX_VALUE, DEADLINE, true);
        assertThat(status("billing"))
                .returns(1L, SubscriptionStatus::backlogMessages)
                .returns(0, SubscriptionStatus::inFlight);
        assertThat(waiting).isNotDone();
        assertThat(await(broker.pulls().isPaused(BILLING))).isTrue();

        await(broker.admin().resume(BILLING));
        assertThat(await(waiting)).extracting(PullContract::text).containsExactly("waiting");
        assertThat(await(broker.pulls().isPaused(BILLING))).isFalse();
    }

    @Test
    void aBatchKeepsToItsBytesUnlessOneMessageIsLarger() {
        publish("a".repeat(400), "b".repeat(400), "c".repeat(5_000));
        Pulls.Stream stream = stream();

        assertThat(await(stream.next(10, 1_200, DEADLINE, true))).hasSize(2);
        assertThat(await(stream.next(10, 1_200, DEADLINE, true))).hasSize(1);
    }

    @Test
    void closingLeavesTheLeasesButAbandoningCutsThemShort() {
        publish("one");
        Pulls.Stream stream = stream();
        next(stream, "one");
        CompletableFuture<List<ReceivedMessage>> waiting = stream.next(1_000, Long.MAX_VALUE, DEADLINE, true);

        stream.close();
        assertThat(await(waiting)).isEmpty();
        advance(ofSeconds(5));
        next(stream());

        stream.abandon(ofSeconds(1));
        advance(ofSeconds(1));
        next(stream(), "one");
    }

    @Test
    void oneBatchHoldsARunOfAKeyWhoseAcksTakeEffectInOrder() {
        publishKeyed("A1", "A2", "B1", "A3");
        List<ReceivedMessage> batch = next(stream(), "A1", "B1", "A2", "A3");
        publishKeyed("A4");

        ack(batch.get(3), batch.get(2));
        assertThat(status("billing").backlogMessages()).isEqualTo(5);
        next(stream());

        ack(batch.get(0));
        assertThat(status("billing").backlogMessages()).isEqualTo(2);
        next(stream(), "A4");
    }

    @Test
    void whenOneOfARunFailsThoseAfterItComeAgainAckedOrNotAndUncharged() {
        publishKeyed("A1", "A2", "A3", "A4");
        Pulls.Stream stream = stream(4);
        List<ReceivedMessage> batch = next(stream, "A1", "A2", "A3", "A4");
        ack(batch.get(2));
        modify(Duration.ZERO, batch.get(1));
        ack(batch.get(0));

        ack(next(stream, "A2").get(0));
        List<ReceivedMessage> again = next(stream, "A3", "A4");
        ack(batch.get(2));

        assertThat(again).allMatch(received -> received.getDeliveryAttempt() == 1);
        assertThat(status("billing").backlogMessages()).isEqualTo(2);
    }

    @Test
    void aForeignOrMalformedIdFailsTheWholeCall() {
        publish("one");
        String id = next(stream(), "one").get(0).getAckId();

        refusal(Code.INVALID_ARGUMENT, broker.pulls().acknowledge(BILLING, List.of(id, "junk")));
        refusal(Code.INVALID_ARGUMENT, broker.pulls().acknowledge(subscription("triage"), List.of(id)));

        assertThat(status("billing").backlogMessages()).isEqualTo(1);
    }

    @Test
    void anAckIdFromBeforeASeekDoesNotSettleTheReplay() {
        publish("one");
        ReceivedMessage before = next(stream(), "one").get(0);
        await(broker.seek(SeekRequest.newBuilder()
                .setSubscription(BILLING)
                .setTime(Timestamps.EPOCH)
                .build()));
        next(stream(), "one");

        ack(before);

        assertThat(status("billing").backlogMessages()).isEqualTo(1);
    }

    @Test
    void aLeaseThatIsExtendedAfterItsStreamEndedIsNotAbandoned() {
        publish("one");
        Pulls.Stream stream = stream();
        ReceivedMessage held = next(stream, "one").get(0);
        stream.close();
        modify(ofMinutes(1), held);

        stream.abandon(ofSeconds(1));
        advance(ofSeconds(59));

        next(stream());
    }

    @Test
    void aFollowerKeepsItsOwnDeadlineWhenItsTurnComes() {
        publishKeyed("A1", "A2", "A3");
        Pulls.Stream stream = stream();
        List<ReceivedMessage> run = next(stream, "A1", "A2", "A3");
        modify(ofSeconds(40), run.get(1));
        ack(run.get(0));

        advance(ofSeconds(40).minus(MOMENT));
        next(stream);
        assertThat(status("billing").backlogMessages()).isEqualTo(2);
        advance(MOMENT);

        assertThat(next(stream, "A2").get(0).getDeliveryAttempt()).isEqualTo(2);
    }

    @Test
    void whatIsReleasedComesAgainUncharged() {
        publishKeyed("A1", "A2", "A3");
        Pulls.Stream stream = stream();
        List<ReceivedMessage> run = next(stream, "A1", "A2", "A3");

        await(broker.pulls().release(BILLING, idsOf(run.get(1))));
        ack(run.get(0));
        await(broker.pulls().release(BILLING, idsOf(next(stream, "A2", "A3").get(0))));

        assertThat(next(stream, "A2", "A3")).allMatch(received -> received.getDeliveryAttempt() == 1);
    }

    @Test
    void aRunThatKeepsBeingReleasedIsPacedAndKeepsItsOrder() {
        publishKeyed("A1", "A2");
        Pulls.Stream stream = stream();
        for (int releases = 0; releases < 5; releases++) {
            await(broker.pulls().release(BILLING, idsOf(next(stream, "A1", "A2").get(0))));
        }

        advance(ofMillis(99));
        next(stream);
        advance(MOMENT);

        assertThat(next(stream, "A1", "A2")).allMatch(received -> received.getDeliveryAttempt() == 1);
    }

    @Test
    void aRunEndsAtAFollowerThatWasSetAside() {
        publishKeyed("A1", "A2", "A3");
        Pulls.Stream stream = stream();
        List<ReceivedMessage> run = next(stream, "A1", "A2", "A3");

        await(broker.admin().deadLetter(BILLING, run.get(1).getMessage().getMessageId()));
        ack(run.get(0));

        next(stream, "A3");
    }

    @Test
    void aRunCountsAsInFlightAndKeepsToTheFlowControl() {
        publishKeyed("A1", "A2", "A3", "A4");

        next(stream(3), "A1", "A2", "A3");

        assertThat(status("billing").inFlight()).isEqualTo(3);
    }

    final Pulls.Stream stream() {
        return stream(Long.MAX_VALUE);
    }

    final Pulls.Stream stream(long maxOutstandingMessages) {
        return await(broker.pulls().open(BILLING, maxOutstandingMessages, Long.MAX_VALUE));
    }

    /** Asserts what the stream can have now. */
    static List<ReceivedMessage> next(Pulls.Stream stream, String... expected) {
        List<ReceivedMessage> batch = await(stream.next(1_000, Long.MAX_VALUE, DEADLINE, false));
        assertThat(batch).extracting(PullContract::text).containsExactly(expected);
        return batch;
    }

    static String text(ReceivedMessage received) {
        return received.getMessage().getData().toStringUtf8();
    }

    final void ack(ReceivedMessage... messages) {
        await(broker.pulls().acknowledge(BILLING, idsOf(messages)));
    }

    final void modify(Duration deadline, ReceivedMessage... messages) {
        await(broker.pulls().modifyAckDeadline(BILLING, idsOf(messages), deadline));
    }

    private static List<String> idsOf(ReceivedMessage... messages) {
        return Stream.of(messages).map(ReceivedMessage::getAckId).toList();
    }
}
