package dev.serai.broker.internal.embedded.store;

import java.nio.file.Path;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A sorted map of bytes with atomic writes, for one thread. Any method may throw {@link StoreException}; after a
 * failed write, the store must be closed and opened again.
 */
public interface Store extends AutoCloseable {

    /** A store that has files. Any thread may call these methods, even while the store is in use or closing. */
    interface OnDisk {

        /** The size of its files. */
        long usedBytes();

        /** Writes a consistent copy of itself, as a directory that does not exist yet. */
        void checkpoint(Path target);
    }

    /** Reads one value. */
    byte @Nullable [] get(byte[] key);

    /** Visits the keys in {@code [from, to)}, which lie in one table, in order, until the visitor returns false. */
    void scan(byte[] from, byte[] to, BiPredicate<byte[], byte[]> visitor);

    /** Visits, in order, every key that starts with the prefix. */
    default void forEach(byte[] prefix, BiConsumer<byte[], byte[]> visitor) {
        scan(prefix, Keys.after(prefix), (key, value) -> {
            visitor.accept(key, value);
            return true;
        });
    }

    /**
     * Applies all of the changes or none. They survive the death of the process; with {@code sync}, they and all
     * earlier writes survive a loss of power too. A loss of power never keeps a later write without an earlier one.
     */
    void write(Changes changes, boolean sync);

    /** The free space on the disk, or in the part of the heap that stands in for one. */
    long freeBytes();

    /** Starts to return the space of deleted records, if the files are much larger than what is still wanted. */
    void reclaim(long liveMessageBytes);

    @Override
    void close();
}
