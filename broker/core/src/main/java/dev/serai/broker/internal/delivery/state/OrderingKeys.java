package dev.serai.broker.internal.delivery.state;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Lets one message of each ordering key through at a time. A key is known here only while it has a message out, and
 * only by a 64-bit fingerprint: two keys that collide share a turn, which still keeps the order of each.
 *
 * <p>Nothing here is stored. Reading the backlog again in order rebuilds it.
 */
final class OrderingKeys {

    /** At either limit the subscription reads no further ahead until a key moves on. */
    static final int MAX_BUSY_KEYS = 100_000;

    static final int MAX_WAITING_MESSAGES = 10_000_000;

    /** For each busy key: the message that has the turn, then those that wait. */
    private final Map<Long, OffsetQueue> lines = new HashMap<>();

    private final LongPredicate owed;
    private int waiting;

    OrderingKeys(LongPredicate owed) {
        this.owed = owed;
    }

    boolean isFull() {
        return lines.size() >= MAX_BUSY_KEYS || waiting >= MAX_WAITING_MESSAGES;
    }

    /** Puts a message in its key's line, and tells whether it has the turn. */
    boolean join(long key, long offset) {
        OffsetQueue line = lines.computeIfAbsent(key, unused -> new OffsetQueue());
        line.add(offset);
        if (line.peek() == offset) {
            return true;
        }
        waiting++;
        return false;
    }

    /** Up to {@code max} of the messages that wait behind one, if it has the turn. */
    long[] behind(long key, long offset, int max) {
        OffsetQueue line = lines.get(key);
        LongStream.Builder waiters = LongStream.builder();
        if (line != null && line.peek() == offset) {
            OffsetQueue rest = line.view();
            rest.drop();
            for (int found = 0; found < max && !rest.isEmpty(); rest.drop()) {
                if (owed.test(rest.peek())) {
                    waiters.add(rest.peek());
                    found++;
                }
            }
        }
        return waiters.build().toArray();
    }

    /** A message is gone. If it had the turn, returns the one that has it now; otherwise {@link OffsetSet#NONE}. */
    long leave(long key, long offset) {
        OffsetQueue line = lines.get(key);
        if (line == null || line.peek() != offset) {
            return OffsetSet.NONE;
        }
        for (line.drop(); !line.isEmpty(); line.drop()) {
            waiting--;
            if (owed.test(line.peek())) {
                return line.peek();
            }
        }
        lines.remove(key);
        return OffsetSet.NONE;
    }

    /** Passes on the turn of every message that is no longer owed, and names those that have it now. */
    void leaveGone(LongConsumer successors) {
        for (long key : List.copyOf(lines.keySet())) {
            long head = requireNonNull(lines.get(key)).peek();
            long successor = owed.test(head) ? OffsetSet.NONE : leave(key, head);
            if (successor != OffsetSet.NONE) {
                successors.accept(successor);
            }
        }
    }

    /** The keys that have messages waiting behind one that has {@code failed}; null if there are none. */
    FailureSummary.@Nullable BlockedKeys blockedBy(LongPredicate failed) {
        int blocked = 0;
        OffsetQueue oldest = null;
        for (OffsetQueue line : lines.values()) {
            if (line.size() > 1 && failed.test(line.peek())) {
                blocked++;
                oldest = oldest == null || line.peek() < oldest.peek() ? line : oldest;
            }
        }
        return oldest == null ? null : new FailureSummary.BlockedKeys(blocked, oldest.peek(), oldest.size() - 1);
    }
}
