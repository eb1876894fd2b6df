package dev.serai.kafka;

import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** All the records that a partition has from one offset up to another. Kafka's offsets may have holes. */
record Page(long from, long to, List<LogRecord> records) {

    static Page of(TopicEntry topic, long from, long to, List<ConsumerRecord<byte[], byte[]>> fetched) {
        return new Page(
                from,
                to,
                fetched.stream().map(record -> LogRecord.decode(topic, record)).toList());
    }

    long weight() {
        return records.stream().mapToLong(LogRecord::weight).sum();
    }
}
