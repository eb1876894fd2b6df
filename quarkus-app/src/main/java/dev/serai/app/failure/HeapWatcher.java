package dev.serai.app.failure;

import com.google.common.util.concurrent.Uninterruptibles;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.util.concurrent.TimeUnit;

/**
 * Notices that the heap has run full, even if the {@link OutOfMemoryError} was swallowed, as futures and many libraries
 * do.
 *
 * <p>The JVM clears every soft reference before it throws that error. It also does so for a single allocation that can
 * never fit, so a collection at the same time must have left the heap nearly full.
 */
final class HeapWatcher {
    private static final double NEARLY_FULL = 0.9;

    /** Reading the reference this often keeps the JVM from clearing it for its age. */
    private static final long POLL_MILLIS = 250;

    /** The JVM counts a collection a moment later, on a thread of its own. */
    private static final long COUNT_WAIT_MILLIS = 100;

    private final Runnable onFull;

    /** Those for old objects, which are the ones that support a threshold. An array can be read without memory. */
    private final MemoryPoolMXBean[] pools = ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP
                    && pool.isUsageThresholdSupported()
                    && pool.isCollectionUsageThresholdSupported()
                    && pool.getUsage().getMax() > 0)
            .toArray(MemoryPoolMXBean[]::new);

    private final ReferenceQueue<Object> cleared = new ReferenceQueue<>();
    private SoftReference<Object> reference = new SoftReference<>(new Object(), cleared);
    private long countBefore;

    HeapWatcher(Runnable onFull) {
        this.onFull = onFull;
        for (MemoryPoolMXBean pool : pools) {
            pool.setCollectionUsageThreshold((long) (pool.getUsage().getMax() * NEARLY_FULL));
        }
    }

    void watch() {
        while (true) {
            check();
            try {
                var unused = cleared.remove(POLL_MILLIS);
            } catch (InterruptedException e) {
                // It watches for as long as the process lives.
            }
        }
    }

    /** Calls the listener if the heap has run full since the last check. */
    synchronized void check() {
        long count = nearlyFullCollections();
        if (reference.get() == null) {
            for (int waited = 0; count == countBefore && waited < COUNT_WAIT_MILLIS; waited++) {
                Uninterruptibles.sleepUninterruptibly(1, TimeUnit.MILLISECONDS);
                count = nearlyFullCollections();
            }
            if (count > countBefore) {
                onFull.run();
            }
            reference = new SoftReference<>(new Object(), cleared);
        }
        countBefore = count;
    }

    private long nearlyFullCollections() {
        long count = 0;
        for (MemoryPoolMXBean pool : pools) {
            count += pool.getCollectionUsageThresholdCount();
        }
        return count;
    }
}
