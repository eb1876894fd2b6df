package dev.serai.broker.internal.message;

import com.google.common.base.Strings;
import com.google.common.math.LongMath;
import com.google.common.primitives.Longs;
import java.util.AbstractList;
import java.util.Objects;
import java.util.RandomAccess;

/**
 * The ids of consecutive messages, made when they are read. An id is decimal, as Google's are: the topic's number, then
 * the offset in 15 digits. Neither is ever reused, so no id repeats. A scheduled message needs its id before it has an
 * offset, and so {@linkplain #offsetOfScheduled takes one} that no log reaches.
 */
public final class MessageIds extends AbstractList<String> implements RandomAccess {

    private static final int OFFSET_DIGITS = 15;
    private static final long OFFSETS = LongMath.pow(10, OFFSET_DIGITS);

    private static final long SCHEDULED_OFFSETS_FROM = OFFSETS / 10 * 9;

    private final long topicId;
    private final long first;
    private final int count;

    public MessageIds(long topicId, long first, int count) {
        this.topicId = topicId;
        this.first = first;
        this.count = count;
    }

    /** The offset that an id names in a topic, or -1 if it is not an id of that topic. */
    public static long offsetOf(long topicId, String id) {
        Long offset = Longs.tryParse(id.substring(Math.max(0, id.length() - OFFSET_DIGITS)));
        return offset != null && offset >= 0 && of(topicId, offset).equals(id) ? offset : -1;
    }

    /** What stands for the offset in the id of a topic's scheduled message with this number. */
    public static long offsetOfScheduled(long number) {
        return SCHEDULED_OFFSETS_FROM + number;
    }

    /** Whether the offset in an id is that of a scheduled message. */
    public static boolean isOfScheduled(long offset) {
        return offset >= SCHEDULED_OFFSETS_FROM;
    }

    /** The topic's number in an id, or -1 if it has none. */
    public static long topicOf(String id) {
        Long topic = Longs.tryParse(id.substring(0, Math.max(0, id.length() - OFFSET_DIGITS)));
        return topic == null ? -1 : topic;
    }

    /** The id of the message at this offset of a topic. */
    public static String of(long topicId, long offset) {
        // Each message needs its id twice, and one number is much quicker to print than two.
        return topicId < Long.MAX_VALUE / OFFSETS
                ? Long.toString(topicId * OFFSETS + offset)
                : topicId + Strings.padStart(Long.toString(offset), OFFSET_DIGITS, '0');
    }

    @Override
    public String get(int index) {
        return of(topicId, first + Objects.checkIndex(index, count));
    }

    @Override
    public int size() {
        return count;
    }
}
