package dev.serai.benchmarks.overload;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Gives this JVM's threads the lowest priority, so that the load's clients delay the app and the quiet topic as little as
 * clients on other machines would. Linux keeps a priority for each thread, which new threads and processes inherit.
 */
final class LowPriority {

    private final String sparedThread;

    /** The calling thread keeps its priority, since it launches the apps. */
    LowPriority() throws IOException {
        sparedThread = Files.readSymbolicLink(Path.of("/proc/thread-self"))
                .getFileName()
                .toString();
    }

    void apply() throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of("renice", "-n", "19", "-p"));
        try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"))) {
            threads.map(thread -> thread.getFileName().toString())
                    .filter(id -> !id.equals(sparedThread))
                    .forEach(command::add);
        }
        // Its status is not checked, because it also fails for a thread that has just ended.
        new ProcessBuilder(command)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start()
                .waitFor();
    }
}
