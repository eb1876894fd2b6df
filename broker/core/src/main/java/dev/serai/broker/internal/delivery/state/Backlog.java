package dev.serai.broker.internal.delivery.state;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.primitives.Longs;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * The unacked offsets of a subscription: all from its cursor to the end of the log, and the gaps that acks have left
 * below the cursor. A publish changes nothing that is stored, acks in order move only the cursor, and one stuck
 * message is one bit however many are acked behind it.
 */
public final class Backlog {

    private final OffsetSet gaps;
    private final Set<Long> changedPages = new HashSet<>();
    private long cursor;
    private long end;

    /** Starts from a stored cursor and gaps, or from the end of the log and none. */
    public Backlog(long cursor, OffsetSet gaps, long end) {
        checkState(cursor <= end, "The cursor %s is past the end of the log, %s", cursor, end);
        this.cursor = cursor;
        this.gaps = gaps;
        this.end = end;
    }

    /** A backlog as {@link #export} found it, of which only {@link #cursor} and {@link #needsAny} make sense. */
    public static Backlog imported(long[] exported) {
        OffsetSet gaps = new OffsetSet();
        gaps.addRanges(Arrays.copyOfRange(exported, 1, exported.length));
        return new Backlog(exported[0], gaps, exported[0]);
    }

    /** The cursor, and then the gaps as ranges. */
    public long[] export() {
        return Longs.concat(new long[] {cursor}, gaps.ranges());
    }

    /** A copy for a log that ends at this offset: whatever is appended from there on is unacked. */
    public Backlog truncatedAt(long logEnd) {
        OffsetSet kept = new OffsetSet();
        for (long gap = gaps.next(0); gap != OffsetSet.NONE && gap < logEnd; gap = gaps.next(gap + 1)) {
            kept.add(gap);
        }
        return new Backlog(Math.min(cursor, logEnd), kept, logEnd);
    }

    /** Adds an offset below the cursor, to a backlog that no {@link SubscriptionState} has yet. */
    public void add(long offset) {
        checkState(offset < cursor, "Offset %s is not below the cursor", offset);
        gaps.add(offset);
        changedPages.add(OffsetSet.pageOf(offset));
    }

    /** Adds the offsets that were published, up to this end of the log. */
    public void extendTo(long logEnd) {
        checkState(logEnd >= end, "The end of the log went back from %s to %s", end, logEnd);
        end = logEnd;
    }

    /** One past the highest offset that has been removed. */
    public long cursor() {
        return cursor;
    }

    public long size() {
        return gaps.size() + end - cursor;
    }

    /** The lowest unacked offset that is at least {@code from}, or {@link OffsetSet#NONE}. */
    public long next(long from) {
        long gap = from < cursor ? gaps.next(from) : OffsetSet.NONE;
        if (gap != OffsetSet.NONE) {
            return gap;
        }
        long unread = Math.max(from, cursor);
        return unread < end ? unread : OffsetSet.NONE;
    }

    /** Whether any offset from {@code first} to {@code last} is unacked, or has yet to be published. */
    public boolean needsAny(long first, long last) {
        if (last >= cursor) {
            return true;
        }
        long gap = gaps.next(first);
        return gap != OffsetSet.NONE && gap <= last;
    }

    public boolean contains(long offset) {
        return offset >= cursor ? offset < end : gaps.contains(offset);
    }

    /** Once a {@link SubscriptionState} has the backlog, only that may call this. */
    public void remove(long offset) {
        checkState(contains(offset), "Offset %s is not in the backlog", offset);
        if (offset < cursor) {
            gaps.remove(offset);
            changedPages.add(OffsetSet.pageOf(offset));
            return;
        }
        for (; cursor < offset; cursor++) {
            gaps.add(cursor);
            changedPages.add(OffsetSet.pageOf(cursor));
        }
        cursor++;
    }

    /**
     * Removes every offset below this one, which is not past the end, except those spared. Its time grows only with the
     * gaps.
     */
    void removeBelow(long offset, Set<Long> spared) {
        List<Long> kept =
                spared.stream().filter(each -> each < offset && contains(each)).toList();
        checkState(offset <= end, "Offset %s is past the end of the log, %s", offset, end);
        gaps.pages().stream()
                .takeWhile(page -> page <= OffsetSet.pageOf(offset))
                .forEach(changedPages::add);
        if (offset > 0) {
            gaps.removeThrough(offset - 1);
        }
        cursor = Math.max(cursor, offset);
        for (long each : kept) {
            gaps.add(each);
            changedPages.add(OffsetSet.pageOf(each));
        }
    }

    /** Emits each page that has changed, as for {@link ProgressWriter#gaps}. */
    public void drainChanges(BiConsumer<Long, long[]> writer) {
        for (long page : changedPages) {
            writer.accept(page, gaps.ranges(page));
        }
        changedPages.clear();
    }
}
