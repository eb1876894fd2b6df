package dev.serai.broker.internal.delivery.state;

import static java.util.Comparator.comparingLong;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.Comparator;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.LongPredicate;

/**
 * Messages that wait to be delivered, ordered by due time and then by fewest failures. Those with the same time and
 * history form a group, so each costs only its entry in an {@link OffsetQueue}.
 */
final class Schedule {

    /** Past this many groups, due times are rounded up by under 1% of the wait, which bounds the number of groups. */
    private static final int MAX_EXACT_GROUPS = 64;

    private record Group(long dueMillis, Attempts attempts) {}

    private static final Comparator<Group> ORDER = comparingLong(Group::dueMillis)
            .thenComparingInt(group -> group.attempts().failures())
            .thenComparingInt(group -> group.attempts().crashes())
            .thenComparingInt(group -> group.attempts().releases());

    private final NavigableMap<Group, OffsetQueue> groups = new TreeMap<>(ORDER);
    private final LongPredicate unacked;

    /** A message that stops being {@code unacked} while it waits, as by expiry, is dropped when it is due. */
    Schedule(LongPredicate unacked) {
        this.unacked = unacked;
    }

    /** Adds a message that is due at any time. */
    void add(long offset, Attempts attempts) {
        add(offset, new Group(Long.MIN_VALUE, attempts));
    }

    void add(long offset, Attempts attempts, long now, long waitMillis) {
        long step = groups.size() < MAX_EXACT_GROUPS ? 1 : Math.max(1, Long.highestOneBit(waitMillis) / 128);
        add(offset, new Group(Math.floorDiv(now + waitMillis + step - 1, step) * step, attempts));
    }

    private void add(long offset, Group group) {
        groups.computeIfAbsent(group, unused -> new OffsetQueue()).add(offset);
    }

    /** The first message that is due, or {@link OffsetSet#NONE}. */
    long peek(long now) {
        while (!groups.isEmpty() && nextDueMillis() <= now) {
            long offset = groups.firstEntry().getValue().peek();
            if (unacked.test(offset)) {
                return offset;
            }
            take();
        }
        return OffsetSet.NONE;
    }

    boolean isEmpty() {
        return peek(Long.MAX_VALUE) == OffsetSet.NONE;
    }

    /** The history of the first message, of which there must be one. */
    Attempts firstAttempts() {
        return groups.firstKey().attempts();
    }

    /** Removes the first message, and returns its history. */
    @CanIgnoreReturnValue
    Attempts take() {
        Map.Entry<Group, OffsetQueue> first = groups.firstEntry();
        first.getValue().drop();
        if (first.getValue().isEmpty()) {
            groups.pollFirstEntry();
        }
        return first.getKey().attempts();
    }

    long nextDueMillis() {
        return groups.isEmpty() ? Long.MAX_VALUE : groups.firstKey().dueMillis();
    }

    long lastDueMillis() {
        return groups.isEmpty() ? Long.MIN_VALUE : groups.lastKey().dueMillis();
    }
}
