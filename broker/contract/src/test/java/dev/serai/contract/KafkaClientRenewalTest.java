package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Subscriber;
import java.lang.management.ManagementFactory;
import java.util.stream.IntStream;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;

/** A node replaces its Kafka clients now and then, or they would keep the metrics of every topic that was ever deleted. */
class KafkaClientRenewalTest extends KafkaFixture {

    private static final int SUBSCRIPTIONS_PER_RENEWAL = 1_000;

    @Test
    void aDeletedTopicIsForgottenAndAnotherGoesOn() throws Exception {
        Subscriber subscriber = consume(named("billing"));
        createTopic("brief");
        Subscriber brief = consume(named("brief").setTopic(topic("brief")));
        await(broker.publish(topic("brief"), messages("one")));
        take(brief, 1);
        await(broker.deleteSubscription(subscription("brief")));
        await(broker.deleteTopic(topic("brief")));
        assertThat(hasMetricsOf("brief")).isTrue();

        publish("before");
        only(subscriber, "before").ack();

        createTopic("other");
        IntStream.range(0, SUBSCRIPTIONS_PER_RENEWAL)
                .mapToObj(n -> broker.createSubscription(
                        named("other-" + n).setTopic(topic("other")).build()))
                .toList()
                .forEach(created -> await(created));

        eventually(() -> !hasMetricsOf("brief"));
        publish("after");
        only(subscriber, "after");
    }

    private boolean hasMetricsOf(String topic) throws Exception {
        ObjectName pattern = new ObjectName("kafka.*:client-id=*,topic=" + namespace + ".shop." + topic + ".*,*");
        return !ManagementFactory.getPlatformMBeanServer()
                .queryNames(pattern, null)
                .isEmpty();
    }
}
