package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.util.Durations;
import com.google.protobuf.util.FieldMaskUtil;
import com.google.pubsub.v1.ExpirationPolicy;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.embedded.store.Keys;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

class SubscriptionLifeTest extends BrokerFixture {

    private static final ExpirationPolicy TEN_DAYS =
            ExpirationPolicy.newBuilder().setTtl(Durations.fromDays(10)).build();

    @Test
    void aSubscriptionExpiresOnlyIfToldToAndOnlyWhileUnused() {
        create(named("forever"));
        create(named("unused").setExpirationPolicy(TEN_DAYS));
        create(named("busy").setExpirationPolicy(TEN_DAYS));
        subscribe("busy");
        advance(ofDays(9));
        restart();
        assertThat(await(broker.listSubscriptions("shop"))).hasSize(3);

        advance(ofDays(1));

        assertThat(await(broker.listSubscriptions("shop")))
                .extracting(Subscription::getName)
                .containsExactly(subscription("busy"), subscription("forever"));
    }

    @Test
    void detachingDropsTheBacklogAndEndsDeliveryForGood() {
        create(named("billing"));
        publish("one");
        Subscriber subscriber = subscribe("billing");

        await(broker.detachSubscription(subscription("billing")));
        publish("two");

        assertThatThrownBy(() -> pull(subscriber)).hasMessageContaining("detached");
        cutPower();
        assertThat(await(broker.getSubscription(subscription("billing"))).getDetached())
                .isTrue();
        assertThat(status("billing").backlogMessages()).isZero();
        assertThat(topicStatus("orders").subscriptions()).isZero();
        refusal(Code.FAILED_PRECONDITION, broker.subscribe(subscription("billing"), SubscriberOptions.DEFAULTS));
        refusal(Code.FAILED_PRECONDITION, broker.detachSubscription(subscription("billing")));
        Awaitility.await().until(() -> disk.count(Keys.CHUNK) == 0);
    }

    @Test
    void aWatcherHearsOfEachChange() throws InterruptedException {
        BlockingQueue<String> heard = new LinkedBlockingQueue<>();
        try (Broker.Watch watch = broker.watchSubscriptions(heard::add)) {
            create(named("billing"));
            assertThat(heard.take()).isEqualTo(subscription("billing"));
            await(broker.updateSubscription(named("billing").build(), FieldMaskUtil.fromString("labels")));
            assertThat(heard.take()).isEqualTo(subscription("billing"));
            await(broker.deleteSubscription(subscription("billing")));
            assertThat(heard.take()).isEqualTo(subscription("billing"));
        }
    }
}
