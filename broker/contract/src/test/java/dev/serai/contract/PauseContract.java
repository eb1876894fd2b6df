package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.FieldMask;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.SeekRequest;
import com.google.rpc.Code;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.Finding;
import dev.serai.broker.admin.Finding.Cause;
import dev.serai.broker.admin.SubscriptionReport;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What pausing a subscription does, on every backend that has the Admin API. */
abstract class PauseContract extends ContractFixture {

    static final String BILLING = subscription("billing");

    @BeforeEach
    void createBilling() {
        // A client learns the server's count of attempts only under a dead-letter policy.
        create(named("billing").setEnableMessageOrdering(true).setDeadLetterPolicy(deadLetters()));
    }

    @Test
    void whatIsPrefetchedGoesBackAtNoCostAndWhatRunsIsSettled() {
        Subscriber subscriber = subscribe("billing");
        publishKeyed("A1", "A2", "B1", "C1", "C2");
        List<Delivery> running = take(subscriber, 2);

        pause();
        expect(subscriber);
        assertThat(running.get(0).ack()).isTrue();
        assertThat(running.get(1).release()).isTrue();
        publishKeyed("D1");
        advance(ofSeconds(30));
        expect(subscriber);
        assertThat(status("billing").inFlight()).isZero();

        resume();
        assertThat(expect(subscriber, "A2", "B1", "C1", "D1")).allMatch(delivery -> delivery.attempt() == 1);
    }

    @Test
    void aConsumerThatComesLaterWaitsAndASiblingGoesOn() {
        Subscriber shipping = consume(named("shipping"));
        pause();
        publish("one");

        Subscriber billing = subscribe("billing");
        only(shipping, "one");
        assertThat(status("billing").inFlight()).isZero();
        expect(billing);

        resume();
        only(billing, "one");
    }

    @Test
    void bothCallsCanBeRepeatedAndThePauseKeepsItsTime() {
        resume();
        pause();
        advance(ofSeconds(4));
        pause();
        assertThat(status("billing").pausedSince()).isEqualTo(START);

        resume();
        resume();
        assertThat(status("billing").pausedSince()).isNull();
    }

    @Test
    void itOutlastsAnUpdateAndASeekButNotADeletion() {
        publish("one");
        pause();

        await(broker.updateSubscription(
                named("billing").setAckDeadlineSeconds(20).build(),
                FieldMask.newBuilder().addPaths("ack_deadline_seconds").build()));
        seek("billing", SeekRequest.newBuilder().setTime(Timestamps.EPOCH));
        assertThat(status("billing").pausedSince()).isEqualTo(START);

        await(broker.deleteSubscription(BILLING));
        Subscriber subscriber = consume(named("billing"));
        publish("two");
        only(subscriber, "two");
    }

    @Test
    void whyCallsItPausedAndNothingStuck() {
        await(broker.updateSubscription(
                named("billing").setRetryPolicy(backoff(600, 600)).build(),
                FieldMask.newBuilder().addPaths("retry_policy").build()));
        Subscriber subscriber = subscribe("billing");
        publishKeyed("A1");
        only(subscriber, "A1").nack("no stock");
        publishKeyed("A2");
        assertThat(why().verdict().cause()).isEqualTo(Cause.KEY_BLOCKED);

        pause();
        clock.advance(ofMinutes(3));

        SubscriptionReport report = why();
        assertThat(report.status().pausedSince()).isEqualTo(START);
        assertThat(report.verdict().cause()).isEqualTo(Cause.PAUSED);
        assertThat(report.verdict().summary()).contains("since 2026-03-04T05:06:07Z, for 3m", "expires in 6d 23h");
        assertThat(report.verdict().nextStep()).endsWith("serai resume " + BILLING);
        assertThat(report.findings())
                .anyMatch(finding -> finding.cause() == Cause.KEY_BLOCKED)
                .noneMatch(finding -> finding.severity() == Finding.Severity.STUCK);
    }

    @Test
    void mistakesGetPubsubsCodes() {
        assertThat(refusal(Code.NOT_FOUND, broker.admin().pause(subscription("biling"))))
                .contains("billing");
        refusal(Code.NOT_FOUND, broker.admin().resume(subscription("biling")));
        refusal(Code.INVALID_ARGUMENT, broker.admin().pause("no name"));

        await(broker.detachSubscription(BILLING));
        refusal(Code.FAILED_PRECONDITION, broker.admin().pause(BILLING));
    }

    private SubscriptionReport why() {
        settle();
        return await(broker.admin().why(BILLING));
    }

    final void pause() {
        await(broker.admin().pause(BILLING));
    }

    final void resume() {
        await(broker.admin().resume(BILLING));
    }
}
