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
 * Lets one message of each ordering key through at a time. A key is known here only while one of its messages is being
 * delivered or retried, and only by a 64-bit fingerprint: two keys that collide share a queue, which still keeps the
 * order of each.
 *
 * <p>Nothing here is stored. Reading the backlog again in order rebuilds it.
 */
final class OrderingKeys {

    /** At either limit the subscription reads no further ahead until a key moves on. */
    static final int MAX_BUSY_KEYS = 100_000;

    static final int MAX_WAITING_MESSAGES = 10_000_000;

    /** For each busy key: the message that may be delivered, then those that wait. */
    private final Map<Long, OffsetQueue> queues = new HashMap<>();

    private final LongPredicate unacked;
    private int waiting;

    OrderingKeys(LongPredicate unacked) {
        this.unacked = unacked;
    }

    boolean isFull() {
        return queues.size() >= MAX_BUSY_KEYS || waiting >= MAX_WAITING_MESSAGES;
    }

    /** Adds a message to its key's queue, and returns whether it is the first there. */
    boolean add(long key, long offset) {
        OffsetQueue queue = queues.computeIfAbsent(key, unused -> new OffsetQueue());
        queue.add(offset);
        if (queue.peek() == offset) {
            return true;
        }
        waiting++;
        return false;
    }

    /** Up to {@code max} of the messages that wait behind one, if that is the first of its key. */
    long[] behind(long key, long offset, int max) {
        OffsetQueue queue = queues.get(key);
        LongStream.Builder waiters = LongStream.builder();
        if (queue != null && queue.peek() == offset) {
            OffsetQueue rest = queue.view();
            rest.drop();
            for (int found = 0; found < max && !rest.isEmpty(); rest.drop()) {
                if (unacked.test(rest.peek())) {
                    waiters.add(rest.peek());
                    found++;
                }
            }
        }
        return waiters.build().toArray();
    }

    /**
     * A message has left the backlog. If it was the first of its key, returns the new first one; otherwise
     * {@link OffsetSet#NONE}.
     */
    long remove(long key, long offset) {
        OffsetQueue queue = queues.get(key);
        if (queue == null || queue.peek() != offset) {
            return OffsetSet.NONE;
        }
        for (queue.drop(); !queue.isEmpty(); queue.drop()) {
            waiting--;
            if (unacked.test(queue.peek())) {
                return queue.peek();
            }
        }
        queues.remove(key);
        return OffsetSet.NONE;
    }

    /**
     * Removes each key's first message if it has left the backlog, and passes the new first ones to {@code successors}.
     */
    void removeGone(LongConsumer successors) {
        for (long key : List.copyOf(queues.keySet())) {
            long head = requireNonNull(queues.get(key)).peek();
            long successor = unacked.test(head) ? OffsetSet.NONE : remove(key, head);
            if (successor != OffsetSet.NONE) {
                successors.accept(successor);
            }
        }
    }

    /** The keys that have messages waiting behind one that has {@code failed}; null if there are none. */
    FailureSummary.@Nullable BlockedKeys blockedBy(LongPredicate failed) {
        int blocked = 0;
        OffsetQueue oldest = null;
        for (OffsetQueue queue : queues.values()) {
            if (queue.size() > 1 && failed.test(queue.peek())) {
                blocked++;
                oldest = oldest == null || queue.peek() < oldest.peek() ? queue : oldest;
            }
        }
        return oldest == null ? null : new FailureSummary.BlockedKeys(blocked, oldest.peek(), oldest.size() - 1);
    }
}
