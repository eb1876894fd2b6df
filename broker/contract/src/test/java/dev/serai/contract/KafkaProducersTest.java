package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.kafka.clients.admin.NewPartitions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Messages with no key may leave through other producers: small ones to wait for a batch to fill, and large ones apart. */
class KafkaProducersTest extends KafkaFixture {

    private static final int MESSAGES = 4_000;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void allArriveUnderTheirIdsAndAKeyInOrderEvenIfAnOperatorAddedPartitions(boolean added) throws Exception {
        Subscriber subscriber = consume(named("billing").setEnableMessageOrdering(true));
        if (added) {
            String log = namespace + ".shop.orders.1";
            kafka.createPartitions(Map.of(log, NewPartitions.increaseTo(10 * PARTITIONS)))
                    .all()
                    .get();
            eventually(() -> kafka.describeTopics(List.of(log))
                            .allTopicNames()
                            .get()
                            .get(log)
                            .partitions()
                            .size()
                    > PARTITIONS);
        }
        Broker publisher = node();

        List<CompletableFuture<List<String>>> answers = IntStream.range(0, MESSAGES)
                .mapToObj(n -> publisher.publish(topic("orders"), List.of(numbered(n))))
                .toList();

        List<String> ids = answers.stream().map(answer -> await(answer).get(0)).toList();
        assertThat(takeAll(subscriber, ids)).hasSize(MESSAGES / 10).isSorted();
        assertThat(status("billing").backlogMessages()).isZero();
    }

    @Test
    void onlyLargeMessagesWithNoKeyGoThroughTheirOwnProducer() throws Exception {
        Subscriber subscriber = consume(named("billing").setEnableMessageOrdering(true));
        // Large and small by turns, two with a key and then two without.
        List<PubsubMessage> messages = IntStream.range(0, 12)
                .mapToObj(n -> message(n + " ".repeat(n % 2 == 0 ? 500_000 : 0))
                        .setOrderingKey(n % 4 < 2 ? "key" : "")
                        .build())
                .toList();

        List<String> ids = await(broker.publish(topic("orders"), messages));

        assertThat(takeAll(subscriber, ids)).hasSize(6).isSorted();
        assertThat(recordsSentBy("large")).isEqualTo(3);
    }

    /** Checks that each numbered message comes under its id, and returns the numbers of those with a key. */
    private List<Integer> takeAll(Subscriber subscriber, List<String> ids) {
        List<Integer> keyed = new ArrayList<>();
        for (int taken = 0; taken < ids.size(); taken++) {
            Delivery delivery = take(subscriber, 1).get(0);
            int number = Integer.parseInt(text(delivery).strip());
            assertThat(delivery.messageId()).isEqualTo(ids.get(number));
            if (!delivery.message().getOrderingKey().isEmpty()) {
                keyed.add(number);
            }
            delivery.ack();
        }
        return keyed;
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

    private static PubsubMessage numbered(int number) {
        return message(number + " ".repeat(5_000))
                .setOrderingKey(number % 10 == 0 ? "key" : "")
                .build();
    }
}
