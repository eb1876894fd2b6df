package dev.serai.benchmarks.peers;

import static com.google.common.base.Preconditions.checkState;

import dev.serai.benchmarks.Machine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.apache.camel.util.function.ThrowingRunnable;

/** A preloaded library that slows every fsync of a JVM, native code's included. */
final class SlowFsync {

    private static final long DELAY_NANOS = 2_000_000;

    private SlowFsync() {}

    /** Builds the library in a directory, and returns the environment that loads it. */
    static Map<String, String> build(Path directory) throws IOException, InterruptedException {
        String library = directory.resolve("slow-fsync.so").toString();
        Machine.run(
                "gcc", "-shared", "-fPIC", "-DDELAY_NANOS=" + DELAY_NANOS, "-o", library, "src/main/c/slow-fsync.c");
        return Map.of("LD_PRELOAD", library);
    }

    /** Fails unless a durable write takes at least the delay, every time. */
    static void verify(ThrowingRunnable<Exception> write) throws Exception {
        for (int i = 0; i < 20; i++) {
            long start = System.nanoTime();
            write.run();
            long took = System.nanoTime() - start;
            checkState(took >= DELAY_NANOS, "A durable write took %s ns, so no slowed fsync was part of it", took);
        }
    }
}
