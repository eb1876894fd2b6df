package dev.serai.broker.internal.embedded.store;

import java.util.Arrays;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** A store on the heap, with nothing on disk. */
public final class MemoryStore implements Store {

    /** An entry of the map, and the headers of its two arrays. */
    private static final int ENTRY_BYTES = 88;

    private final NavigableMap<byte[], byte[]> entries = new TreeMap<>(Arrays::compareUnsigned);
    private final long capacity;
    private long usedBytes;

    /** It takes writes beyond its capacity too, so its user has to watch {@link #freeBytes}. */
    public MemoryStore(long capacity) {
        this.capacity = capacity;
    }

    /** How much of the heap it should take at most. */
    public long capacity() {
        return capacity;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return entries.get(key);
    }

    @Override
    public void scan(byte[] from, byte[] to, BiPredicate<byte[], byte[]> visitor) {
        for (Map.Entry<byte[], byte[]> entry : entries.subMap(from, to).entrySet()) {
            if (!visitor.test(entry.getKey(), entry.getValue())) {
                return;
            }
        }
    }

    @Override
    public void write(Changes changes, boolean sync) {
        changes.applyTo(new Changes.Target() {
            @Override
            public void put(byte[] key, byte[] value) {
                usedBytes += sizeOf(key, value) - sizeOf(key, entries.put(key, value));
            }

            @Override
            public void delete(byte[] key) {
                usedBytes -= sizeOf(key, entries.remove(key));
            }

            @Override
            public void deleteRange(byte[] from, byte[] to) {
                Map<byte[], byte[]> range = entries.subMap(from, to);
                range.forEach((key, value) -> usedBytes -= sizeOf(key, value));
                range.clear();
            }
        });
    }

    @Override
    public long freeBytes() {
        return capacity - usedBytes;
    }

    @Override
    public void reclaim(long liveMessageBytes) {
        // The garbage collector frees the space.
    }

    @Override
    public void close() {
        // The entries stay, so that the engine can reopen this store as it does one on disk.
    }

    private static long sizeOf(byte[] key, byte @Nullable [] value) {
        return value == null ? 0 : (long) ENTRY_BYTES + key.length + value.length;
    }
}
