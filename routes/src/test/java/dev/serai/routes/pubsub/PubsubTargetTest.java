package dev.serai.routes.pubsub;

import static dev.serai.routes.testing.BridgeFixture.eventually;
import static dev.serai.routes.testing.BridgeOutFixture.countDeliveries;
import static dev.serai.routes.testing.BridgeOutFixture.message;
import static dev.serai.routes.testing.BridgeOutFixture.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.routes.bridge.BridgeStatus.State;
import dev.serai.routes.bridge.Origin;
import dev.serai.routes.testing.BridgeFixture;
import dev.serai.routes.testing.BridgeOutFixture;
import dev.serai.routes.testing.DeliveryCounts;
import dev.serai.routes.testing.SecondSerai;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PubsubTargetTest {

    private static final String TOPIC = "projects/cloud/topics/happenings";

    private final SecondSerai cloud = new SecondSerai();
    private BridgeFixture bridge;
    private BridgeOutFixture bridgeOut;

    @BeforeEach
    void open(@TempDir Path directory) {
        bridge = new BridgeFixture(directory);
        bridgeOut = new BridgeOutFixture(bridge, directory);
    }

    @AfterEach
    void close() {
        bridge.close();
        cloud.close();
    }

    @Test
    void anOutageAndARefusedMessageLeaveTheRestInOrder() throws Exception {
        PubsubMessage.Builder full = message("key1", "no room for the mark").toBuilder();
        for (int attribute = 0; attribute < 100; attribute++) {
            full.putAttributes("a" + attribute, "");
        }
        List<PubsubMessage> messages = new ArrayList<>(numbers(2_500, 2));
        messages.add(700, full.build());
        bridgeOut.start(target(TOPIC));
        bridge.awaitState(State.RUNNING);
        cloud.goDown();
        bridgeOut.publish(messages);
        bridge.awaitState(State.DOWN);
        assertThat(bridgeOut.subscription().backlogMessages()).isEqualTo(2_501);

        cloud.comeBack();
        bridgeOut.awaitAllAcked();

        assertThat(countDeliveries(arrived(2_500), 2_500)).isEqualTo(DeliveryCounts.EXACT);
        assertThat(bridge.quarantine()).singleElement().satisfies(entry -> assertThat(entry.reason())
                .contains("101 attributes"));
    }

    @Test
    void withBothDirectionsRunningEachSideGetsEachMessageOnce() throws Exception {
        bridgeOut.start(target(TOPIC), source());
        cloud.publish(List.of(message("key", "from there")));
        bridgeOut.publish(List.of(message("key", "from here").toBuilder()
                .putAttributes(Origin.MARK, "a third broker's")
                .build()));
        bridgeOut.awaitEchoes(1, 1);

        assertThat(bridge.published()).isEqualTo(2);
        assertThat(cloud.broker().topicStatus(TOPIC).join().published()).isEqualTo(2);
    }

    @Test
    void anotherTopicOfTheSameServerGetsWhatCameFromThereOnceItWouldKeepIt() throws Exception {
        cloud.broker()
                .createTopic(Topic.newBuilder().setName(TOPIC + "-copy").build())
                .join();
        bridgeOut.start(target(TOPIC + "-copy"), source());
        cloud.publish(numbers(1, 1));
        eventually().untilAsserted(() -> assertThat(bridgeOut.status("test").problem())
                .contains("has no subscription"));

        String copies = SecondSerai.SUBSCRIPTION + "-copy";
        cloud.broker()
                .createSubscription(Subscription.newBuilder()
                        .setName(copies)
                        .setTopic(TOPIC + "-copy")
                        .build())
                .join();
        eventually()
                .until(() -> cloud.broker().subscriptionStatus(copies).join().backlogMessages() == 1);
    }

    @Test
    void aBridgeOutRunsOnARemoteBroker(@TempDir Path directory) throws Exception {
        try (SecondSerai home = new SecondSerai();
                BridgeFixture remote = new BridgeFixture(
                        directory,
                        Brokers.open(
                                "grpc://127.0.0.1:" + home.port(),
                                BrokerOptions.DEFAULTS.withDataDirectory(directory)))) {
            BridgeOutFixture there = new BridgeOutFixture(remote, directory);
            there.start(target(TOPIC));
            there.publish(numbers(100, 5));

            assertThat(countDeliveries(arrived(100), 100)).isEqualTo(DeliveryCounts.EXACT);
            eventually()
                    .until(() -> home.broker()
                                    .subscriptionStatus(BridgeOutFixture.SUBSCRIPTION)
                                    .join()
                                    .backlogMessages()
                            == 0);
        }
    }

    private List<PubsubMessage> arrived(int count) throws InterruptedException {
        eventually().until(() -> cloud.status().backlogMessages() == count);
        // Closing the fixture would close the second broker.
        return new BridgeFixture(bridgeOut.directory(), cloud.broker()).take(SecondSerai.SUBSCRIPTION, count);
    }

    private String target(String topic) {
        return "pubsub: {topic: " + topic + ", options: " + cloud.options() + "}";
    }

    private String source() {
        return "pubsub: {subscription: " + SecondSerai.SUBSCRIPTION + ", options: " + cloud.options() + "}";
    }
}
