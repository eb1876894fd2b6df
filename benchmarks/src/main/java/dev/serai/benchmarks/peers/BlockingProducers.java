package dev.serai.benchmarks.peers;

import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.apache.camel.util.function.ThrowingRunnable;

/** Runs producer threads, of which each waits for one send before it makes the next. */
final class BlockingProducers {

    private BlockingProducers() {}

    static void repeat(int count, BooleanSupplier more, ThrowingRunnable<Exception> send)
            throws InterruptedException, ExecutionException {
        Callable<Boolean> producer = () -> {
            while (more.getAsBoolean()) {
                send.run();
            }
            return true;
        };
        ExecutorService threads = Executors.newFixedThreadPool(count);
        try {
            for (Future<Boolean> done : threads.invokeAll(Collections.nCopies(count, producer))) {
                done.get();
            }
        } finally {
            threads.shutdown();
        }
    }
}
