package dev.serai.kafka.client;

import dev.serai.kafka.record.LogRecord;
import dev.serai.kafka.record.TopicEntry;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** All the records that a partition has from one offset up to another. Kafka's offsets may have holes. */
public record RecordPage(long from, long to, List<LogRecord> records) {

    static RecordPage of(TopicEntry topic, long from, long to, List<ConsumerRecord<byte[], byte[]>> fetched) {
        return new RecordPage(
                from,
                to,
                fetched.stream().map(record -> LogRecord.decode(topic, record)).toList());
    }

    long weight() {
        return records.stream().mapToLong(LogRecord::weightOf).sum();
    }
}
