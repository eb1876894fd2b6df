package dev.serai.routes.kafka;

import static dev.serai.routes.testing.BridgeFixture.eventually;
import static dev.serai.routes.testing.EditedFile.in;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.serai.broker.StateStore;
import dev.serai.routes.bridge.BridgeStatus.State;
import dev.serai.routes.testing.BridgeOutFixture;
import dev.serai.routes.testing.EditedFile;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Edits of a bridge from Kafka that has run. */
class KafkaEditTest extends KafkaBridgeCase {

    private EditedFile file;
    private String second;

    @BeforeEach
    void runOnce() throws Exception {
        topic += Uuid.randomUuid();
        second = topic + "-second";
        kafka.create(topic, 1);
        kafka.create(second, 1);
        kafka.send(topic, 0, "first");
        file = new EditedFile(bridge, directory);
        file.start(in("edited", from(topic, "")));
        bridge.take(1);
    }

    @Test
    void aNewNameStopsTheStartAndCanGoOnFromTheOldNamesGroup() throws Exception {
        eventually().until(() -> kafka.committed("serai-edited", new TopicPartition(topic, 0)) == 1);
        file.assertStops("bridge/edited", in("new", from(topic, "")));
        file.keepOnlyTheFirstReleasesState();
        file.assertStops("bridge/edited", in("new", kafka.source("topicPattern: '" + topic + ".*'")));

        kafka.send(topic, 0, "next");
        file.start(in("new", from(topic, "confirmChange: bridge/edited, startFrom: 'group:serai-edited'")));
        assertThat(takeLast(1, 1)).containsExactly("next");
    }

    @Test
    void aTopicCanBeAddedButNeitherReplacedNorMovedToAnotherBridge() throws Exception {
        file.assertStops("source/" + second, in("edited", from(second, "")));
        kafka.send(second, 0, "added");
        file.start(in("edited", from(topic + ", " + second, "")));
        assertThat(takeLast(1, 1)).containsExactly("added");

        file.assertStops("bridge/edited", in("edited", from(topic, "")), in("split", from(second, "")));
    }

    @Test
    void aSecondBridgeUnderAnotherAddressReadsNothingUntilItIsConfirmed() throws Exception {
        String first = in("edited", from(topic, ""));
        String address = kafka.address().replace("127.0.0.1", "localhost");
        BridgeOutFixture bridgeOut = new BridgeOutFixture(bridge, directory);

        file.start(first, in("twin", kafka.source(address, "topic: " + topic)));
        eventually().until(() -> bridgeOut.status("twin").problem() != null || bridge.published() > 1);
        assertThat(bridgeOut.status("twin").problem()).contains("confirmChange: 'bridge/edited'");

        file.start(first, in("twin", kafka.source(address, "confirmChange: bridge/edited, topic: " + topic)));
        assertThat(bridge.takeText(1)).containsExactly("first");
    }

    @Test
    void aBridgeThatTheFirstReleaseLeftWaitingForItsNewTopicStarts() throws Exception {
        String later = topic + "-later";
        file.keepOnlyTheFirstReleasesState();
        overwrite("selection", "topics " + later);

        file.start(in("edited", from(later, "")));
        kafka.create(later, 1);
        kafka.send(later, 0, "next");

        assertThat(takeLast(1, 1)).containsExactly("next");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anotherAddressAndALoginForTheSameClusterChangeNothing(boolean firstRelease) throws Exception {
        if (firstRelease) {
            file.keepOnlyTheFirstReleasesState();
        }
        String login = "%s required username=\"%s\" password=\"%s\";"
                .formatted(KafkaPeer.LOGIN_MODULE, KafkaPeer.USER, KafkaPeer.PASSWORD);
        file.start(in(
                "edited",
                kafka.source(
                        kafka.saslAddress(),
                        "topic: " + topic
                                + ", options: {securityProtocol: SASL_PLAINTEXT, saslMechanism: PLAIN, saslJaasConfig: '"
                                + login + "'}")));
        kafka.send(topic, 0, "next");

        assertThat(takeLast(1, 1)).containsExactly("next");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anotherClusterIsNotReadUntilItIsConfirmed(boolean firstRelease) throws Exception {
        bridge.stop();
        // The checkpoints now say that they were made for a namesake of the topic, on another cluster.
        overwrite("topic/" + topic, Uuid.randomUuid() + " 1 present");
        overwrite("cluster", "elsewhere");
        if (firstRelease) {
            file.keepOnlyTheFirstReleasesState();
        }
        String change = "source/" + kafka.admin().describeCluster().clusterId().get();

        file.start(in("edited", from(topic, "")));
        eventually().until(() -> bridge.status().problem() != null || bridge.published() > 1);
        assertThat(bridge.status().problem()).contains("confirmChange: '" + change + "'");

        file.start(in("edited", from(topic, "startFrom: latest, confirmChange: '" + change + "'")));
        bridge.awaitState(State.RUNNING);
        kafka.send(topic, 0, "next");
        assertThat(takeLast(1, 1)).containsExactly("next");
    }

    private String from(String topics, String settings) {
        return kafka.source("topic: [" + topics + "], " + settings);
    }

    private void overwrite(String checkpoint, String value) {
        bridge.broker()
                .state()
                .write(List.of(new StateStore.Change(
                        "bridges/edited/checkpoints/kafka/" + checkpoint, ByteString.copyFromUtf8(value))))
                .join();
    }
}
