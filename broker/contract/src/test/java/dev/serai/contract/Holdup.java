package dev.serai.contract;

import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** Lets a test stop a node's Kafka clients just as they have read some records, or are about to write one. */
public final class Holdup implements ConsumerInterceptor<byte[], byte[]>, ProducerInterceptor<byte[], byte[]> {

    static final String SETTING = "interceptor.classes=" + Holdup.class.getName();

    private static volatile Consumer<ConsumerRecord<byte[], byte[]>> onRead = record -> {};
    private static volatile Consumer<ProducerRecord<byte[], byte[]>> onWrite = record -> {};

    static void onRead(Consumer<ConsumerRecord<byte[], byte[]>> action) {
        onRead = action;
    }

    static void onWrite(Consumer<ProducerRecord<byte[], byte[]>> action) {
        onWrite = action;
    }

    static void reset() {
        onRead(record -> {});
        onWrite(record -> {});
    }

    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
        records.forEach(onRead);
        return records;
    }

    @Override
    public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
        onWrite.accept(record);
        return record;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
