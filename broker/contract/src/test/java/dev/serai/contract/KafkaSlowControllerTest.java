package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.contract.ContractFixture.messages;
import static dev.serai.contract.ContractFixture.named;
import static dev.serai.contract.ContractFixture.take;
import static dev.serai.contract.ContractFixture.texts;
import static dev.serai.contract.ContractFixture.topic;
import static dev.serai.contract.ContractFixture.topicNamed;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.Topic;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.Subscriber;
import dev.serai.interop.LocalKafka;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.test.KafkaClusterTestKit;
import org.apache.kafka.server.policy.CreateTopicPolicy;
import org.junit.jupiter.api.Test;

/** Kafka's controller takes long to create a topic. */
public final class KafkaSlowControllerTest {

    private static final CompletableFuture<Boolean> ASKED = new CompletableFuture<>();
    private static final CompletableFuture<Boolean> MAY_ANSWER = new CompletableFuture<>();

    @Test
    void aNodeGoesOnDeliveringMeanwhile() throws Exception {
        try (KafkaClusterTestKit kafka =
                        LocalKafka.start(Map.of("create.topic.policy.class.name", SlowPolicy.class.getName()));
                Broker node = Brokers.open(SharedKafka.uri(kafka.bootstrapServers(), "test", 1))) {
            await(node.createTopic(topicNamed("orders").build()));
            await(node.createSubscription(named("billing").build()));
            Subscriber subscriber = KafkaFixture.subscribeAt(node);
            await(node.publish(topic("orders"), messages("before")));
            take(subscriber, 1).get(0).ack();
            CompletableFuture<Topic> slow = node.createTopic(topicNamed("slow").build());
            try {
                ASKED.join();

                await(node.publish(topic("orders"), messages("one")));
                assertThat(KafkaFixture.statusAt(node).backlogMessages()).isOne();
                assertThat(texts(take(subscriber, 1))).containsExactly("one");
                assertThat(slow).isNotDone();
            } finally {
                MAY_ANSWER.complete(true);
            }
            await(slow);
        }
    }

    /** Kafka creates this from its name. */
    public static final class SlowPolicy implements CreateTopicPolicy {

        @Override
        public void validate(RequestMetadata request) {
            if (request.topic().contains("slow")) {
                ASKED.complete(true);
                MAY_ANSWER.join();
            }
        }

        @Override
        public void configure(Map<String, ?> settings) {}

        @Override
        public void close() {}
    }
}
