package dev.serai.benchmarks.overload.client;

import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Runs blocking tasks at the same time, each on a thread of its own. */
public final class Parallel {
    private Parallel() {}

    /** One of several tasks that differ only in their index. */
    public interface Task {
        void run(int index) throws Exception;
    }

    /** Waits for all of them. The first failure interrupts the others, as does an interrupt of the caller. */
    public static void run(int count, Task task) throws InterruptedException, ExecutionException {
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            CompletionService<Boolean> tasks = new ExecutorCompletionService<>(threads);
            for (int i = 0; i < count; i++) {
                int index = i;
                var unused = tasks.submit(() -> {
                    task.run(index);
                    return true;
                });
            }
            for (int i = 0; i < count; i++) {
                tasks.take().get();
            }
        } finally {
            threads.shutdownNow();
        }
    }
}
