package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.FieldMaskUtil;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Subscriber;
import dev.serai.broker.internal.catalog.ResourceMap;
import dev.serai.broker.internal.rules.Names;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CatalogTest extends BrokerFixture {

    @Test
    void anUpdateTakesEffectAndIsDurable() {
        create(named("billing"));
        publish("one");
        Subscriber subscriber = subscribe("billing");
        Topic labelled = Topic.newBuilder()
                .setName(topic("orders"))
                .putLabels("team", "pay")
                .build();
        await(broker.updateTopic(labelled, FieldMaskUtil.fromString("labels")));
        Subscription updated = await(broker.updateSubscription(
                named("billing").setRetryPolicy(backoffSeconds(5, 5)).build(),
                FieldMaskUtil.fromString("retry_policy")));

        pullOnly(subscriber, "one").nack("no");
        assertThat(pull(subscriber)).isEmpty();

        cutPower();
        assertThat(await(broker.getSubscription(subscription("billing")))).isEqualTo(updated);
        assertThat(await(broker.getTopic(topic("orders")))).isEqualTo(labelled);
    }

    @Test
    void aDeletedTopicsSubscriptionsKeepTheirBacklogAndIgnoreItsSuccessor() {
        create(named("billing"));
        List<String> oldIds = publish("old");

        await(broker.deleteTopic(topic("orders")));
        restart();
        createTopic("orders");

        assertThat(publish("new")).doesNotContainAnyElementsOf(oldIds);
        assertThat(await(broker.getSubscription(subscription("billing"))).getTopic())
                .isEqualTo(Names.DELETED_TOPIC);
        pullOnly(subscribe("billing"), "old");
    }

    @Test
    void aProjectHoldsTenThousandTopics() {
        IntStream.range(1, ResourceMap.MAX_PER_PROJECT)
                .mapToObj(n -> broker.createTopic(
                        Topic.newBuilder().setName(topic("topic-" + n)).build()))
                .toList()
                .forEach(BrokerException::await);

        refusal(
                Code.RESOURCE_EXHAUSTED,
                broker.createTopic(Topic.newBuilder().setName(topic("extra")).build()));
    }
}
