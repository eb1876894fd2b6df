package dev.serai.remote;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.remote.TestSupport.BILLING;
import static dev.serai.remote.TestSupport.MAX_WAIT;
import static dev.serai.remote.TestSupport.eventually;
import static dev.serai.remote.TestSupport.next;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Durations;
import com.google.protobuf.util.FieldMaskUtil;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which messages reach the dead-letter topic, on a server that counts an attempt for every message handed back. */
class GoogleAttemptsTest extends FakeGoogleFixture {

    @Test
    void aPoisonMessageGoesToTheDeadLetterTopicAloneAfterItsBackoffs() throws InterruptedException {
        createTriage();
        Subscriber subscriber = consume(ordered().setRetryPolicy(backoff(12)));
        publish("A1", "A2", "A3");

        for (int attempt = 1; attempt < 5; attempt++) {
            fail(subscriber, "A1", attempt);
            advanceSeconds(11);
            assertThat(subscriber.receive(1, Duration.ZERO)).isEmpty();
            advanceSeconds(1);
        }
        fail(subscriber, "A1", 5);

        awaitBacklog(TRIAGE, "A1");
        assertThat(google.backlog(TRIAGE).get(0).getAttributesMap())
                .containsEntry(DeadLetterAttributes.DELIVERY_COUNT, "5")
                .containsEntry(DeadLetterAttributes.ERROR_MESSAGE, "failure 5");
        succeed(subscriber, "A2", 1);
        succeed(subscriber, "A3", 1);
        awaitBacklog(BILLING);
    }

    @Test
    void aKeyThatWaitsForItsRetryLeavesRoomForOtherKeys() throws InterruptedException {
        Subscriber subscriber = consume(ordered().setRetryPolicy(backoff(4)), 2);
        publish("A1", "A2", "A3", "A4", "A5", "B1");

        fail(subscriber, "A1", 1);

        succeed(subscriber, "B1", 1);
        advanceSeconds(4);
        succeed(subscriber, "A1", 2);
        for (String text : List.of("A2", "A3", "A4", "A5")) {
            succeed(subscriber, text, 1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"GetSubscription", "Publish"})
    void whereOnlyGoogleCanMoveALetterAnyNumberOfThemCostTheNextMessageOneAttempt(String denied)
            throws InterruptedException {
        createTriage();
        google.faults().deny(denied);
        google.create(ordered().build());
        publish("A1", "A2", "A3", "A4", "A5", "A6", "A7");
        Subscriber subscriber = await(broker.subscribe(BILLING, SubscriberOptions.DEFAULTS));

        Delivery delivery = take(subscriber);
        while (!delivery.message().getData().toStringUtf8().equals("A7")) {
            delivery.nack("no");
            delivery = take(subscriber);
        }

        assertThat(delivery.attempt()).isEqualTo(2);
        assertThat(backlog(TRIAGE)).containsExactly("A1", "A2", "A3", "A4", "A5", "A6");
        assertThat(google.backlog(TRIAGE).get(0).getAttributesMap())
                .containsOnlyKeys(
                        DeadLetterAttributes.DELIVERY_COUNT,
                        DeadLetterAttributes.SUBSCRIPTION,
                        DeadLetterAttributes.SUBSCRIPTION_PROJECT,
                        DeadLetterAttributes.TOPIC_PUBLISH_TIME);
        delivery.ack();
        // It prefetches again.
        publish("B1", "C1");
        next(subscriber, "B1");
        next(subscriber, "C1");
    }

    @Test
    void theRightToPublishIsEnoughToMoveALetter() throws InterruptedException {
        createTriage();
        google.faults().deny("ListTopicSubscriptions", "GetTopic");
        Subscriber subscriber = consume(ordered());
        publish("A1", "A2");

        failEveryAttempt(subscriber, "A1");

        awaitBacklog(TRIAGE, "A1");
        succeed(subscriber, "A2", 1);
    }

    @Test
    void pausesUseNoAttemptOfWhatWasPrefetchedOrReleased() throws InterruptedException {
        google.faults().deny("GetSubscription");
        Subscriber subscriber = consume(ordered());
        publish("A1", "A2");

        for (int pauses = 0; pauses < 3; pauses++) {
            next(subscriber, "A1").release();
            subscriber.pause();
            advanceSeconds(12);
            subscriber.resume();
        }

        succeed(subscriber, "A1", 1);
        succeed(subscriber, "A2", 1);
    }

    @Test
    void aBackoffThatOutlastsGooglesCountStillEndsInTheDeadLetterTopic() throws InterruptedException {
        createTriage();
        Subscriber subscriber = consume(deadLettering().setRetryPolicy(backoff(150)));
        publish("A1");

        for (int attempt = 1; attempt <= 5; attempt++) {
            fail(subscriber, "A1", attempt);
            flushAcks();
            clock.advance(Duration.ofSeconds(150));
        }

        awaitBacklog(TRIAGE, "A1");
        awaitBacklog(BILLING);
    }

    @Test
    void aLetterThatNoSubscriptionWouldReceiveIsNotLeftToGoogle() throws InterruptedException {
        Subscriber subscriber = consume(deadLettering());
        publish("A1");

        failEveryAttempt(subscriber, "A1");
        flushAcks();

        assertThat(backlog(BILLING)).containsExactly("A1");
        createTriage();
        advanceSeconds(6);
        fail(subscriber, "A1", 6);
        awaitBacklog(TRIAGE, "A1");
    }

    @Test
    void aLetterThatNoSubscriptionWouldReceiveOutlastsItsSubscriberAndTheBroker() throws InterruptedException {
        Subscriber subscriber = consume(deadLettering());
        publish("A1");
        failEveryAttempt(subscriber, "A1");

        subscriber.close();
        advanceSeconds(12);
        fail(await(broker.subscribe(BILLING, SubscriberOptions.DEFAULTS)), "A1", 6);
        broker.close();
        clock.advance(Duration.ofMinutes(1));

        assertThat(backlog(BILLING)).containsExactly("A1");
    }

    @Test
    void aLetterWhoseSubscriptionWentDuringItsLastAttemptOutlastsItsSubscriber() throws InterruptedException {
        createTriage();
        Subscriber subscriber = consume(deadLettering());
        publish("A1");
        for (int attempt = 1; attempt < 5; attempt++) {
            fail(subscriber, "A1", attempt);
        }
        Delivery last = next(subscriber, "A1");
        await(broker.deleteSubscription(TRIAGE));
        last.nack("no");

        subscriber.close();
        advanceSeconds(12);

        assertThat(backlog(BILLING)).containsExactly("A1");
    }

    @Test
    void aDeadLetterTopicWithRetentionNeedsNoSubscription() throws InterruptedException {
        await(broker.updateTopic(
                Topic.newBuilder()
                        .setName(DEAD)
                        .setMessageRetentionDuration(Durations.fromDays(7))
                        .build(),
                FieldMaskUtil.fromString("message_retention_duration")));
        Subscriber subscriber = consume(deadLettering());
        publish("A1");

        failEveryAttempt(subscriber, "A1");

        awaitBacklog(BILLING);
    }

    @Test
    void aLimitThatWasRaisedMeanwhileIsKept() throws InterruptedException {
        createTriage();
        Subscriber subscriber = consume(ordered());
        Subscription.Builder patient = ordered();
        patient.getDeadLetterPolicyBuilder().setMaxDeliveryAttempts(6);
        await(broker.updateSubscription(patient.build(), FieldMaskUtil.fromString("dead_letter_policy")));
        publish("A1");

        failEveryAttempt(subscriber, "A1");
        advanceSeconds(1);

        fail(subscriber, "A1", 6);
        awaitBacklog(TRIAGE, "A1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void lettersShareTheirAdministrativeCalls(boolean received) throws InterruptedException {
        if (received) {
            createTriage();
        }
        Subscriber subscriber = consume(deadLettering().setRetryPolicy(backoff(600)));
        publish(IntStream.range(0, 50).mapToObj(n -> "A" + n).toArray(String[]::new));

        for (int letters = 0; letters < 50; letters++) {
            take(subscriber).deadLetter("no");
        }

        eventually().until(() -> google.status(BILLING).inFlight() == 0);
        assertThat(backlog(received ? TRIAGE : BILLING)).hasSize(50);
        assertThat(google.faults().administrativeCalls()).hasSizeLessThanOrEqualTo(4);
    }

    @Test
    void theSubscribersOfSuccessivePollsShareTheirAdministrativeCall() {
        google.create(deadLettering().build());

        for (int polls = 0; polls < 3; polls++) {
            await(broker.subscribe(BILLING, SubscriberOptions.DEFAULTS)).close();
        }

        assertThat(google.faults().administrativeCalls()).containsExactly("GetSubscription");
    }

    private static Subscription.Builder ordered() {
        return deadLettering().setEnableMessageOrdering(true);
    }

    private static Delivery take(Subscriber subscriber) throws InterruptedException {
        List<Delivery> received = subscriber.receive(1, MAX_WAIT);
        assertThat(received).hasSize(1);
        return received.get(0);
    }

    private static void failEveryAttempt(Subscriber subscriber, String text) throws InterruptedException {
        for (int attempt = 1; attempt <= 5; attempt++) {
            fail(subscriber, text, attempt);
        }
    }

    private static void fail(Subscriber subscriber, String text, int attempt) throws InterruptedException {
        Delivery delivery = next(subscriber, text);
        assertThat(delivery.attempt()).isEqualTo(attempt);
        delivery.nack("failure " + attempt);
    }

    private static void succeed(Subscriber subscriber, String text, int attempt) throws InterruptedException {
        Delivery delivery = next(subscriber, text);
        assertThat(delivery.attempt()).isEqualTo(attempt);
        delivery.ack();
    }
}
