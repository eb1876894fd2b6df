package dev.serai.app.failure;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.serai.broker.internal.concurrent.FatalThreadError;
import dev.serai.broker.internal.concurrent.ReplaceableThreads;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.text.Secrets;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * Ends the process when a part of Serai is down for good, or when lack of memory may have broken any part unnoticed.
 *
 * <p>It halts the JVM, as a crash would. An orderly stop could hang, and would give the leases back, so that a message
 * that caused the failure would never become a crash suspect. All that it needs is made in advance, since the heap may
 * be full.
 */
public final class FailureExit {
    private static final Logger LOG = SummarizingLogger.of(FailureExit.class);
    private static final int STATUS = 1;
    private static final int MAX_CAUSES = 20;

    /** A write blocks if nothing reads the output. */
    private static final long PRINT_TIMEOUT_MILLIS = 2_000;

    private static final byte[] NO_MEMORY =
            "serai: Exiting, because the heap is full (java.lang.OutOfMemoryError).\n".getBytes(UTF_8);

    private static volatile @Nullable FailureExit installed;

    private final Runtime runtime = Runtime.getRuntime();
    private final FileOutputStream stderr = new FileOutputStream(FileDescriptor.err);
    private final CountDownLatch exiting = new CountDownLatch(1);
    private final HeapWatcher heap = new HeapWatcher(() -> exit(null));

    private FailureExit() {}

    /** Becomes the JVM's uncaught-exception handler, and starts to watch the heap. */
    public static void install() {
        FailureExit exit = new FailureExit();
        // Halting needs a class of the JDK's that this loads. Loading it later would need memory.
        exit.runtime.removeShutdownHook(Thread.currentThread());
        installed = exit;
        Thread.setDefaultUncaughtExceptionHandler(exit::uncaught);
        ThreadGuard.daemon("serai-exit", exit::haltAfterTimeout).start();
        ThreadGuard.daemon("serai-heap", exit.heap::watch).start();
    }

    /** Checks a failure that Serai or a library has caught and logged. It does not return if that is fatal. */
    public static void caught(String logger, Throwable thrown) {
        // Kafka's clients and Netty log the death of their threads, and nothing replaces those.
        boolean threadDied = thrown instanceof Error
                && (logger.endsWith(".KafkaThread") || logger.endsWith(".SingleThreadEventExecutor"));
        FailureExit exit = installed;
        if (exit != null && (threadDied || isOutOfMemory(thrown)) && !ReplaceableThreads.includeCurrentThread()) {
            exit.exit(thrown);
        }
    }

    /**
     * Checks a failure of a route. One allocation that is too large fails only its message. If the route has filled the
     * heap, this does not return, so that the message is still in flight at the exit.
     */
    public static void routeFailed(Throwable thrown) {
        FailureExit exit = installed;
        if (exit != null && isOutOfMemory(thrown)) {
            exit.heap.checkAfterError();
        }
    }

    private void uncaught(Thread thread, Throwable thrown) {
        try {
            if (thrown instanceof FatalThreadError || isOutOfMemory(thrown)) {
                exit(thrown);
            }
            // The JVM's own handler would print the stack trace unmasked.
            LOG.error("The thread {} died", thread.getName(), thrown);
        } catch (OutOfMemoryError e) {
            exit(e);
        }
    }

    private static boolean isOutOfMemory(Throwable thrown) {
        Throwable link = thrown;
        for (int depth = 0; link != null && depth < MAX_CAUSES; depth++, link = link.getCause()) {
            if (link instanceof OutOfMemoryError) {
                return true;
            }
        }
        return false;
    }

    /**
     * Other threads that fail wait here, so that none goes on to clean up.
     *
     * @param cause null if the heap was found to be full
     */
    private synchronized void exit(@Nullable Throwable cause) {
        try {
            exiting.countDown();
            stderr.write(cause == null ? NO_MEMORY : describe(cause));
        } catch (IOException e) {
            // There is nowhere else to say it.
        } finally {
            runtime.halt(STATUS);
        }
    }

    private static byte[] describe(Throwable cause) {
        try {
            return Secrets.mask("serai: Exiting, because the thread "
                            + Thread.currentThread().getName() + " failed with "
                            + Throwables.getStackTraceAsString(cause))
                    .getBytes(UTF_8);
        } catch (Throwable noMemory) {
            // Lack of memory can also appear as a class that fails to load.
            return NO_MEMORY;
        }
    }

    private void haltAfterTimeout() {
        try {
            Uninterruptibles.awaitUninterruptibly(exiting);
            Uninterruptibles.sleepUninterruptibly(PRINT_TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
        } finally {
            runtime.halt(STATUS);
        }
    }
}
