package dev.serai.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.awaitility.core.ThrowingRunnable;

/** The packaged app as a child process. */
final class SeraiProcess implements AutoCloseable {

    /** It only ends a hang. Several apps share the cores, so it is far above what is usual. */
    static final Duration TIMEOUT = Duration.ofMinutes(2);

    private static final Pattern READY = Pattern.compile("Ready, with health at \\S+:(\\d+)/");
    private static final Path JAR =
            Path.of("target/quarkus-app/quarkus-run.jar").toAbsolutePath();

    private final Path stdout;
    private final Path stderr;
    private final Process process;

    SeraiProcess(Path workingDirectory, String... arguments) throws IOException {
        this(workingDirectory, Map.of(), arguments);
    }

    SeraiProcess(Path workingDirectory, Map<String, String> environment, String... arguments) throws IOException {
        List<String> command = command(workingDirectory);
        command.addAll(List.of(arguments));
        stdout = Files.createTempFile(workingDirectory, "stdout", ".txt");
        stderr = Files.createTempFile(workingDirectory, "stderr", ".txt");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(workingDirectory.toFile())
                .redirectOutput(stdout.toFile())
                .redirectError(stderr.toFile());
        // The JVM announces these on stderr.
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        builder.environment().remove("SERAI_TOKEN");
        builder.environment().putAll(environment);
        process = builder.start();
    }

    /** The command that starts the app, without the app's own arguments. */
    static List<String> command(Path temporaryDirectory) {
        return Jdk.java(
                "-Xmx256m",
                "-Djava.io.tmpdir=" + temporaryDirectory,
                "--enable-native-access=ALL-UNNAMED",
                "-Dsun.misc.unsafe.memory.access=allow",
                "-jar",
                JAR.toString());
    }

    String stdout() throws IOException {
        return new String(Files.readAllBytes(stdout), UTF_8);
    }

    String stderr() throws IOException {
        return Files.readString(stderr);
    }

    /** Waits for an assertion to hold, for as long as the process lives. */
    void eventually(ThrowingRunnable assertion) {
        await().atMost(TIMEOUT)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(100))
                // Otherwise an exception on a thread of another test would fail this one.
                .dontCatchUncaughtExceptions()
                .failFast(() -> {
                    if (!process.isAlive()) {
                        throw new AssertionError("The app has ended: " + stdout() + stderr());
                    }
                })
                .untilAsserted(assertion);
    }

    void awaitOutput(String... parts) {
        eventually(() -> assertThat(stdout()).contains(parts));
    }

    /** Waits until the app is ready, and returns the port that it took. */
    int awaitPort() throws IOException {
        eventually(() -> assertThat(stdout()).containsPattern(READY));
        return Integer.parseInt(
                READY.matcher(stdout()).results().findFirst().orElseThrow().group(1));
    }

    int awaitExit() throws InterruptedException, IOException {
        boolean ended = process.waitFor(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        assertThat(ended).as(stdout() + stderr()).isTrue();
        return process.exitValue();
    }

    /** Sends SIGTERM, which the JVM treats as it does Ctrl-C. */
    int stop() throws InterruptedException, IOException {
        process.destroy();
        return awaitExit();
    }

    /** Sends SIGKILL. */
    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
    }
}
