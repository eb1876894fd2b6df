package dev.serai.app.failure;

import com.google.common.util.concurrent.Uninterruptibles;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.util.concurrent.TimeUnit;

/**
 * Notices that the heap has run full, even if the {@link OutOfMemoryError} was swallowed, as futures and many libraries
 * do.
 *
 * <p>The JVM clears every soft reference before it throws that error, and a collection at the same time must have left
 * the space for old objects nearly full. Both also happen to a heap that is only busy, with every collector. So there
 * must be an error too: either a route's, or one from an attempt to allocate.
 */
final class HeapWatcher {
    private static final double NEARLY_FULL = 0.9;

    /** Reading the reference this often makes the JVM less likely to clear it for its age. */
    private static final long POLL_MILLIS = 250;

    /** The JVM counts a collection a moment later, on a thread of its own. */
    private static final long COUNT_WAIT_MILLIS = 100;

    /** How long a route may take to report its error. By then it may have let go of the memory. */
    private static final long REPORT_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Small, so that a piece needs no large gap in the heap. */
    private static final int TRIAL_PIECE_BYTES = 16 << 10;

    /** A heap that has no room for this much is full. */
    private static final long TRIAL_BYTES = Math.min(Runtime.getRuntime().maxMemory() / 16, 32 << 20);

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
    private long suspectUntilNanos = System.nanoTime();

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

    /** Calls the listener if the heap was nearly full just now. The caller has seen an {@link OutOfMemoryError}. */
    synchronized void checkAfterError() {
        check();
        if (System.nanoTime() - suspectUntilNanos < 0) {
            onFull.run();
        }
    }

    private synchronized void check() {
        long count = nearlyFullCollections();
        if (reference.get() == null) {
            for (int waited = 0; count == countBefore && waited < COUNT_WAIT_MILLIS; waited++) {
                Uninterruptibles.sleepUninterruptibly(1, TimeUnit.MILLISECONDS);
                count = nearlyFullCollections();
            }
            if (count > countBefore) {
                tryToAllocate();
                suspectUntilNanos = System.nanoTime() + REPORT_NANOS;
            }
            reference = new SoftReference<>(new Object(), cleared);
        }
        countBefore = count;
    }

    private void tryToAllocate() {
        byte[][] pieces = {};
        try {
            pieces = new byte[(int) (TRIAL_BYTES / TRIAL_PIECE_BYTES)][TRIAL_PIECE_BYTES];
        } catch (OutOfMemoryError e) {
            onFull.run();
        } finally {
            // The compiler may leave out an allocation that nothing uses.
            Reference.reachabilityFence(pieces);
        }
    }

    private long nearlyFullCollections() {
        long count = 0;
        for (MemoryPoolMXBean pool : pools) {
            count += pool.getCollectionUsageThresholdCount();
        }
        return count;
    }
}
