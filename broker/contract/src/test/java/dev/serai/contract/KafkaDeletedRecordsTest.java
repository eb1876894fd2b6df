package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.serai.broker.Delivery;
import dev.serai.broker.Pulls;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Someone else deletes records at the start of the log. One key puts all the messages in one partition. */
class KafkaDeletedRecordsTest extends KafkaFixture {
    @RegisterExtension
    final LoggedWarnings warnings = new LoggedWarnings();

    @Test
    void aDeletedRecordUnderAClientLeaseDoesNotHoldUpTheNextOwner() throws Exception {
        create(named("billing"));
        publishKeyed("A1");
        Pulls.Stream stream = await(broker.pulls().open(BILLING, 10, 1 << 20));
        assertThat(await(stream.next(1, 1 << 20, ofMinutes(10), true))).hasSize(1);
        publishKeyed("A2");
        broker.close();
        deleteBelow(1);

        assertThat(texts(receive(subscribeAt(node()), 1, ofSeconds(20)))).containsExactly("A2");
    }

    @Test
    void recordsDeletedBeyondWhatWasFetchedExpireWithNoFailure() throws Exception {
        create(named("billing").setRetryPolicy(backoff(60, 60)));
        // Too large for the cache, so its retry has to read it again.
        publish(message("x".repeat(5_000_000)).setOrderingKey("A"));
        Subscriber subscriber = subscribe("billing", new SubscriberOptions(1, 1 << 20, ofHours(1)));
        take(subscriber, 1).get(0).nack("later");
        Random random = new Random(1);
        for (int i = 0; i < 16; i++) {
            byte[] data = new byte[900_000];
            random.nextBytes(data);
            publish(message("").setData(ByteString.copyFrom(data)).setOrderingKey("A"));
        }
        publishKeyed("A-last");
        Delivery running = take(subscriber, 1).get(0);
        deleteBelow(17);
        advance(ofSeconds(62));
        running.ack();

        eventually(() -> {
            clock.advance(ofMillis(20));
            List<Delivery> got = receive(subscriber, 1, ofMillis(20));
            got.forEach(Delivery::ack);
            return texts(got).contains("A-last");
        });
        assertThat(warnings.count("starts again from its stored progress")).isZero();
    }

    private void deleteBelow(long offset) throws Exception {
        for (int number = 0; number < PARTITIONS; number++) {
            TopicPartition partition = new TopicPartition(namespace + ".shop.orders.1", number);
            if (kafka.listOffsets(Map.of(partition, OffsetSpec.latest()))
                            .all()
                            .get()
                            .get(partition)
                            .offset()
                    > 0) {
                kafka.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(offset)))
                        .all()
                        .get();
            }
        }
    }
}
