package dev.serai.broker.internal.delivery.state;

import java.util.BitSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A set of offsets, as one bitmap for each page that has any. Its exported form is ranges: pairs of a gap since the
 * last range's end and a length.
 */
public final class OffsetSet {

    /** What a search returns when it finds nothing. */
    public static final long NONE = -1;

    private static final int PAGE_SIZE = 1024;

    private final NavigableMap<Long, BitSet> pages = new TreeMap<>();
    private long size;

    /** The page last looked for, which is nearly always the next one too; null if it does not exist. */
    private @Nullable BitSet recent;

    private long recentPage = NONE;

    static long pageOf(long offset) {
        return offset / PAGE_SIZE;
    }

    private static int bitOf(long offset) {
        return (int) (offset % PAGE_SIZE);
    }

    private @Nullable BitSet pageAt(long offset) {
        if (pageOf(offset) != recentPage) {
            recentPage = pageOf(offset);
            recent = pages.get(recentPage);
        }
        return recent;
    }

    public void add(long offset) {
        BitSet page = pageAt(offset);
        if (page == null) {
            page = new BitSet();
            pages.put(pageOf(offset), page);
            recent = page;
        }
        if (!page.get(bitOf(offset))) {
            page.set(bitOf(offset));
            size++;
        }
    }

    /** Removes an offset, and returns whether it was there. */
    public boolean remove(long offset) {
        BitSet page = pageAt(offset);
        if (page == null || !page.get(bitOf(offset))) {
            return false;
        }
        page.clear(bitOf(offset));
        size--;
        if (page.isEmpty()) {
            pages.remove(pageOf(offset));
            recent = null;
        }
        return true;
    }

    /** Removes every offset up to and including this one. */
    public void removeThrough(long last) {
        for (Map.Entry<Long, BitSet> first = pages.firstEntry();
                first != null && first.getKey() <= pageOf(last);
                first = pages.firstEntry()) {
            BitSet page = first.getValue();
            size -= page.cardinality();
            page.clear(0, first.getKey() < pageOf(last) ? PAGE_SIZE : bitOf(last) + 1);
            if (!page.isEmpty()) {
                size += page.cardinality();
                return;
            }
            pages.pollFirstEntry();
            recentPage = NONE;
        }
    }

    public boolean contains(long offset) {
        BitSet page = pageAt(offset);
        return page != null && page.get(bitOf(offset));
    }

    /** The lowest offset that is at least {@code from}, or {@link #NONE}. */
    public long next(long from) {
        for (Map.Entry<Long, BitSet> page = pages.ceilingEntry(pageOf(from));
                page != null;
                page = pages.higherEntry(page.getKey())) {
            int bit = page.getValue().nextSetBit(page.getKey() == pageOf(from) ? bitOf(from) : 0);
            if (bit >= 0) {
                return page.getKey() * PAGE_SIZE + bit;
            }
        }
        return NONE;
    }

    public long size() {
        return size;
    }

    Set<Long> pages() {
        return pages.keySet();
    }

    /** The whole set, as ranges. */
    long[] ranges() {
        return ranges(pages);
    }

    /** The offsets of one page, as ranges. */
    long[] ranges(long page) {
        return ranges(pages.subMap(page, page + 1));
    }

    private static long[] ranges(Map<Long, BitSet> pages) {
        LongStream.Builder ranges = LongStream.builder();
        long lastEnd = 0;
        for (Map.Entry<Long, BitSet> page : pages.entrySet()) {
            long base = page.getKey() * PAGE_SIZE;
            BitSet bits = page.getValue();
            for (int start = bits.nextSetBit(0); start >= 0; ) {
                int end = bits.nextClearBit(start);
                ranges.add(base + start - lastEnd).add(end - start);
                lastEnd = base + end;
                start = bits.nextSetBit(end);
            }
        }
        return ranges.build().toArray();
    }

    /** Adds the offsets of ranges in the exported form. */
    public void addRanges(long[] ranges) {
        long offset = 0;
        for (int i = 0; i < ranges.length; i += 2) {
            offset += ranges[i];
            for (long end = offset + ranges[i + 1]; offset < end; offset++) {
                add(offset);
            }
        }
    }
}
