package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Broker;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;

/** A node replaces its Kafka clients now and then, or they would keep the metrics of every topic that was ever deleted. */
class KafkaClientRenewalTest extends KafkaFixture {

    private static final int SUBSCRIPTIONS_PER_RENEWAL = 1_000;

    @Test
    void aDeletedTopicIsForgottenAndAKeyStaysInOrder() throws Exception {
        Subscriber subscriber = consume(named("billing").setEnableMessageOrdering(true));
        createTopic("brief");
        Subscriber brief = consume(named("brief").setTopic(topic("brief")));
        await(broker.publish(topic("brief"), messages("one")));
        take(brief, 1);
        await(broker.deleteSubscription(subscription("brief")));
        await(broker.deleteTopic(topic("brief")));
        assertThat(hasMetricsOf("brief")).isTrue();

        createTopic("other");
        List<String> sent = new ArrayList<>();
        Broker creator = node();
        // A renewal is skipped if Kafka is slow to answer just then.
        eventually(() -> {
            CompletableFuture<?> created = createSubscriptions(creator, "s" + sent.size());
            do {
                sent.add("key" + sent.size());
                publishKeyed(sent.get(sent.size() - 1));
            } while (!created.isDone());
            await(created);
            return !hasMetricsOf("brief");
        });

        for (String text : sent) {
            Delivery delivery = take(subscriber, 1).get(0);
            assertThat(text(delivery)).isEqualTo(text);
            delivery.ack();
        }
    }

    private static CompletableFuture<?> createSubscriptions(Broker node, String prefix) {
        return CompletableFuture.allOf(IntStream.range(0, SUBSCRIPTIONS_PER_RENEWAL)
                .mapToObj(n -> node.createSubscription(
                        named(prefix + "-" + n).setTopic(topic("other")).build()))
                .toArray(CompletableFuture<?>[]::new));
    }

    private boolean hasMetricsOf(String topic) throws Exception {
        ObjectName pattern = new ObjectName("kafka.*:client-id=*,topic=" + namespace + ".shop." + topic + ".*,*");
        return !ManagementFactory.getPlatformMBeanServer()
                .queryNames(pattern, null)
                .isEmpty();
    }
}
