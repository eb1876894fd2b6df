package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.broker.PublishAttributes.DEDUPLICATION_ID;
import static dev.serai.broker.PublishAttributes.DELIVER_AT;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.Capability;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.Cancellation;
import dev.serai.broker.admin.Finding;
import dev.serai.broker.admin.PeekedMessage;
import dev.serai.broker.admin.SubscriptionStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Delayed delivery and deduplication ids, on a backend that has them. {@link BrokerContract} covers their refusal. */
abstract class PublishAttributesContract extends ContractFixture {

    @Test
    void itSaysThatItHasBoth() {
        assertThat(broker.supports(Capability.DELAYED_DELIVERY)).isTrue();
        assertThat(broker.supports(Capability.DEDUPLICATION_IDS)).isTrue();
    }

    @Test
    void aDelayedMessageComesAtItsTimeUnderItsIdAndWithoutTheAttributes() {
        Subscriber billing = consume(named("billing"));
        List<String> ids = publish(after(4, "later").putAttributes(DEDUPLICATION_ID, "7"));

        advance(ofMillis(3_999));
        assertThat(status("billing").backlogMessages()).isZero();
        advance(ofMillis(1));

        Delivery delivery = only(billing, "later");
        assertThat(List.of(delivery.messageId(), delivery.message().getMessageId()))
                .containsOnly(ids.get(0));
        assertThat(delivery.attempt()).isEqualTo(1);
        assertThat(delivery.message().getAttributesMap()).isEmpty();
        assertThat(Timestamps.toMillis(delivery.message().getPublishTime()))
                .isEqualTo(START.plusSeconds(4).toEpochMilli());
    }

    @Test
    void itBlocksNoKeyAndTakesItsPlaceWhenItIsDue() {
        Subscriber billing = consume(named("billing").setEnableMessageOrdering(true));
        publishAll(Stream.of(after(4, "fourth"), after(2, "second"), after(2, "third"), message("first"))
                .map(message -> message.setOrderingKey("key")));
        only(billing, "first").ack();

        advance(ofSeconds(4));
        publish(message("fifth").setOrderingKey("key"));

        Stream.of("second", "third", "fourth", "fifth")
                .forEach(text -> only(billing, text).ack());
    }

    @Test
    void theSubscriptionsAndFiltersOfItsTimeDecideWhoGetsIt() {
        publishAll(Stream.of(after(2, "tokyo").putAttributes("country", "JP"), after(2, "paris")));
        Subscriber japan = consume(named("japan").setFilter("attributes.country = \"JP\""));

        advance(ofSeconds(2));

        only(japan, "tokyo");
    }

    @Test
    void aTimeInThePastMeansAtOnce() {
        Subscriber billing = consume(named("billing"));

        publishAll(Stream.of(after(-1, "late"), message("ancient").putAttributes(DELIVER_AT, "0001-01-01T00:00:00Z")));

        expect(billing, "late", "ancient");
    }

    @Test
    void aBadValueIsRefusedByName() {
        create(named("billing"));
        for (String time : List.of(
                "",
                "1772600767",
                "2026-03-05T00:00:00",
                START.plus(ofDays(366)).plusMillis(1).toString(),
                "+999999999-01-01T00:00:00Z")) {
            assertThat(invalid(message("order").putAttributes(DELIVER_AT, time)))
                    .contains(DELIVER_AT);
        }
        assertThat(invalid(message("order").putAttributes(DEDUPLICATION_ID, " ")))
                .contains(DEDUPLICATION_ID);
        assertThat(invalid(after(1, "").putAttributes(DEDUPLICATION_ID, "7"))).contains("is empty");
        assertThat(peek("billing")).isEmpty();
    }

    @Test
    void theyDoNotCountTowardTheLimitOnAttributes() {
        Subscriber billing = consume(named("billing"));
        PubsubMessage.Builder full = after(0, "full").putAttributes(DEDUPLICATION_ID, "7");
        IntStream.range(0, 100).forEach(n -> full.putAttributes("a" + n, ""));

        publish(full);

        assertThat(only(billing, "full").message().getAttributesCount()).isEqualTo(100);
    }

    @Test
    void reportsTellScheduledFromLate() {
        create(named("billing").setFilter("NOT attributes:other"));
        List<String> ids =
                publishAll(Stream.of(after(600, "later"), after(300, "").putAttributes("other", "")));
        advance(ofSeconds(4));

        assertThat(status("billing"))
                .returns(0L, SubscriptionStatus::backlogMessages)
                .returns(Duration.ZERO, SubscriptionStatus::oldestUnackedAge)
                .returns(2L, SubscriptionStatus::scheduledMessages)
                .returns(START.plusSeconds(300), SubscriptionStatus::nextScheduled);
        assertThat(await(broker.admin().why(subscription("billing"))).findings())
                .extracting(Finding::cause, Finding::severity)
                .containsExactly(tuple(Finding.Cause.SCHEDULED, Finding.Severity.OK));

        String now = publish("now").get(0);
        List<PeekedMessage> peeked = await(broker.admin().peek(subscription("billing"), 10));
        assertThat(peeked)
                .extracting(one -> one.message().getMessageId(), PeekedMessage::scheduled)
                .containsExactly(tuple(now, false), tuple(ids.get(0), true));
        assertThat(Timestamps.toMillis(peeked.get(1).message().getPublishTime()))
                .isEqualTo(START.plusSeconds(600).toEpochMilli());
        assertThat(await(broker.admin().peek(subscription("billing"), 1))).hasSize(1);
    }

    @Test
    void anOperatorDeadLettersItByItsId() {
        create(named("billing").setDeadLetterPolicy(deadLetters()));
        Subscriber triage = triage();
        String id = publish(after(2, "later")).get(0);
        advance(ofSeconds(2));

        await(broker.admin().deadLetter(subscription("billing"), id));

        assertThat(only(triage, "later").message().getAttributesMap())
                .containsEntry(DeadLetterAttributes.MESSAGE_ID, id)
                .doesNotContainKey(DELIVER_AT);
    }

    @Test
    void aRepeatedIdStoresNothingAndReturnsTheFirstMessagesId() {
        Subscriber billing = consume(named("billing"));

        List<String> ids = publishAll(Stream.of(withId("7", "first"), withId("8", "other"), withId("7", "same batch")));

        assertThat(ids.get(2)).isEqualTo(ids.get(0)).isNotEqualTo(ids.get(1));
        assertThat(publish(withId("7", "again"))).containsExactly(ids.get(0));
        expect(billing, "first", "other");
    }

    @Test
    void thatHoldsForADelayedMessageBeforeAndAfterItsTime() {
        Subscriber billing = consume(named("billing"));
        List<String> first = publish(after(2, "later").putAttributes(DEDUPLICATION_ID, "7"));

        assertThat(publish(withId("7", "before"))).isEqualTo(first);
        advance(ofSeconds(2));
        assertThat(publish(withId("7", "after"))).isEqualTo(first);

        only(billing, "later");
    }

    @Test
    void anIdHoldsForOneTopicAndOneDay() {
        createTopic("other");
        create(named("billing"));
        List<String> first = publish(withId("7", "first"));

        assertThat(await(broker.publish(
                        topic("other"), List.of(withId("7", "other").build()))))
                .isNotEqualTo(first);
        clock.advance(ofDays(1).minusMillis(1));
        assertThat(publish(withId("7", "too soon"))).isEqualTo(first);
        clock.advance(ofMillis(1));
        publish(withId("7", "next day"));

        assertThat(backlog("billing")).containsExactly("first", "next day");
    }

    @Test
    void aCancellationTakesWhatItsFilterAndItsTimeSelect() {
        Subscriber billing = consume(named("billing"));
        publishAll(Stream.of(after(2, "wrong").putAttributes("wrong", ""), after(3, "right"), after(4, "too late")));
        Instant third = START.plusSeconds(3);

        assertThat(cancel("attributes:wrong", third, false)).isEqualTo(new Cancellation.Result(0, 3));
        assertThat(cancel("", third, true)).isEqualTo(new Cancellation.Result(1, 2));
        assertThat(cancel("attributes:wrong", null, false)).isEqualTo(new Cancellation.Result(1, 2));
        assertThat(cancel("", third, false)).isEqualTo(new Cancellation.Result(1, 1));
        refusal(
                Code.INVALID_ARGUMENT,
                broker.admin().cancel(new Cancellation(topic("orders"), "", null, false, false)));

        assertThat(status("billing").nextScheduled()).isEqualTo(third);
        advance(ofSeconds(4));
        only(billing, "right");
    }

    @Test
    void aCancelledMessageCanBePublishedAgainUnderItsDeduplicationId() {
        Subscriber billing = consume(named("billing"));
        publish(after(600, "wrong").putAttributes(DEDUPLICATION_ID, "7"));

        await(broker.admin().cancel(Cancellation.all(topic("orders"))));
        publish(withId("7", "corrected"));

        only(billing, "corrected");
    }

    private Cancellation.Result cancel(String filter, @Nullable Instant dueAfter, boolean dryRun) {
        return await(broker.admin().cancel(new Cancellation(topic("orders"), filter, dueAfter, false, dryRun)));
    }

    private static PubsubMessage.Builder after(int seconds, String text) {
        return message(text)
                .putAttributes(DELIVER_AT, START.plusSeconds(seconds).toString());
    }

    private static PubsubMessage.Builder withId(String id, String text) {
        return message(text).putAttributes(DEDUPLICATION_ID, id);
    }

    private List<String> publishAll(Stream<PubsubMessage.Builder> messages) {
        return publish(messages.map(PubsubMessage.Builder::build).toList());
    }

    private String invalid(PubsubMessage.Builder message) {
        return refusal(
                Code.INVALID_ARGUMENT,
                broker.publish(topic("orders"), List.of(message("good").build(), message.build())));
    }
}
