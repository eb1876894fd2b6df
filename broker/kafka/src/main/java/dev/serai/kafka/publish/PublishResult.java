package dev.serai.kafka.publish;

import com.google.common.collect.Lists;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.memory.Reservation;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.record.TopicEntry;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.jspecify.annotations.Nullable;

/** Gathers Kafka's answers to the records of one publish, and then releases its memory. */
final class PublishResult {

    /** Completes once every record has its answer. */
    final CompletableFuture<List<String>> ids = new CompletableFuture<>();

    private final TopicEntry topic;
    private final RecordMetadata[] stored;
    private final Reservation memory;
    private int missing;
    private volatile @Nullable BrokerException failure;

    PublishResult(TopicEntry topic, int records, Reservation memory) {
        this.memory = memory;
        this.topic = topic;
        stored = new RecordMetadata[records];
        missing = records;
    }

    Callback of(int index) {
        return (metadata, cause) -> {
            if (cause != null) {
                failed(cause);
            } else if (metadata.partition() < topic.partitions()) {
                succeeded(index, metadata);
            } else {
                failed(new BrokerException(
                        Code.UNAVAILABLE,
                        "Partitions were just added to " + topic.log()
                                + ", and Serai does not read those: publish again."));
            }
        };
    }

    /** Throws the first failure, if there has been one. */
    void check() {
        BrokerException first = failure;
        if (first != null) {
            throw first;
        }
    }

    synchronized void failed(Throwable cause) {
        if (failure == null) {
            BrokerException why = KafkaFailures.of(cause);
            failure = new BrokerException(why.code(), why.getMessage() + " Some of the messages may be stored.");
        }
        countDown();
    }

    private synchronized void succeeded(int index, RecordMetadata metadata) {
        stored[index] = metadata;
        countDown();
    }

    private void countDown() {
        if (--missing > 0) {
            return;
        }
        memory.close();
        if (failure == null) {
            ids.complete(Lists.transform(
                    Arrays.asList(stored), metadata -> topic.messageId(metadata.partition(), metadata.offset())));
        } else {
            ids.completeExceptionally(failure);
        }
    }
}
