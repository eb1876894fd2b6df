package dev.serai.kafka.group;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.serai.broker.spi.LogEntry;
import dev.serai.kafka.client.PartitionFetch;
import dev.serai.kafka.record.LogRecord;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** The records of one partition that are in memory: those that its {@link PartitionFetch} has brought, and some that wait. */
final class RecordCache {

    private static final long MAX_KEPT_BYTES = 4 << 20;

    private final PartitionFetch fetch;
    private final Queue<LogRecord> ahead = new ArrayDeque<>();
    private final Map<Long, LogEntry> kept = new LinkedHashMap<>();
    private long keptBytes;

    /** Nothing below this offset stays ahead, where it would hold up the fetch. */
    private long passed;

    RecordCache(PartitionFetch fetch) {
        this.fetch = fetch;
    }

    void add(LogRecord fresh) {
        if (fresh.offset() < passed) {
            fetch.consumed(fresh);
        } else {
            ahead.add(fresh);
        }
    }

    @Nullable
    LogEntry find(long offset) {
        passed = Math.max(passed, offset);
        while (!ahead.isEmpty() && ahead.element().offset() < offset) {
            keep(leaveAhead());
        }
        return !ahead.isEmpty() && ahead.element().offset() == offset ? ahead.element() : kept.get(offset);
    }

    /** A record that has been passed, if there was room to keep it. */
    @Nullable
    LogEntry kept(long offset) {
        return kept.get(offset);
    }

    /** Forgets the record that was just found. */
    void remove(long offset) {
        passed = Math.max(passed, offset + 1);
        if (!ahead.isEmpty() && ahead.element().offset() == offset) {
            leaveAhead();
        }
        forget(offset);
    }

    void forget(long offset) {
        LogEntry old = kept.isEmpty() ? null : kept.remove(offset);
        keptBytes -= old == null ? 0 : LogRecord.weightOf(old);
    }

    /** Keeps a record if there is room. The older ones stay, since they are wanted first. */
    void keep(LogEntry record) {
        if (keptBytes + LogRecord.weightOf(record) <= MAX_KEPT_BYTES) {
            put(record);
        }
    }

    /** Keeps records that were read again, at the expense of any others. The first of them is sure to stay. */
    void keepAll(List<LogRecord> records) {
        for (LogRecord record : Lists.reverse(records)) {
            while (!kept.isEmpty() && keptBytes + LogRecord.weightOf(record) > MAX_KEPT_BYTES) {
                forget(kept.keySet().iterator().next());
            }
            put(record);
        }
    }

    /** Lets the fetch go on past records that were dropped unread. */
    void skipUnless(LongPredicate wanted) {
        while (!ahead.isEmpty() && !wanted.test(ahead.element().offset())) {
            leaveAhead();
        }
    }

    private void put(LogEntry record) {
        forget(record.offset());
        kept.put(record.offset(), record);
        keptBytes += LogRecord.weightOf(record);
    }

    @CanIgnoreReturnValue
    private LogRecord leaveAhead() {
        LogRecord record = ahead.remove();
        fetch.consumed(record);
        return record;
    }
}
