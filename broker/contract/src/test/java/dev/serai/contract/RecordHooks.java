package dev.serai.contract;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** Lets a test stop the Kafka clients in its namespace just as they have read some records, or are about to write one. */
public final class RecordHooks implements AutoCloseable {

    private static final Map<String, RecordHooks> BY_NAMESPACE = new ConcurrentHashMap<>();

    private final String namespace;
    private volatile Consumer<ConsumerRecord<byte[], byte[]>> onRead = record -> {};
    private volatile Consumer<ProducerRecord<byte[], byte[]>> onWrite = record -> {};

    RecordHooks(String namespace) {
        this.namespace = namespace;
    }

    /** The line of a node's Kafka settings that makes its clients call the hooks. */
    String setting() {
        BY_NAMESPACE.put(namespace, this);
        return "interceptor.classes=" + Interceptor.class.getName();
    }

    void onRead(Consumer<ConsumerRecord<byte[], byte[]>> action) {
        onRead = action;
    }

    void onWrite(Consumer<ProducerRecord<byte[], byte[]>> action) {
        onWrite = action;
    }

    /** No client calls the hooks after this. */
    @Override
    public void close() {
        BY_NAMESPACE.remove(namespace);
    }

    /** Kafka creates this from its name, so it has to find the hooks by a record's topic. */
    public static final class Interceptor
            implements ConsumerInterceptor<byte[], byte[]>, ProducerInterceptor<byte[], byte[]> {

        @Override
        public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
            records.forEach(record -> hooksOf(record.topic()).ifPresent(hooks -> hooks.onRead.accept(record)));
            return records;
        }

        @Override
        public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
            hooksOf(record.topic()).ifPresent(hooks -> hooks.onWrite.accept(record));
            return record;
        }

        @Override
        public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

        @Override
        public void configure(Map<String, ?> settings) {}

        @Override
        public void close() {}

        private static Optional<RecordHooks> hooksOf(String topic) {
            return Optional.ofNullable(BY_NAMESPACE.get(topic.substring(0, topic.indexOf('.'))));
        }
    }
}
