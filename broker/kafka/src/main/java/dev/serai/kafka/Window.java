package dev.serai.kafka;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** The records of one partition that are in memory: those that its {@link Feed} has brought, and some that wait. */
final class Window {

    private static final long MAX_KEPT_BYTES = 4 << 20;

    private final Feed feed;
    private final Queue<LogRecord> ahead = new ArrayDeque<>();
    private final Map<Long, LogRecord> kept = new LinkedHashMap<>();
    private long keptBytes;

    /** Nothing below this offset stays ahead, where it would hold up the feed. */
    private long passed;

    Window(Feed feed) {
        this.feed = feed;
    }

    void add(LogRecord fresh) {
        if (fresh.offset() < passed) {
            feed.consumed(fresh);
        } else {
            ahead.add(fresh);
        }
    }

    @Nullable
    LogRecord find(long offset) {
        passed = Math.max(passed, offset);
        while (!ahead.isEmpty() && ahead.element().offset() < offset) {
            keep(leaveAhead());
        }
        return !ahead.isEmpty() && ahead.element().offset() == offset ? ahead.element() : kept.get(offset);
    }

    /** A record that has been passed, if there was room to keep it. */
    @Nullable
    LogRecord kept(long offset) {
        return kept.get(offset);
    }

    /** Forgets the record that was just found. */
    void remove(LogRecord record) {
        passed = Math.max(passed, record.offset() + 1);
        if (!ahead.isEmpty() && ahead.element().offset() == record.offset()) {
            leaveAhead();
        }
        forget(record.offset());
    }

    void forget(long offset) {
        LogRecord old = kept.isEmpty() ? null : kept.remove(offset);
        keptBytes -= old == null ? 0 : old.weight();
    }

    /** Keeps a record if there is room. The older ones stay, since they are wanted first. */
    void keep(LogRecord record) {
        if (keptBytes + record.weight() <= MAX_KEPT_BYTES) {
            put(record);
        }
    }

    /** Keeps records that were read again, at the expense of any others. The first of them is sure to stay. */
    void keepAll(List<LogRecord> records) {
        for (LogRecord record : Lists.reverse(records)) {
            while (!kept.isEmpty() && keptBytes + record.weight() > MAX_KEPT_BYTES) {
                forget(kept.keySet().iterator().next());
            }
            put(record);
        }
    }

    /** Lets the feed go on past records that were dropped unread. */
    void skipUnowed(LongPredicate owed) {
        while (!ahead.isEmpty() && !owed.test(ahead.element().offset())) {
            leaveAhead();
        }
    }

    private void put(LogRecord record) {
        forget(record.offset());
        kept.put(record.offset(), record);
        keptBytes += record.weight();
    }

    @CanIgnoreReturnValue
    private LogRecord leaveAhead() {
        LogRecord record = ahead.remove();
        feed.consumed(record);
        return record;
    }
}
