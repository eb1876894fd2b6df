package dev.serai.routes.kafka;

import static dev.serai.routes.kafka.KafkaPeer.MAIN;
import static dev.serai.routes.kafka.KafkaPeer.SPARE;
import static dev.serai.routes.testing.BridgeOutFixture.numbers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.routes.bridge.BridgeStatus.State;
import dev.serai.routes.testing.BridgeOutFixture;
import dev.serai.routes.testing.DeliveryCounts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Bridges in and out while Kafka's brokers stop and start. These tests have their own cluster, and run one at a time. */
@Execution(ExecutionMode.SAME_THREAD)
class KafkaOutageTest extends KafkaBridgeCase {

    private static final String SHORT_TIMEOUTS = "options: {default.api.timeout.ms: 500, reconnectBackoffMaxMs: 100}";

    @AutoClose
    private static KafkaPeer ownCluster;

    @BeforeAll
    static void startCluster() throws Exception {
        ownCluster = KafkaPeer.withSpare();
    }

    @BeforeEach
    void useOwnCluster() {
        kafka = ownCluster;
    }

    @Test
    void anOutageShowsInHealthAndLosesNothing() throws Exception {
        kafka.create(topic, 1);
        kafka.send(topic, 0, "before");
        start(SHORT_TIMEOUTS);
        assertThat(bridge.takeText(1)).containsExactly("before");
        bridge.awaitState(State.RUNNING);

        kafka.stop(MAIN);
        try {
            awaitProblem("Kafka at " + kafka.address() + " does not answer");
            // A bridge also starts, and keeps trying, with its source down.
            start(SHORT_TIMEOUTS);
            awaitProblem("does not answer");
        } finally {
            kafka.start(MAIN);
        }
        kafka.send(topic, 0, "after");

        assertThat(takeLast(1, 1)).containsExactly("after");
        bridge.awaitState(State.RUNNING);
        assertThat(bridge.gaps()).isEmpty();
    }

    @Test
    void aPartitionWithoutALeaderShowsInHealthWhileTheOthersFlow() throws Exception {
        kafka.start(SPARE);
        try {
            kafka.create(new NewTopic(topic, Map.of(0, List.of(MAIN), 1, List.of(SPARE))));
            start(SHORT_TIMEOUTS);
            bridge.awaitState(State.RUNNING);
        } finally {
            kafka.stop(SPARE);
        }

        awaitProblem("No Kafka broker answers for " + topic + "-1.");
        kafka.send(topic, 0, "flows");

        assertThat(bridge.takeText(1)).containsExactly("flows");
    }

    @Test
    void afterAnUncleanElectionTheRecordsThatReuseOffsetsArriveToo() throws Exception {
        String source = kafka.source(kafka.bothAddresses(), "topic: " + topic);
        List<PubsubMessage> messages = new ArrayList<>();
        kafka.start(SPARE);
        try {
            kafka.create(new NewTopic(topic, Map.of(0, List.of(SPARE, MAIN))));
            kafka.send(topic, 0, "on both");
            kafka.stop(MAIN);
            kafka.send(topic, 0, "doomed 1", "doomed 2");
            bridge.start(source);
            messages.addAll(bridge.take(3));
            bridge.stop();
        } finally {
            kafka.stop(SPARE);
            kafka.start(MAIN);
        }
        kafka.admin()
                .electLeaders(ElectionType.UNCLEAN, Set.of(new TopicPartition(topic, 0)))
                .all()
                .get();
        kafka.send(topic, 0, "new 1", "new 2", "new 3");

        bridge.start(source);
        messages.addAll(bridge.take(3));

        assertDistinct(messages, "on both", "doomed 1", "doomed 2", "new 1", "new 2", "new 3");
        assertThat(bridge.gaps()).singleElement(STRING).contains("cut " + topic + "-0 back to offset 1");
    }

    @Test
    void aBridgeOutLosesAndReordersNothingWhenALeaderIsAwayPastItsDeliveryTimeout() throws Exception {
        BridgeOutFixture bridgeOut = new BridgeOutFixture(bridge, directory);
        List<PubsubMessage> messages = numbers(3_000, 2);
        kafka.start(SPARE);
        try {
            kafka.create(new NewTopic(topic, Map.of(0, List.of(SPARE))));
            bridgeOut.start("kafka: {brokers: '" + kafka.address() + "', topic: " + topic
                    + ", options: {batch.size: 1000, request.timeout.ms: 1000, delivery.timeout.ms: 1000}}");
            bridgeOut.publish(messages.subList(0, 100));
            bridgeOut.awaitAllAcked();
            kafka.stop(SPARE);
            bridgeOut.publish(messages.subList(100, 3_000));
            awaitProblem("Kafka did not take a record");
            assertThat(bridgeOut.subscription().backlogMessages()).isEqualTo(2_900);

            kafka.start(SPARE);
            bridgeOut.awaitAllAcked();
            assertThat(countDeliveries(3_000))
                    .extracting(DeliveryCounts::lost, DeliveryCounts::reordered)
                    .containsExactly(0, 0);
        } finally {
            kafka.delete(topic);
            kafka.stop(SPARE);
        }
    }
}
