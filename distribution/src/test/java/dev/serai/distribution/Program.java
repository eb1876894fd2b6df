package dev.serai.distribution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;

/** A child process that runs a command as a user would type it. Closing it kills it and all that it has started. */
final class Program implements AutoCloseable {

    /** It is long because Maven may have to download. */
    private static final Duration TIMEOUT = Duration.ofMinutes(5);

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final Path log;
    private final Process process;

    Program(Path directory, Map<String, String> environment, List<String> command) throws IOException {
        log = Files.createTempFile(Path.of("target"), "program", ".log");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().putAll(environment);
        process = builder.start();
    }

    /** Unpacks the archive in a directory, and returns its top folder. */
    static Path unpackArchive(Path directory) throws Exception {
        String name = "serai-" + System.getProperty("serai.version");
        String archive = Path.of("target", name + ".tar.gz").toAbsolutePath().toString();
        try (Program tar = new Program(Files.createDirectories(directory), Map.of(), List.of("tar", "xzf", archive))) {
            tar.awaitSuccess();
        }
        return directory.resolve(name);
    }

    static HttpRequest.Builder request(int port, String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path));
    }

    static HttpResponse<String> send(HttpRequest.Builder request) throws IOException, InterruptedException {
        return HTTP.send(request.timeout(TIMEOUT).build(), HttpResponse.BodyHandlers.ofString());
    }

    String output() throws IOException {
        return Files.readString(log);
    }

    void awaitSuccess() throws InterruptedException, IOException {
        boolean ended = process.waitFor(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        assertThat(ended && process.exitValue() == 0).as(output()).isTrue();
    }

    /** Waits for an assertion to hold, for as long as the program lives. */
    void eventually(ThrowingRunnable assertion) {
        await().atMost(TIMEOUT)
                // Otherwise an exception on a thread of another test would fail this one.
                .dontCatchUncaughtExceptions()
                .failFast(() -> assertThat(process.isAlive()).as(output()).isTrue())
                .untilAsserted(assertion);
    }

    void awaitOutput(String... parts) {
        eventually(() -> assertThat(output()).contains(parts));
    }

    /** Waits for a line that matches, and returns the number in its group. */
    int awaitPort(String line) throws IOException {
        Pattern pattern = Pattern.compile(line + "\\D");
        eventually(() -> assertThat(output()).containsPattern(pattern));
        return Integer.parseInt(
                pattern.matcher(output()).results().findFirst().orElseThrow().group(1));
    }

    /** Sends SIGTERM, as Kubernetes does, and returns the exit status. */
    int stop() throws InterruptedException {
        process.destroy();
        return process.waitFor();
    }

    @Override
    public void close() {
        List<ProcessHandle> processes = Stream.concat(process.descendants(), Stream.of(process.toHandle()))
                .toList();
        for (ProcessHandle each : processes) {
            each.destroyForcibly();
            each.onExit().join();
        }
    }
}
