package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;

/** Large messages with no key, which have a producer of their own. */
class KafkaLargePublishTest extends KafkaFixture {

    private static final int MESSAGES = 12;

    @Test
    void onlyTheyGoApartSoAllArriveUnderTheirIdsAndAKeyInOrder() throws Exception {
        Subscriber subscriber = consume(named("billing").setEnableMessageOrdering(true));
        List<PubsubMessage> messages = IntStream.range(0, MESSAGES)
                .mapToObj(KafkaLargePublishTest::numbered)
                .toList();

        List<String> ids = await(broker.publish(topic("orders"), messages));

        List<Integer> keyed = new ArrayList<>();
        for (int taken = 0; taken < MESSAGES; taken++) {
            Delivery delivery = take(subscriber, 1).get(0);
            int number = Integer.parseInt(text(delivery).strip());
            assertThat(delivery.messageId()).isEqualTo(ids.get(number));
            if (!delivery.message().getOrderingKey().isEmpty()) {
                keyed.add(number);
            }
            delivery.ack();
        }
        assertThat(keyed).hasSize(MESSAGES / 2).isSorted();
        assertThat(recordsSentBy("large")).isEqualTo(MESSAGES / 4);
    }

    /** Large and small by turns, two with a key and then two without. */
    private static PubsubMessage numbered(int number) {
        return message(number + " ".repeat(number % 2 == 0 ? 500_000 : 0))
                .setOrderingKey(number % 4 < 2 ? "key" : "")
                .build();
    }

    private long recordsSentBy(String role) throws JMException {
        MBeanServer metrics = ManagementFactory.getPlatformMBeanServer();
        ObjectName pattern =
                new ObjectName("kafka.producer:type=producer-metrics,client-id=" + namespace + "-*-" + role);
        long sent = 0;
        for (ObjectName producer : metrics.queryNames(pattern, null)) {
            sent += ((Number) metrics.getAttribute(producer, "record-send-total")).longValue();
        }
        return sent;
    }
}
