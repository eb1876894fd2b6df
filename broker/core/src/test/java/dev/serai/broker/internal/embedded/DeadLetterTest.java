package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.internal.rules.MessageRules;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated // It asserts on the log, to which every broker in the JVM writes.
class DeadLetterTest extends BrokerFixture {

    @Test
    void movesAMessageAfterItsLastAttemptWithPubSubsAttributes() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        String id = publish(message("one").putAttributes("mine", "kept").setOrderingKey("k"))
                .get(0);
        advance(ofSeconds(1));
        Subscriber subscriber = subscribe("billing");
        for (int attempt = 1; attempt <= 5; attempt++) {
            assertThat(status("triage").backlogMessages()).isZero();
            pullOnly(subscriber, "one").nack("failure " + attempt);
        }

        PubsubMessage letter = pullOnly(subscribe("triage"), "one").message();
        assertThat(letter.getAttributesMap())
                .isEqualTo(Map.of(
                        "mine", "kept",
                        "CloudPubSubDeadLetterSourceDeliveryCount", "5",
                        "CloudPubSubDeadLetterSourceSubscription", "billing",
                        "CloudPubSubDeadLetterSourceSubscriptionProject", "shop",
                        "CloudPubSubDeadLetterSourceMessageId", id,
                        "CloudPubSubDeadLetterSourceTopicPublishTime", "2026-03-04T05:06:07.890+00:00",
                        "CloudPubSubDeadLetterSourceDeliveryErrorMessage", "failure 5"));
        assertThat(letter.getOrderingKey()).isEqualTo("k");
        assertThat(letter.getMessageId()).isNotEqualTo(id);
        assertThat(status("billing").backlogMessages()).isZero();
        assertThat(status("billing").deadLettered()).isEqualTo(1);
    }

    @Test
    void leasesThatRunOutCountAsAttempts() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        publish("one");
        Subscriber subscriber = subscribe("billing");
        for (int i = 0; i < 5; i++) {
            pullOnly(subscriber, "one");
            advance(ofHours(1));
        }

        assertThat(reasonOf(pullOnly(subscribe("triage"), "one"))).contains("lease ended");
    }

    @Test
    void aMessageAtEveryLimitStillMoves() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        PubsubMessage.Builder full = message("x".repeat(MessageRules.MAX_DATA_BYTES));
        Stream.of(numbered(MessageRules.MAX_ATTRIBUTES)).forEach(key -> full.putAttributes(key, "v"));
        publish(full);

        pull(subscribe("billing")).get(0).deadLetter("no");

        PubsubMessage letter = pull(subscribe("triage")).get(0).message();
        assertThat(letter.getData().size()).isEqualTo(MessageRules.MAX_DATA_BYTES);
        assertThat(letter.getAttributesCount()).isEqualTo(MessageRules.MAX_ATTRIBUTES + 6);
    }

    @Test
    void createsASubscriptionToKeepWhatNoneWouldReceive() {
        createTopic("dead");
        create(named("picky").setTopic(topic("dead")).setFilter("attributes:urgent"));
        create(named("billing").setDeadLetterPolicy(deadLettersTo("dead")));
        publish("one", "two");

        pull(subscribe("billing")).forEach(delivery -> delivery.deadLetter("no"));
        cutPower();

        assertThat(texts(pull(subscribe("dead-kept")))).containsExactly("one", "two");
        assertThat(topicStatus("dead").subscriptions()).isEqualTo(2);
    }

    @Test
    void theKeepingSubscriptionTakesAnotherNameIfItsOwnIsTaken() {
        createTopic("dead");
        create(named("dead-kept"));
        create(named("billing").setDeadLetterPolicy(deadLettersTo("dead")));
        publish("one");

        pullOnly(subscribe("billing"), "one").deadLetter("no");

        pullOnly(subscribe("dead-kept-2"), "one");
    }

    @Test
    void theOriginalStaysUntilTheMoveWorks() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        await(broker.deleteTopic(topic("dead")));
        publish("one");
        Subscriber subscriber = subscribe("billing");

        pullOnly(subscriber, "one").deadLetter("no");
        Delivery again = pullOnly(subscriber, "one");
        assertThat(logged).anyMatch(line -> line.contains("cannot be dead-lettered"));

        createTopic("dead");
        again.deadLetter("no");
        settle();
        pullOnly(subscribe("dead-kept"), "one");
    }

    @Test
    void aMoveThatFailsToSyncLeavesTheMessageInJustOnePlace() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        publish("one");
        Subscriber subscriber = subscribe("billing");
        Delivery delivery = pullOnly(subscriber, "one");

        disk.failNextSync();
        delivery.deadLetter("no");
        Awaitility.await().until(() -> disk.opens.get() == 2);

        pullOnly(subscriber, "one");
        assertThat(status("triage").backlogMessages()).isZero();
    }

    private static String reasonOf(Delivery letter) {
        return letter.message().getAttributesOrThrow(DeadLetterAttributes.ERROR_MESSAGE);
    }
}
