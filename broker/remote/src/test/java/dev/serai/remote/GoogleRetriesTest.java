package dev.serai.remote;

import static dev.serai.remote.TestSupport.BILLING;
import static dev.serai.remote.TestSupport.MAX_WAIT;
import static dev.serai.remote.TestSupport.TOPIC;
import static dev.serai.remote.TestSupport.billing;
import static dev.serai.remote.TestSupport.eventually;
import static dev.serai.remote.TestSupport.keyed;
import static dev.serai.remote.TestSupport.next;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import io.grpc.Status;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Calls that hang, and acks and renewals that Google refuses. */
@Execution(ExecutionMode.CONCURRENT) // Most of these wait for real timeouts and retry delays.
class GoogleRetriesTest extends FakeGoogleFixture {

    private static final String ACK = "Acknowledge";
    private static final String MODIFY = "ModifyAckDeadline";
    private static final String FOR_NOW = "TRANSIENT_FAILURE_ACK_ID";
    private static final String FOR_GOOD = "PERMANENT_FAILURE_INVALID_ACK_ID";

    @Test
    void anAckRefusedForNowIsSentAgainAndSoAreTheLaterOnesOfItsKey() throws InterruptedException {
        Subscriber subscriber = consume(exactlyOnce().setEnableMessageOrdering(true));
        publish("A1", "A2", "A3");
        google.faults().refuseNextId(ACK, FOR_NOW);

        for (String text : List.of("A1", "A2", "A3")) {
            next(subscriber, text).ack();
        }

        flushAcks();
        assertThat(backlog(BILLING)).isEmpty();
    }

    @Test
    void anAckRefusedForGoodIsNotSentAgain() throws InterruptedException {
        Subscriber subscriber = consume(exactlyOnce());
        publish("A1");
        google.faults().refuseNextId(ACK, FOR_GOOD);

        next(subscriber, "A1").ack();

        // This waits for the ack. If that were sent again, it would be refused for a whole minute.
        assertThat(broker.getSubscription(BILLING)).succeedsWithin(MAX_WAIT);
        assertThat(backlog(BILLING)).containsExactly("A1");
    }

    @Test
    void anAckIsSentAgainAfterEveryFailureThatPasses() throws InterruptedException {
        Subscriber subscriber = consume(billing());
        publish("A1");
        List.of(Status.INTERNAL, Status.RESOURCE_EXHAUSTED, Status.UNAVAILABLE)
                .forEach(status -> google.faults().failNext(ACK, status));

        next(subscriber, "A1").ack();

        flushAcks();
        assertThat(backlog(BILLING)).isEmpty();
    }

    @Test
    void anExactlyOnceMessageStartsOnlyOnceItsLeaseIsConfirmed() throws InterruptedException {
        Subscriber subscriber = consume(exactlyOnce().setEnableMessageOrdering(true));
        google.faults().refuseNextId(MODIFY, FOR_NOW);
        google.faults().refuseNextId(MODIFY, FOR_GOOD);

        publish("A1", "B1", "A2", "C1");

        next(subscriber, "C1");
        assertThat(subscriber.receive(1, Duration.ZERO)).isEmpty();
        advanceSeconds(2);
        next(subscriber, "A1").ack();
        next(subscriber, "A2").ack();
        advanceSeconds(2);
        assertThat(subscriber.receive(1, Duration.ZERO)).isEmpty();
    }

    @Test
    void aLeaseLastsUntilItsAckIsConfirmed() throws InterruptedException {
        Subscriber subscriber = consume(billing());
        publish("A1");
        google.faults().failAlways(ACK, Status.UNAVAILABLE);
        Delivery delivery = next(subscriber, "A1");
        clock.advance(ofSeconds(4));

        delivery.ack();
        clock.advance(ofSeconds(4));

        eventually().until(() -> calls(MODIFY) > 0);
        google.faults().recover(ACK);
        awaitBacklog(BILLING);
    }

    @Test
    void aRenewalThatHangsIsSentAgainWithinTheLease() throws InterruptedException {
        Subscriber subscriber = consume(billing());
        publish("A1");
        next(subscriber, "A1");
        google.faults().hangNext(MODIFY);

        clock.advance(ofSeconds(5));
        eventually().until(() -> calls(MODIFY) == 1);
        clock.advance(ofSeconds(2));

        eventually().until(() -> calls(MODIFY) == 2);
    }

    @Test
    void anAckThatHangsIsSentAgain() throws InterruptedException {
        Subscriber subscriber = consume(billing());
        publish("A1");
        google.faults().hangNext(ACK);

        next(subscriber, "A1").ack();

        awaitBacklog(BILLING);
    }

    @Test
    void aPublishOrAReadThatHangsIsTriedAgain() {
        google.create(billing().build());
        google.faults().hangNext("Publish");
        google.faults().hangNext("GetSubscription");

        var answers = List.of(
                broker.publish(TOPIC, List.of(keyed("A1"))),
                broker.publish(TOPIC, List.of(keyed("A2"))),
                broker.getSubscription(BILLING));

        assertThat(answers).allSatisfy(answer -> assertThat(answer).succeedsWithin(MAX_WAIT));
        assertThat(backlog(BILLING)).containsExactly("A1", "A2");
    }

    private static Subscription.Builder exactlyOnce() {
        return billing().setEnableExactlyOnceDelivery(true);
    }

    private int calls(String method) {
        return Collections.frequency(google.faults().calls(), method);
    }
}
