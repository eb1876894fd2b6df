package dev.serai.routes.kafka;

import static dev.serai.routes.testing.BridgeFixture.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.StateStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** What the bridge reports, and where it goes on, when Kafka no longer has what a checkpoint points to. */
class KafkaGapsTest extends KafkaBridgeCase {

    @Test
    void recordsDeletedBeforeTheyWereReadAreReported() throws Exception {
        kafka.create(topic, 1);
        kafka.send(topic, 0, "read");
        start();
        assertThat(bridge.takeText(1)).containsExactly("read");
        bridge.stop();
        kafka.send(topic, 0, "lost", "lost too", "kept");
        kafka.admin()
                .deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(3)))
                .all()
                .get();

        start();

        assertThat(takeLast(1, 1)).containsExactly("kept");
        assertThat(bridge.gaps())
                .containsExactly("Offsets 1 to 2 of " + topic + "-0 were deleted from Kafka before they were read.");
    }

    @Test
    void aTopicRecreatedWhileStoppedIsReportedAndReadFromItsBeginning() throws Exception {
        kafka.create(topic, 2);
        kafka.send(topic, 0, "old");
        start();
        List<PubsubMessage> messages = new ArrayList<>(bridge.take(1));
        bridge.stop();
        kafka.delete(topic);
        kafka.create(topic, 1);
        kafka.send(topic, 0, "new 0", "new 1");

        start();
        messages.addAll(bridge.take(2));

        assertDistinct(messages, "old", "new 0", "new 1");
        assertThat(bridge.gaps()).singleElement(STRING).contains("was recreated", topic + "-0 at 1");
        eventually().until(() -> bridge.status().lagByPart().keySet().equals(Set.of(topic + "-0")));
    }

    @Test
    void aTopicRecreatedBetweenTwoChecksIsNotReadAtTheOldOffsets() throws Exception {
        kafka.create(topic, 1);
        kafka.send(topic, 0, "old");
        // The slow retry lets the new topic outgrow the checkpoint before the consumer finds it.
        bridge.start("kafka: {brokers: '%s', topic: %s, checkInterval: 1h, options: {retryBackoffMs: 1000}}"
                .formatted(kafka.address(), topic));
        List<PubsubMessage> messages = new ArrayList<>(bridge.take(1));

        kafka.delete(topic);
        kafka.create(topic, 1);
        kafka.send(topic, 0, "new 0", "new 1", "new 2");
        messages.addAll(bridge.take(3));

        assertDistinct(messages, "old", "new 0", "new 1", "new 2");
        assertThat(bridge.gaps()).singleElement(STRING).contains("was recreated");
    }

    @Test
    void aDeletedTopicIsReportedOnceAndNotBroughtBack() throws Exception {
        kafka.create(topic, 1);
        kafka.send(topic, 0, "read");
        start();
        assertThat(takeLast(1, 0)).containsExactly("read");

        kafka.delete(topic);
        eventually().until(() -> !bridge.gaps().isEmpty());
        assertThat(bridge.status().lagByPart()).isEmpty();
        start();
        awaitProblem("no topic " + topic);

        assertThat(kafka.admin().listTopics().names().get()).doesNotContain(topic);
        kafka.create(topic, 1);
        kafka.send(topic, 0, "again");
        assertThat(takeLast(1, 1)).containsExactly("again");
        assertThat(bridge.gaps()).filteredOn(gap -> gap.contains("was deleted")).hasSize(1);
    }

    @Test
    void aPositionPastTheEndIsReportedAndSkipsNothing() throws Exception {
        kafka.create(topic, 1);
        kafka.send(topic, 0, "a", "b");
        start();
        bridge.take(2);
        bridge.stop();
        String checkpoint = "bridges/test/checkpoints/kafka/position/" + topic + "/0";
        bridge.broker()
                .state()
                .write(List.of(new StateStore.Change(checkpoint, ByteString.copyFromUtf8("50 -1"))))
                .join();

        start();

        assertThat(takeLast(2, 2)).containsExactly("a", "b");
        assertThat(bridge.gaps()).singleElement(STRING).contains("no longer leads to offset 50");
    }
}
