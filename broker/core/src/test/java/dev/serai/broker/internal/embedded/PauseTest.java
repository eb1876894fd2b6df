package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.ExpirationPolicy;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.Finding;
import dev.serai.broker.admin.Finding.Cause;
import dev.serai.broker.internal.embedded.store.Keys;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a pause has to do with storage and time. The contract tests have its rules of delivery. */
class PauseTest extends PullFixture {

    private static final String BILLING = subscription("billing");

    @Test
    void aPauseAndItsEndSurviveALossOfPower() {
        create(named("billing"));
        publish("one");
        await(broker.admin().pause(BILLING));

        cutPower();
        assertThat(status("billing").pausedSince()).isEqualTo(START);
        assertThat(pull(subscribe("billing"))).isEmpty();

        await(broker.admin().resume(BILLING));
        cutPower();
        pullOnly(subscribe("billing"), "one");
    }

    @Test
    void whatWasPrefetchedIsNoSuspectOfCrashesDuringThePause() {
        create(named("billing"));
        publish("one");
        for (int crashes = 0; crashes < 2; crashes++) {
            subscribe("billing");
            assertThat(status("billing").inFlight()).isOne();
            await(broker.admin().pause(BILLING));
            cutPower();
            await(broker.admin().resume(BILLING));
        }

        assertThat(pullOnly(subscribe("billing"), "one").isolated()).isFalse();
    }

    @Test
    void aDeletionLeavesNoRecordOfIt() {
        create(named("billing"));
        await(broker.admin().pause(BILLING));
        assertThat(disk.count(Keys.PAUSED)).isOne();

        await(broker.deleteSubscription(BILLING));

        assertThat(disk.count(Keys.PAUSED)).isZero();
    }

    @Test
    void theTimeToLiveStartsAgainWhenThePauseEnds() {
        create(named("billing")
                .setExpirationPolicy(ExpirationPolicy.newBuilder().setTtl(Durations.fromDays(10))));
        await(broker.admin().pause(BILLING));
        advance(ofDays(30));
        await(broker.admin().resume(BILLING));

        advance(ofDays(9));
        assertThat(await(broker.listSubscriptions("shop"))).hasSize(1);
        advance(ofDays(1));
        assertThat(await(broker.listSubscriptions("shop"))).isEmpty();
    }

    @Test
    void whyWarnsBeforeRetentionTakesAMessage() {
        create(named("billing"));
        Subscriber subscriber = subscribe("billing");
        await(broker.admin().pause(BILLING));
        publish("one");

        advance(ofDays(6));
        List<Finding> findings = await(broker.admin().why(BILLING)).findings();
        assertThat(findings).extracting(Finding::cause).containsExactly(Cause.PAUSED, Cause.EXPIRING);
        assertThat(findings.get(1).summary()).contains("expires in 1d");
        assertThat(findings.get(1).nextStep()).startsWith("End the pause");

        advance(ofDays(2));
        assertThat(status("billing").expired()).isOne();
        await(broker.admin().resume(BILLING));
        assertThat(pull(subscriber)).isEmpty();
    }
}
