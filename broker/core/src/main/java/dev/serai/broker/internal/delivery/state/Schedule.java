package dev.serai.broker.internal.delivery.state;

import static java.util.Comparator.comparingLong;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.Comparator;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.LongPredicate;

/**
 * Messages waiting for their turn, by due time and then by fewest failures. Those with the same time and history share
 * a slot, so each costs only its place in an {@link OffsetQueue}.
 */
final class Schedule {

    /** Past this many slots, due times are rounded up by under 1% of the wait, which bounds the number of slots. */
    private static final int EXACT_SLOTS = 1024;

    private record Slot(long dueMillis, Attempts attempts) {}

    private static final Comparator<Slot> ORDER = comparingLong(Slot::dueMillis)
            .thenComparingInt(slot -> slot.attempts().failures())
            .thenComparingInt(slot -> slot.attempts().crashes())
            .thenComparingInt(slot -> slot.attempts().releases());

    private final NavigableMap<Slot, OffsetQueue> slots = new TreeMap<>(ORDER);
    private final LongPredicate owed;

    /** A message that stops being {@code owed} while it waits, as by expiry, is dropped when its turn comes. */
    Schedule(LongPredicate owed) {
        this.owed = owed;
    }

    /** Adds a message that is due at any time. */
    void add(long offset, Attempts attempts) {
        add(offset, new Slot(Long.MIN_VALUE, attempts));
    }

    void add(long offset, Attempts attempts, long now, long waitMillis) {
        long step = slots.size() < EXACT_SLOTS ? 1 : Math.max(1, Long.highestOneBit(waitMillis) / 128);
        add(offset, new Slot(Math.floorDiv(now + waitMillis + step - 1, step) * step, attempts));
    }

    private void add(long offset, Slot slot) {
        slots.computeIfAbsent(slot, unused -> new OffsetQueue()).add(offset);
    }

    /** The first message that is due, or {@link OffsetSet#NONE}. */
    long peek(long now) {
        while (!slots.isEmpty() && nextDueMillis() <= now) {
            long offset = slots.firstEntry().getValue().peek();
            if (owed.test(offset)) {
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
        return slots.firstKey().attempts();
    }

    /** Removes the first message, and returns its history. */
    @CanIgnoreReturnValue
    Attempts take() {
        Map.Entry<Slot, OffsetQueue> first = slots.firstEntry();
        first.getValue().drop();
        if (first.getValue().isEmpty()) {
            slots.pollFirstEntry();
        }
        return first.getKey().attempts();
    }

    long nextDueMillis() {
        return slots.isEmpty() ? Long.MAX_VALUE : slots.firstKey().dueMillis();
    }

    long lastDueMillis() {
        return slots.isEmpty() ? Long.MIN_VALUE : slots.lastKey().dueMillis();
    }
}
