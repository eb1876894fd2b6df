package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.protobuf.Timestamp;
import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.SeekRequest;
import com.google.rpc.Code;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.Delivery;
import dev.serai.broker.Pulls;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.PeekedMessage;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.internal.embedded.store.Keys;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Peek, redrive, and dead-lettering by id. */
class AdminActionsTest extends PullFixture {

    private List<PeekedMessage> peek(String id) {
        return await(broker.admin().peek(subscription(id), 100));
    }

    private List<String> peekTexts(String id) {
        return peek(id).stream()
                .map(peeked -> peeked.message().getData().toStringUtf8())
                .toList();
    }

    private void giveUpOnAll(String id) {
        try (Subscriber subscriber = subscribe(id)) {
            for (List<Delivery> some = pull(subscriber); !some.isEmpty(); some = pull(subscriber)) {
                some.forEach(delivery -> delivery.deadLetter("Boom"));
            }
        }
    }

    private Redrive.Result redrive(String id) {
        return await(broker.admin().redrive(Redrive.all(subscription(id))));
    }

    private void deadLetterById(String messageId) {
        await(broker.admin().deadLetter(subscription("billing"), messageId));
    }

    @Test
    void peekShowsHowEachMessageFaresAndUsesNothing() {
        create(named("billing").setRetryPolicy(backoffSeconds(10, 10)));
        publish("acked", "failed", "held");
        Subscriber subscriber = subscribe("billing");
        List<Delivery> deliveries = pull(subscriber);
        deliveries.get(0).ack();
        deliveries.get(1).nack("Boom");
        subscriber.close();
        publish("unread");

        assertThat(peek("billing"))
                .extracting(PeekedMessage::inFlight, PeekedMessage::failedAttempts, PeekedMessage::lastError)
                .containsExactly(tuple(false, 1, "Boom"), tuple(true, 0, null), tuple(false, 0, null));
        assertThat(pullOnly(subscribe("billing"), "unread").attempt()).isEqualTo(1);
    }

    @Test
    void peekIsBounded() {
        create(named("billing"));
        publish("x".repeat(5 << 20), "y");

        assertThat(peek("billing")).hasSize(1);
        refusal(Code.INVALID_ARGUMENT, broker.admin().peek(subscription("billing"), 1_001));
    }

    @Test
    void anAckForgetsTheError() {
        create(named("billing"));
        publish("a");
        Subscriber subscriber = subscribe("billing");
        pullOnly(subscriber, "a").nack("Boom");
        Delivery retry = pullOnly(subscriber, "a");
        assertThat(disk.count(Keys.LAST_ERROR)).isEqualTo(1);

        retry.ack();
        settle();

        assertThat(disk.count(Keys.LAST_ERROR)).isZero();
    }

    @Test
    void redriveReturnsTheOriginalToItsOwnSubscriptionAlone() {
        DeadLetterPolicy shared = deadLettersToTriage();
        create(named("billing").setDeadLetterPolicy(shared));
        create(named("shipping").setDeadLetterPolicy(shared));
        create(named("audit"));
        publish(message("a").putAttributes("k", "v").setOrderingKey("key"));
        giveUpOnAll("billing");
        giveUpOnAll("shipping");

        assertThat(redrive("billing")).isEqualTo(new Redrive.Result(subscription("triage"), 1, 0));
        cutPower();

        Delivery returned = pullOnly(subscribe("billing"), "a");
        assertThat(returned.attempt()).isEqualTo(1);
        assertThat(returned.message())
                .returns(Map.of("k", "v"), PubsubMessage::getAttributesMap)
                .returns("key", PubsubMessage::getOrderingKey);
        assertThat(status("shipping").backlogMessages()).isZero();
        assertThat(status("shipping").backlogBytes()).isZero();
        assertThat(peekTexts("audit")).containsExactly("a");
        assertThat(peek("triage"))
                .extracting(letter -> letter.message().getAttributesOrThrow(DeadLetterAttributes.SUBSCRIPTION))
                .containsExactly("shipping");
    }

    @Test
    void aSiblingThatSeeksBackDoesNotFindRedrivenMessages() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        create(named("audit").setRetainAckedMessages(true));
        publish("a");
        giveUpOnAll("billing");
        redrive("billing");
        restart();

        await(broker.seek(SeekRequest.newBuilder()
                .setSubscription(subscription("audit"))
                .setTime(Timestamp.getDefaultInstance())
                .build()));

        assertThat(peekTexts("audit")).containsExactly("a");
    }

    @Test
    void aFailedWriteLeavesEachLetterInOnePlace() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        publish("a", "b");
        giveUpOnAll("billing");
        settle();
        disk.failNextSync();

        refusal(Code.UNAVAILABLE, broker.admin().redrive(Redrive.all(subscription("billing"))));

        assertThat(peekTexts("triage")).containsExactly("a", "b");
        assertThat(peekTexts("billing")).isEmpty();
    }

    @Test
    void redriveFiltersCountsAndLeavesWhatIsInFlight() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        publish(message("held").putAttributes("k", "v"), message("a").putAttributes("k", "v"), message("b"));
        giveUpOnAll("billing");
        await(await(broker.pulls().open(subscription("triage"), 1, 1_000)).next(1, 1_000, DEADLINE, true));
        Redrive.Result expected = new Redrive.Result(subscription("triage"), 1, 1);

        assertThat(await(broker.admin().redrive(new Redrive(subscription("billing"), null, "attributes:k", true))))
                .isEqualTo(expected);
        assertThat(peekTexts("billing")).isEmpty();
        assertThat(await(broker.admin().redrive(new Redrive(subscription("billing"), null, "attributes:k", false))))
                .isEqualTo(expected);
        assertThat(peekTexts("billing")).containsExactly("a");
        assertThat(peekTexts("triage")).containsExactly("held", "b");
    }

    @Test
    void aLargeRedriveKeepsItsOrderAndFreesTheLetters() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        publish(numbered(9_000));
        giveUpOnAll("billing");

        assertThat(redrive("billing").returned()).isEqualTo(9_000);

        assertThat(status("billing").backlogMessages()).isEqualTo(9_000);
        assertThat(peekTexts("billing")).containsExactly(numbered(100));
        assertThat(topicStatus("dead").storedBytes()).isZero();
    }

    @Test
    void redriveAsksWhichSubscriptionWhenThereAreSeveral() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        create(named("archive").setTopic(topic("dead")));
        publish("a");
        giveUpOnAll("billing");

        assertThat(refusal(Code.FAILED_PRECONDITION, broker.admin().redrive(Redrive.all(subscription("billing")))))
                .endsWith("(--from): " + subscription("archive") + ", " + subscription("triage") + ".");
        await(broker.admin().redrive(new Redrive(subscription("billing"), subscription("triage"), "", false)));
        assertThat(peekTexts("billing")).containsExactly("a");
        assertThat(peekTexts("archive")).containsExactly("a");
    }

    @Test
    void deadLetteringAFailingMessageUnblocksItsKeyEvenWithoutAPolicy() {
        create(named("billing").setEnableMessageOrdering(true).setRetryPolicy(backoffSeconds(60, 60)));
        publishKeyed("A1", "A2");
        Subscriber subscriber = subscribe("billing");
        Delivery stuck = pullOnly(subscriber, "A1");
        stuck.nack("Boom");
        settle();

        deadLetterById(stuck.message().getMessageId());

        pullOnly(subscriber, "A2").ack();
        assertThat(peek("billing-dead-kept").get(0).message().getAttributesMap())
                .containsEntry(DeadLetterAttributes.DELIVERY_COUNT, "1")
                .containsEntry(
                        DeadLetterAttributes.ERROR_MESSAGE,
                        "An operator took it out of the way. Its last error was: Boom");
        redrive("billing");
        pullOnly(subscriber, "A1");
    }

    @Test
    void aMessageCanBeDeadLetteredWhetherStartedOrPrefetched() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        List<String> ids = publish("started", "prefetched", "kept");
        Subscriber subscriber = subscribe("billing");
        Delivery started = pull(subscriber, 1).get(0);

        deadLetterById(ids.get(0));
        deadLetterById(ids.get(1));

        assertThat(started.ack()).isFalse();
        pullOnly(subscriber, "kept");
        assertThat(peekTexts("triage")).containsExactly("started", "prefetched");
        assertThat(status("billing").deadLettered()).isEqualTo(2);
        refusal(Code.NOT_FOUND, broker.admin().deadLetter(subscription("billing"), ids.get(0)));
        refusal(Code.NOT_FOUND, broker.admin().deadLetter(subscription("billing"), "-1"));
    }

    @Test
    void aMessageThatAClientHoldsCanBeDeadLettered() {
        create(named("billing").setEnableMessageOrdering(true).setDeadLetterPolicy(deadLettersToTriage()));
        publishKeyed("A1", "A2", "A3", "A4");
        Pulls.Stream stream = stream();
        List<ReceivedMessage> run = next(stream, "A1", "A2", "A3", "A4");

        deadLetterById(run.get(1).getMessage().getMessageId());
        ack(run.get(0));
        deadLetterById(next(stream, "A3", "A4").get(0).getMessage().getMessageId());

        ack(next(stream, "A4").get(0));
        assertThat(status("billing").backlogMessages()).isZero();
        assertThat(peekTexts("triage")).containsExactly("A2", "A3");
    }

    @Test
    void aMessageStaysIfItsDeadLetterTopicIsGone() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        String id = publish("a").get(0);
        await(broker.deleteTopic(topic("dead")));

        refusal(Code.NOT_FOUND, broker.admin().deadLetter(subscription("billing"), id));

        assertThat(peekTexts("billing")).containsExactly("a");
    }
}
