package dev.serai.kafka.group;

import com.google.common.collect.Lists;
import dev.serai.broker.internal.memory.Reservation;
import dev.serai.broker.spi.LogEntry;
import dev.serai.kafka.fetch.RecordPage;
import dev.serai.kafka.fetch.ReservedPage;
import dev.serai.kafka.record.LogRecord;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The records of one partition that are in memory: those that were fetched ahead, the last page that was read again, and
 * some that are likely to be needed later. The first two come with their memory. The others stay only if the budget has room.
 */
final class RecordCache {

    private static final long MAX_KEPT_BYTES = 4 << 20;

    /** Says whether a page has to go. */
    interface PageExpiry {
        /** The fraction is how much of the page has been delivered. */
        boolean isOver(Duration age, double fractionDone);
    }

    /** The memory of the wanted records of a page, which spans the offsets from {@code from} up to {@code to}. */
    private record PageMemory(Reservation reservation, long bytes, long from, long to, long sinceNanos) {

        static PageMemory of(ReservedPage reserved, List<LogRecord> wanted) {
            RecordPage page = reserved.page();
            long bytes = wanted.stream().mapToLong(LogRecord::weightOf).sum();
            reserved.memory().release(page.weight() - bytes);
            return new PageMemory(reserved.memory(), bytes, page.from(), page.to(), System.nanoTime());
        }

        boolean isOver(PageExpiry expiry, long firstLeft) {
            return expiry.isOver(
                    Duration.ofNanos(System.nanoTime() - sinceNanos),
                    (double) (firstLeft - from) / (double) (to - from));
        }
    }

    private final Queue<LogRecord> ahead = new ArrayDeque<>();
    private final Queue<PageMemory> aheadMemory = new ArrayDeque<>();
    private final Map<Long, LogEntry> again = new LinkedHashMap<>();
    private final Map<Long, LogEntry> kept = new LinkedHashMap<>();
    private final Reservation keptMemory;
    private @Nullable PageMemory againMemory;
    private long aheadBytes;
    private long keptBytes;

    /** What {@link #keptMemory} holds. It shrinks only in {@link #trim}, since all threads share the budget's lock. */
    private long reservedBytes;

    /** Nothing below this offset stays ahead, where it would hold up the fetch. */
    private long passed;

    RecordCache(Reservation keptMemory) {
        this.keptMemory = keptMemory;
    }

    long aheadBytes() {
        return aheadBytes;
    }

    /** Takes the wanted records of the next page, and the page's memory. */
    void addAhead(ReservedPage page, List<LogRecord> wanted) {
        PageMemory memory = PageMemory.of(page, wanted);
        aheadMemory.add(memory);
        aheadBytes += memory.bytes();
        wanted.stream().filter(record -> record.offset() >= passed).forEach(ahead::add);
    }

    /** The same for a page that was read again, after {@link #makeRoomToReadAgain}. */
    void addAgain(ReservedPage page, List<LogRecord> wanted) {
        againMemory = PageMemory.of(page, wanted);
        for (LogRecord record : wanted) {
            forget(record.offset());
            again.put(record.offset(), record);
        }
    }

    /** Gives back the last page that was read again. What is left of it is needed soon, and so displaces other records. */
    void makeRoomToReadAgain() {
        List<LogEntry> left = List.copyOf(again.values());
        dropAgain();
        for (LogEntry record : Lists.reverse(left)) {
            while (!kept.isEmpty() && !reserveFor(record)) {
                forget(kept.keySet().iterator().next());
            }
            keep(record);
        }
    }

    @Nullable
    LogEntry find(long offset) {
        passed = Math.max(passed, offset);
        while (!ahead.isEmpty() && ahead.element().offset() < offset) {
            keep(ahead.remove());
        }
        return !ahead.isEmpty() && ahead.element().offset() == offset ? ahead.element() : findPassed(offset);
    }

    /** A record that is not ahead. */
    @Nullable
    LogEntry findPassed(long offset) {
        LogEntry record = kept.get(offset);
        return record != null ? record : again.get(offset);
    }

    /** Forgets the record that was just found. */
    void remove(long offset) {
        passed = Math.max(passed, offset + 1);
        if (!ahead.isEmpty() && ahead.element().offset() == offset) {
            ahead.remove();
        }
        forget(offset);
    }

    void forget(long offset) {
        if (!again.isEmpty()) {
            again.remove(offset);
        }
        LogEntry old = kept.isEmpty() ? null : kept.remove(offset);
        if (old != null) {
            keptBytes -= LogRecord.weightOf(old);
        }
    }

    /** Keeps a record if there is room. The older ones stay, since they are wanted first. */
    void keep(LogEntry record) {
        if (reserveFor(record)) {
            forget(record.offset());
            kept.put(record.offset(), record);
            keptBytes += LogRecord.weightOf(record);
        }
    }

    /** Passes over records that have left the backlog unread, and gives back the memory that is no longer used. */
    void trim(LongPredicate wanted) {
        while (!ahead.isEmpty() && !wanted.test(ahead.element().offset())) {
            ahead.remove();
        }
        while (!aheadMemory.isEmpty()
                && (ahead.isEmpty()
                        || aheadMemory.element().to() <= ahead.element().offset())) {
            PageMemory done = aheadMemory.remove();
            done.reservation().close();
            aheadBytes -= done.bytes();
        }
        if (again.isEmpty()) {
            dropAgain();
        }
        releaseUnused();
    }

    void dropKept() {
        kept.clear();
        keptBytes = 0;
        releaseUnused();
    }

    /** Drops the page that was read again if it has expired, and returns whether it did. */
    boolean dropAgainIf(PageExpiry expiry) {
        boolean over = againMemory != null
                && !again.isEmpty()
                && againMemory.isOver(expiry, again.keySet().iterator().next());
        if (over) {
            dropAgain();
        }
        return over;
    }

    /** Drops all that is ahead if its first page has expired, and returns the offset to fetch from again. */
    OptionalLong dropAheadIf(PageExpiry expiry) {
        if (ahead.isEmpty()
                || !aheadMemory.element().isOver(expiry, ahead.element().offset())) {
            return OptionalLong.empty();
        }
        long first = ahead.element().offset();
        trim(offset -> false);
        return OptionalLong.of(first);
    }

    void clear() {
        again.clear();
        dropKept();
        trim(offset -> false);
    }

    private boolean reserveFor(LogEntry record) {
        long needed = keptBytes + LogRecord.weightOf(record);
        if (needed > reservedBytes && needed <= MAX_KEPT_BYTES && keptMemory.tryGrow(needed - reservedBytes)) {
            reservedBytes = needed;
        }
        return needed <= reservedBytes;
    }

    private void releaseUnused() {
        if (reservedBytes > keptBytes) {
            keptMemory.release(reservedBytes - keptBytes);
            reservedBytes = keptBytes;
        }
    }

    private void dropAgain() {
        if (againMemory != null) {
            again.clear();
            againMemory.reservation().close();
            againMemory = null;
        }
    }
}
