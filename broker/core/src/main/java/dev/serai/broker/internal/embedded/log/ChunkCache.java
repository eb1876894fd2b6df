package dev.serai.broker.internal.embedded.log;

import dev.serai.broker.internal.memory.MemoryAccount;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.internal.memory.Reservation;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The chunks last written or read, across all topics, found by any offset in them. For one thread.
 *
 * <p>It holds what the memory budget can spare, and never waits for it. Outside the budget it holds a few chunks, and the
 * last one used, however large. So a reader does not load a chunk again for each message when the budget has no room.
 */
public final class ChunkCache implements AutoCloseable {

    private static final long MAX_RESERVED_BYTES = 24 << 20;
    private static final long UNRESERVED_BYTES = 2 << 20;

    private record Position(long topicId, long offset) {
        static Position endOf(Chunk chunk) {
            return new Position(chunk.topicId(), chunk.header().last());
        }
    }

    private final NavigableMap<Position, Chunk> byEnd =
            new TreeMap<>(Comparator.comparingLong(Position::topicId).thenComparingLong(Position::offset));
    private final Set<Chunk> leastRecentFirst = new LinkedHashSet<>();
    private final MemoryAccount account;
    private final Reservation memory;

    /** It is in the collections only if there was room for it. */
    private @Nullable Chunk latest;

    private long weight;
    private long reserved;

    public ChunkCache(MemoryBudget budget) {
        account = budget.newAccount(MemoryUse.READS, MAX_RESERVED_BYTES);
        memory = account.newReservation();
    }

    @Nullable
    Chunk find(long topicId, long offset) {
        if (latest != null && holds(latest, topicId, offset)) {
            return latest;
        }
        Map.Entry<Position, Chunk> entry = byEnd.ceilingEntry(new Position(topicId, offset));
        if (entry == null || !holds(entry.getValue(), topicId, offset)) {
            return null;
        }
        latest = entry.getValue();
        leastRecentFirst.remove(latest);
        leastRecentFirst.add(latest);
        return latest;
    }

    void add(Chunk chunk) {
        remove(chunk.topicId(), chunk.header().last());
        if (makeRoom(chunk.weight())) {
            byEnd.put(Position.endOf(chunk), chunk);
            leastRecentFirst.add(chunk);
            weight += chunk.weight();
        }
        latest = chunk;
    }

    void remove(long topicId, long lastOffset) {
        Chunk chunk = byEnd.remove(new Position(topicId, lastOffset));
        if (chunk != null) {
            leastRecentFirst.remove(chunk);
            weight -= chunk.weight();
        }
        if (latest != null && holds(latest, topicId, lastOffset)) {
            latest = null;
        }
    }

    /** Gives back the memory of removed chunks, and whatever it holds beyond its part of the budget. */
    public void releaseExcess() {
        releaseUnused();
        long allowed = reserved == 0 ? 0 : reserved - account.excess();
        while (weight > allowed + UNRESERVED_BYTES) {
            removeOldest();
        }
        releaseUnused();
    }

    /** Gives back all its memory. */
    @Override
    public void close() {
        byEnd.clear();
        leastRecentFirst.clear();
        latest = null;
        memory.close();
    }

    /** The oldest chunks make way if the budget gives no more. */
    private boolean makeRoom(long bytes) {
        long missing = weight + bytes - UNRESERVED_BYTES - reserved;
        if (missing > 0 && memory.tryGrow(missing)) {
            reserved += missing;
        }
        long capacity = UNRESERVED_BYTES + reserved;
        while (bytes <= capacity && weight + bytes > capacity) {
            removeOldest();
        }
        return bytes <= capacity;
    }

    private void removeOldest() {
        Chunk oldest = leastRecentFirst.iterator().next();
        remove(oldest.topicId(), oldest.header().last());
    }

    private void releaseUnused() {
        long unused = reserved - Math.max(0, weight - UNRESERVED_BYTES);
        if (unused > 0) {
            memory.release(unused);
            reserved -= unused;
        }
    }

    private static boolean holds(Chunk chunk, long topicId, long offset) {
        return chunk.topicId() == topicId && chunk.header().contains(offset);
    }
}
