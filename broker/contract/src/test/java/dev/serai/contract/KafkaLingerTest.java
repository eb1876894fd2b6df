package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Many small publishes that are not awaited, of which those with no key wait for a batch to fill. */
class KafkaLingerTest extends KafkaFixture {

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
        assertThat(keyed).hasSize(MESSAGES / 10).isSorted();
        assertThat(status("billing").backlogMessages()).isZero();
    }

    private static PubsubMessage numbered(int number) {
        return message(number + " ".repeat(5_000))
                .setOrderingKey(number % 10 == 0 ? "key" : "")
                .build();
    }
}
