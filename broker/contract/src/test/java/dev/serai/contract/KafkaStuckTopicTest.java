package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.SeekRequest;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** Kafka does not confirm what is published to one topic. */
class KafkaStuckTopicTest extends KafkaFixture {

    private static final String KEY_OF_FIRST_PARTITION = "A";
    private static final String KEY_OF_LAST_PARTITION = "C";

    @Test
    void reportsAndSeeksOfAnotherTopicDoNotWaitForIt() throws Exception {
        create(named("billing"));
        createTopic("stuck");
        String log = namespace + ".shop.stuck.3";
        await(publishToStuck(KEY_OF_FIRST_PARTITION));
        // The producer still knows partitions that Kafka no longer has.
        kafka.deleteTopics(List.of(log)).all().get();
        kafka.createTopics(List.of(new NewTopic(log, 1, (short) 1))).all().get();
        eventually(() -> isEmpty(new TopicPartition(log, 0)));
        CompletableFuture<List<String>> waiting = publishToStuck(KEY_OF_LAST_PARTITION);

        publish("one");
        assertThat(status("billing").backlogMessages()).isOne();
        await(broker.topicStatus(topic("orders")));
        await(broker.seek(SeekRequest.newBuilder()
                .setSubscription(BILLING)
                .setTime(Timestamps.EPOCH)
                .build()));

        assertThat(waiting).isNotDone();
        kafka.createPartitions(Map.of(log, NewPartitions.increaseTo(PARTITIONS)))
                .all()
                .get();
    }

    private boolean isEmpty(TopicPartition partition) {
        return kafka.listOffsets(Map.of(partition, OffsetSpec.latest()))
                .partitionResult(partition)
                .toCompletionStage()
                .handle((end, unknown) -> unknown == null && end.offset() == 0)
                .toCompletableFuture()
                .join();
    }

    private CompletableFuture<List<String>> publishToStuck(String key) {
        return broker.publish(
                topic("stuck"), List.of(message("stuck").setOrderingKey(key).build()));
    }
}
