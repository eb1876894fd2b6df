package dev.serai.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.serai.app.failure.FailureExit;
import dev.serai.app.logging.ConsoleFilter;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import java.lang.ref.SoftReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.logging.ConsoleHandler;
import java.util.logging.Level;
import org.apache.kafka.common.utils.KafkaThread;
import org.jboss.logmanager.ExtLogRecord;
import org.jboss.logmanager.LogContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs a small JVM for each case, since a fatal failure halts it. */
class FailureExitTest {
    private static final int SURVIVED = 7;

    @ParameterizedTest
    @CsvSource({
        "a guarded thread, 1, 'Caused by: java.lang.IllegalStateException: password=***'",
        "a catch in a library, 1, 'failed with java.lang.OutOfMemoryError: direct'",
        "a thread of a Kafka client, 1, 'failed with java.lang.StackOverflowError'",
        "a heap that stays full, 1, 'the heap is full'",
        "a route that fills the heap and lets go, 1, 'the heap is full'",
        "a busy heap, " + SURVIVED + ", 'Soft references were cleared'",
        "code of the user, " + SURVIVED + ", 'The thread worker died'"
    })
    void exitsOnlyIfTheFailureIsFatal(String failing, int status, String cause, @TempDir Path dir) throws Exception {
        Path output = dir.resolve("output.txt");
        Process child = new ProcessBuilder(Jdk.java(
                        "-Xmx32m",
                        // Soft references then age at once, as they do over some minutes without a collection.
                        "-XX:SoftRefLRUPolicyMSPerMB=0",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Child.class.getName(),
                        failing))
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(child.waitFor(SeraiProcess.TIMEOUT.toSeconds(), TimeUnit.SECONDS))
                    .isTrue();
            assertThat(Files.readString(output, UTF_8)).contains(cause).doesNotContain("hunter2");
            assertThat(child.exitValue()).isEqualTo(status);
        } finally {
            child.destroyForcibly();
        }
    }

    static final class Child {
        static Object[] hoard = {};

        public static void main(String[] arguments) throws InterruptedException {
            CountDownLatch never = new CountDownLatch(1);
            Runtime.getRuntime().addShutdownHook(new Thread(() -> Uninterruptibles.awaitUninterruptibly(never)));
            LogContext.getLogContext().getLogger("").addHandler(new ConsoleHandler());
            FailureExit.install();
            Thread worker = new Thread(() -> fail(arguments[0]), "worker");
            worker.start();
            worker.join();
            Runtime.getRuntime().halt(SURVIVED);
        }

        private static void fail(String failing) {
            switch (failing) {
                case "a guarded thread" ->
                    new ThreadGuard("The broker", why -> {}).fail(new IllegalStateException("password=hunter2"));
                case "a catch in a library" -> log("io.vertx.core.impl.ContextImpl", new OutOfMemoryError("direct"));
                case "a thread of a Kafka client" -> log(KafkaThread.class.getName(), new StackOverflowError());
                case "a heap that stays full" -> {
                    while (true) {
                        try {
                            hoard = new Object[] {hoard, new byte[1_000]};
                        } catch (OutOfMemoryError swallowed) {
                            // As a library might.
                        }
                    }
                }
                case "a route that fills the heap and lets go" -> {
                    try {
                        while (true) {
                            hoard = new Object[] {hoard, new byte[1_000]};
                        }
                    } catch (OutOfMemoryError e) {
                        hoard = new Object[0];
                        log("org.apache.camel.processor.errorhandler.DefaultErrorHandler", e);
                    }
                }
                case "a busy heap" -> keepHeapBusy();
                default -> {
                    log("org.apache.camel.processor.errorhandler.DefaultErrorHandler", new OutOfMemoryError());
                    log("io.vertx.core.impl.ContextImpl", new StackOverflowError());
                    throw new AssertionError("the user's own");
                }
            }
        }

        /** 70% of the heap stays in use, which is all the space that the serial collector has for old objects. */
        private static void keepHeapBusy() {
            System.gc();
            Runtime runtime = Runtime.getRuntime();
            long used = runtime.totalMemory() - runtime.freeMemory();
            hoard = new Object[(int) (runtime.maxMemory() * 7 / 10 - used) / 10_000];
            Arrays.setAll(hoard, i -> new byte[10_000]);
            SoftReference<Object> unread = new SoftReference<>(new Object());
            for (int collections = 0; collections < 50; collections++) {
                System.gc();
            }
            System.out.println(unread.get() == null ? "Soft references were cleared" : "Nothing was tested");
        }

        private static void log(String logger, Throwable thrown) {
            ExtLogRecord record = new ExtLogRecord(Level.SEVERE, "It failed", Child.class.getName());
            record.setLoggerName(logger);
            record.setThrown(thrown);
            var unused = new ConsoleFilter().isLoggable(record);
        }
    }
}
