package dev.serai.broker.internal.embedded.log;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The chunks last written or read, across all topics, found by any offset in them. For one thread. */
public final class ChunkCache {

    private static final long CAPACITY_BYTES = 24 << 20;

    private record Position(long topicId, long offset) {
        static Position endOf(Chunk chunk) {
            return new Position(chunk.topicId(), chunk.header().last());
        }
    }

    private final NavigableMap<Position, Chunk> byEnd =
            new TreeMap<>(Comparator.comparingLong(Position::topicId).thenComparingLong(Position::offset));
    private final Set<Chunk> leastRecentFirst = new LinkedHashSet<>();
    private @Nullable Chunk latest;
    private long weight;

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
        byEnd.put(Position.endOf(chunk), chunk);
        leastRecentFirst.add(chunk);
        weight += chunk.weight();
        while (weight > CAPACITY_BYTES) {
            Chunk oldest = leastRecentFirst.iterator().next();
            remove(oldest.topicId(), oldest.header().last());
        }
    }

    void remove(long topicId, long lastOffset) {
        Chunk chunk = byEnd.remove(new Position(topicId, lastOffset));
        if (chunk != null) {
            leastRecentFirst.remove(chunk);
            weight -= chunk.weight();
            latest = null;
        }
    }

    private static boolean holds(Chunk chunk, long topicId, long offset) {
        return chunk.topicId() == topicId && chunk.header().contains(offset);
    }
}
