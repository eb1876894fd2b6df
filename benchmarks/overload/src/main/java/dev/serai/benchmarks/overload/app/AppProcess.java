package dev.serai.benchmarks.overload.app;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Stopwatch;
import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.Machine;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The packaged app, as {@code serai run} in a 256 MB heap. It needs Linux, whose counters it reads. */
public final class AppProcess {
    private static final Pattern READY = Pattern.compile("Ready, with health at http://[^:]+:(\\d+)");
    private static final Pattern OUT_OF_MEMORY = Pattern.compile("OutOf\\w*MemoryError.{0,60}");
    private static final long RESIDENT_LIMIT = 1_000_000_000;
    private static final Duration START_TIMEOUT = Duration.ofMinutes(2);

    private final Process process;
    private final Path directory;
    private final Path log;
    private long logRead;
    private int port;
    private @Nullable String outOfMemory;
    private long peakResidentBytes;
    private long peakThreads;

    /**
     * Launches it with these routes, in Camel's YAML. It ends with {@code children}, and its log stays in {@code
     * reports}.
     */
    public AppProcess(ChildJvms children, Path jar, List<String> jvmOptions, String broker, String routes, Path reports)
            throws IOException {
        directory = children.directory();
        log = reports.resolve("app.log");
        Files.writeString(directory.resolve("routes.yaml"), routes);
        Files.writeString(directory.resolve("serai.yaml"), routes.isEmpty() ? "topics: {}" : "routes: [routes.yaml]");
        List<String> command = new ArrayList<>(List.of(
                Machine.jdkProgram("java"),
                "-Xmx256m",
                "--enable-native-access=ALL-UNNAMED",
                "-Dsun.misc.unsafe.memory.access=allow",
                "-Djava.io.tmpdir=" + directory));
        command.addAll(jvmOptions);
        command.addAll(List.of("-jar", jar.toString(), "run", "--port", "0", "--broker", broker));
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
        // The first three could give it another heap.
        builder.environment()
                .keySet()
                .removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "SERAI_TOKEN"));
        process = children.start(builder);
    }

    /** Waits until it is ready, and returns its port. */
    public int awaitPort() throws IOException, InterruptedException {
        Stopwatch waited = Stopwatch.createStarted();
        while (port == 0) {
            checkState(
                    !process.waitFor(50, TimeUnit.MILLISECONDS)
                            && waited.elapsed().compareTo(START_TIMEOUT) < 0,
                    "The app did not start");
            readLog();
        }
        return port;
    }

    /** Updates the peaks, and returns what has gone wrong with the process so far. One thread calls this. */
    public List<String> check() throws IOException {
        List<String> failures = new ArrayList<>();
        try {
            peakResidentBytes = Machine.peakResidentBytes(process.toHandle());
            peakThreads = Math.max(peakThreads, threads());
        } catch (IOException ended) {
            failures.add("The app ended with status " + process.onExit().join().exitValue());
        }
        readLog();
        if (outOfMemory != null) {
            failures.add("The log has " + outOfMemory);
        }
        if (peakResidentBytes > RESIDENT_LIMIT) {
            failures.add("The app had over 1 GB resident");
        }
        return failures;
    }

    public long peakResidentBytes() {
        return peakResidentBytes;
    }

    public long peakThreads() {
        return peakThreads;
    }

    public long threads() throws IOException {
        return Machine.threads(process.toHandle());
    }

    public Duration cpuTime() {
        return process.info().totalCpuDuration().orElseThrow();
    }

    public long logBytes() {
        return log.toFile().length();
    }

    /** The size of the files that {@link Backend#FILE} keeps. */
    public long dataBytes() {
        return sizeOf(directory.resolve(Backend.DATA).toFile());
    }

    /** Saves its threads' stacks and a histogram of its heap beside the log, if it can still give them. */
    public void saveDiagnostics() throws IOException, InterruptedException {
        for (String command : List.of("Thread.print", "GC.class_histogram")) {
            if (process.isAlive()) {
                Process jcmd = new ProcessBuilder(Machine.jdkProgram("jcmd"), Long.toString(process.pid()), command)
                        .redirectErrorStream(true)
                        .redirectOutput(log.resolveSibling(command + ".txt").toFile())
                        .start();
                jcmd.waitFor(20, TimeUnit.SECONDS);
                jcmd.destroyForcibly();
            }
        }
    }

    /** Reads the whole lines that are new. */
    private void readLog() throws IOException {
        try (InputStream in = Files.newInputStream(log)) {
            in.skipNBytes(logRead);
            String text = new String(in.readAllBytes(), ISO_8859_1);
            String lines = text.substring(0, text.lastIndexOf('\n') + 1);
            logRead += lines.length();
            Matcher ready = READY.matcher(lines);
            if (port == 0 && ready.find()) {
                port = Integer.parseInt(ready.group(1));
            }
            Matcher error = OUT_OF_MEMORY.matcher(lines);
            if (outOfMemory == null && error.find()) {
                outOfMemory = error.group();
            }
        }
    }

    /** Unlike {@link Files#walk}, this allows files to vanish meanwhile. */
    private static long sizeOf(File file) {
        File[] children = file.listFiles();
        return children == null
                ? file.length()
                : Arrays.stream(children).mapToLong(AppProcess::sizeOf).sum();
    }
}
