package dev.serai.kafka.fetch;

import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.LogRecord;
import java.util.List;

/** All the records that a partition has from one offset up to the next position. Kafka's offsets may have holes. */
public record RecordPage(long from, LogPosition next, List<LogRecord> records) {

    public long to() {
        return next.offset();
    }

    /** Roughly the heap that its records take. */
    public long weight() {
        return records.stream().mapToLong(LogRecord::weightOf).sum();
    }

    /** The page of its first records, as many as fit this weight. */
    RecordPage limit(long weight) {
        int count = 0;
        for (long left = weight; count < records.size(); count++) {
            left -= LogRecord.weightOf(records.get(count));
            if (left < 0) {
                return of(from, List.copyOf(records.subList(0, count)));
            }
        }
        return this;
    }

    /** A page that ends with the last of these records, or where it begins. */
    static RecordPage of(long from, List<LogRecord> records) {
        if (records.isEmpty()) {
            return new RecordPage(from, new LogPosition(from, LogPosition.UNKNOWN_EPOCH), records);
        }
        LogRecord last = records.get(records.size() - 1);
        return new RecordPage(from, new LogPosition(last.offset() + 1, last.leaderEpoch()), records);
    }

    /** Whether it has no record, and spans no offset. */
    boolean isEmpty() {
        return records.isEmpty() && to() <= from;
    }
}
