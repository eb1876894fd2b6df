package dev.serai.broker.internal.embedded;

import dev.serai.broker.internal.embedded.store.Changes;
import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.embedded.store.MemoryStore;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.embedded.store.StoreException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;

/** A store that knows which writes were synced, so that a test can cut its power, fill it or make it fail. */
final class FakeDisk implements Store {

    volatile long freeBytes = Long.MAX_VALUE;
    volatile Runnable beforeSync = () -> {};

    /** Sees each chunk that is read, and may replace it. */
    volatile UnaryOperator<byte[]> onChunkRead = chunk -> chunk;

    volatile boolean refusesToOpen;
    final AtomicInteger opens = new AtomicInteger();
    final AtomicInteger syncs = new AtomicInteger();
    final AtomicInteger reads = new AtomicInteger();

    private final List<Changes> writes = new ArrayList<>();
    private MemoryStore contents = new MemoryStore(Long.MAX_VALUE);
    private int synced;
    private boolean failed;

    synchronized Store open() {
        opens.incrementAndGet();
        if (refusesToOpen) {
            throw new StoreException("the disk is gone");
        }
        failed = false;
        return this;
    }

    /** What is left after {@code kill -9}. */
    FakeDisk afterKill() {
        return afterPowerLoss(1);
    }

    /** What is left after a loss of power that spares this share of the unsynced writes. */
    synchronized FakeDisk afterPowerLoss(double spared) {
        FakeDisk image = new FakeDisk();
        int kept = synced + (int) Math.round((writes.size() - synced) * spared);
        writes.subList(0, kept).forEach(changes -> image.write(changes, true));
        return image;
    }

    /** Fails the next fsync and, as Linux may, forgets the unsynced writes. */
    void failNextSync() {
        beforeSync = () -> {
            beforeSync = () -> {};
            synchronized (this) {
                contents = afterPowerLoss(0).contents;
                writes.subList(synced, writes.size()).clear();
                failed = true;
            }
            throw new StoreException("fsync failed");
        };
    }

    synchronized int count(Keys table) {
        AtomicInteger count = new AtomicInteger();
        contents.forEach(table.of(), (key, value) -> count.incrementAndGet());
        return count.get();
    }

    @Override
    public synchronized byte[] get(byte[] key) {
        reads.incrementAndGet();
        byte[] value = contents.get(key);
        return value != null && key[0] == Keys.CHUNK.of()[0] ? onChunkRead.apply(value) : value;
    }

    @Override
    public synchronized void scan(byte[] from, byte[] to, BiPredicate<byte[], byte[]> visitor) {
        contents.scan(from, to, (key, value) -> {
            reads.incrementAndGet();
            return visitor.test(key, value);
        });
    }

    @Override
    public void write(Changes changes, boolean sync) {
        if (sync) {
            beforeSync.run();
        }
        synchronized (this) {
            if (failed) {
                throw new AssertionError("Written to after a failed fsync, without being reopened");
            }
            contents.write(changes, sync);
            writes.add(changes);
            if (sync) {
                synced = writes.size();
                syncs.incrementAndGet();
            }
        }
    }

    @Override
    public long freeBytes() {
        return freeBytes;
    }

    @Override
    public void reclaim(long liveMessageBytes) {}

    @Override
    public void close() {}
}
