package dev.serai.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ThrowingRunnable;

/** The packaged app as a child process. */
final class SeraiProcess implements AutoCloseable {

    private static final Duration PATIENCE = Duration.ofSeconds(60);
    static final Path JAR = Path.of("target/quarkus-app/quarkus-run.jar").toAbsolutePath();

    private final Path stdout;
    private final Path stderr;
    private final Process process;

    SeraiProcess(Path workingDirectory, String... arguments) throws IOException {
        this(workingDirectory, Map.of(), arguments);
    }

    SeraiProcess(Path workingDirectory, Map<String, String> environment, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Xmx256m",
                "-Djava.io.tmpdir=" + workingDirectory,
                "--enable-native-access=ALL-UNNAMED",
                "-Dsun.misc.unsafe.memory.access=allow",
                "-jar",
                JAR.toString()));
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

    String stdout() throws IOException {
        return new String(Files.readAllBytes(stdout), UTF_8);
    }

    String stderr() throws IOException {
        return Files.readString(stderr);
    }

    /** Waits for an assertion to hold, for as long as the process lives. */
    void eventually(ThrowingRunnable assertion) {
        await().atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(25))
                .failFast(() ->
                        assertThat(process.isAlive()).as(stdout() + stderr()).isTrue())
                .untilAsserted(assertion);
    }

    void awaitOutput(String... parts) {
        eventually(() -> assertThat(stdout()).contains(parts));
    }

    /** Waits until the app is ready, and returns the port that it took. */
    int awaitPort() throws IOException {
        awaitOutput("Ready");
        return Integer.parseInt(stdout().replaceFirst("(?s).*Serving Pub/Sub on port (\\d+).*", "$1"));
    }

    int awaitExit() throws InterruptedException, IOException {
        boolean ended = process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS);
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
