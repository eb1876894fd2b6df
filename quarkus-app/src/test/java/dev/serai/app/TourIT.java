package dev.serai.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Types the README's tour into a shell, and expects what the README says that it prints. */
class TourIT {

    private static final Pattern TOUR = Pattern.compile("(?s)## A two-minute tour\n(.*?)\n## ");
    private static final Pattern BLOCK = Pattern.compile("(?s)```sh\n(.*?)```");
    private static final Pattern STEP = Pattern.compile("(.+)\n(?:#> (.+)\n)?");

    /** These only look at what a route does meanwhile, so they are repeated, as a reader would repeat them. */
    private static final Pattern LOOKS = Pattern.compile("(\\./serai (why|peek)|cat) .*");

    /** Stands for ./serai. It runs the app that is already built, on a port of its own. */
    private static final String LAUNCHER = """
            #!/bin/sh
            [ "$1" = run ] && set -- "$@" --port "$PORT"
            export PUBSUB_EMULATOR_HOST=127.0.0.1:$PORT
            exec '%s' "$@"
            """;

    @TempDir
    Path dir;

    private Process shell;

    @BeforeEach
    void openShell() throws IOException {
        Path example = Files.createDirectories(dir.resolve("examples/tour"));
        for (String file : List.of("serai.yaml", "ledger.camel.yaml")) {
            Files.copy(Path.of("../examples/tour", file), example.resolve(file));
        }
        ProcessBuilder builder =
                new ProcessBuilder("sh").directory(dir.toFile()).redirectError(ProcessBuilder.Redirect.DISCARD);
        builder.environment().put("PORT", Integer.toString(Ports.reserve()));
        builder.environment().put("LAUNCHER", LAUNCHER.formatted(String.join("' '", SeraiProcess.command(dir))));
        shell = builder.start();
        // The shell writes the launcher, because Linux refuses to run a file that is open for writing. If this JVM
        // wrote it, a process that another test starts at that moment could inherit the open file.
        type("printf %s \"$LAUNCHER\" >serai && chmod +x serai", null);
    }

    @AfterEach
    void closeShell() {
        shell.descendants().forEach(ProcessHandle::destroyForcibly);
        shell.destroyForcibly().onExit().join();
    }

    @Test
    void theTourGoesAsItIsWritten() throws IOException {
        List<MatchResult> steps = TOUR.matcher(Files.readString(Path.of("../README.md")))
                .results()
                .flatMap(tour -> BLOCK.matcher(tour.group(1)).results())
                .flatMap(block -> STEP.matcher(block.group(1)).results())
                .toList();
        assertThat(steps.stream().map(MatchResult::group).collect(joining()))
                .contains("kill -9", "#> 10000", "redrive");

        for (MatchResult step : steps) {
            if (LOOKS.matcher(step.group(1)).matches()) {
                await().atMost(SeraiProcess.TIMEOUT)
                        .dontCatchUncaughtExceptions()
                        .untilAsserted(() -> type(step.group(1), step.group(2)));
            } else {
                type(step.group(1), step.group(2));
            }
        }
        type("wait", null);
    }

    /** In the line to expect, an ellipsis stands for any text. */
    private void type(String command, String expected) throws IOException {
        Path output = Files.createTempFile(dir, "output", ".txt");
        shell.outputWriter(UTF_8)
                .append("{ " + command + "\n} </dev/null >" + output.getFileName() + " 2>&1; echo $?\n")
                .flush();
        String status = shell.inputReader(UTF_8).readLine();
        String printed = Files.readString(output);
        assertThat(status).as("%s printed: %s", command, printed).isEqualTo("0");
        if (expected != null) {
            String pattern =
                    Stream.of(expected.split(" ?… ?", -1)).map(Pattern::quote).collect(joining(".*"));
            assertThat(printed.lines()).as(command).anyMatch(line -> line.strip()
                    .matches(pattern));
        }
    }
}
