package dev.serai.kafka.admin;

import dev.serai.kafka.client.KafkaClients;
import dev.serai.kafka.concurrent.OpenCalls;
import dev.serai.kafka.fetch.LogReader;
import dev.serai.kafka.fetch.LogReaders;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs the calls that read messages for an operator, a few at a time, and gives each a {@link LogReader} of its own. */
public final class AdminCalls implements AutoCloseable {

    private static final int THREADS = 8;

    private final OpenCalls calls;
    private final LogReaders readers;
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            THREADS, THREADS, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), KafkaClients.threads("admin"));

    public AdminCalls(OpenCalls calls, LogReaders readers) {
        this.calls = calls;
        this.readers = readers;
        threads.allowCoreThreadTimeOut(true);
    }

    /** See {@link OpenCalls#supply}. */
    public <T extends @Nullable Object> CompletableFuture<T> supply(Function<LogReader, T> call) {
        return calls.start(() -> CompletableFuture.supplyAsync(
                () -> {
                    try (LogReader reader = readers.newReader()) {
                        return call.apply(reader);
                    }
                },
                threads));
    }

    /** A {@link #supply} with no result. */
    public CompletableFuture<Void> run(Consumer<LogReader> call) {
        return this.<@Nullable Void>supply(reader -> {
            call.accept(reader);
            return null;
        });
    }

    @Override
    public void close() {
        threads.shutdown();
    }
}
