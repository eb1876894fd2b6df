package dev.serai.routes.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** Runs a class of the tests in another JVM, with the same options as this one. */
public final class ChildJvm {

    private ChildJvm() {}

    /** The command that runs a class's {@code main}. Temporary files go under the directory, since a kill leaves them. */
    public static ProcessBuilder command(Path directory, Class<?> main, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Djava.io.tmpdir=" + Files.createDirectories(directory.resolve("tmp"))));
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(option -> option.startsWith("-XX:") || option.startsWith("--"))
                .forEach(command::add);

        command.add(main.getName());
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        return builder;
    }

    /** Starts the command, and kills it with SIGKILL as soon as it prints a line that passes the test. */
    static void killAt(ProcessBuilder command, Path log, Predicate<String> awaited)
            throws IOException, InterruptedException {
        Process child = command.redirectError(log.toFile()).start();
        CompletableFuture.delayedExecutor(90, TimeUnit.SECONDS).execute(child::destroyForcibly);
        try (BufferedReader output = child.inputReader(UTF_8)) {
            boolean printed = output.lines().anyMatch(awaited);
            child.toHandle().destroyForcibly();
            assertThat(printed)
                    .as("whether the child got far enough. Its log:%n%s", Files.readString(log))
                    .isTrue();
        } finally {
            child.destroyForcibly().waitFor();
        }
    }
}
