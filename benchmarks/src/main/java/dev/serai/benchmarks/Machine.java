package dev.serai.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Describes this machine, and reads what Linux has counted for a process. */
public final class Machine {

    private Machine() {}

    /** Describes the machine in one line, for a report. */
    public static String describe() {
        return "%d cores (%s), %s %s, Java %s"
                .formatted(
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.arch"),
                        System.getProperty("os.name"),
                        System.getProperty("os.version"),
                        System.getProperty("java.version"));
    }

    /** The bytes that this process has caused to be written to disk so far. */
    public static long bytesWritten() throws IOException {
        return field(ProcessHandle.current(), "io", "write_bytes:");
    }

    /** The most bytes that a process has had resident. */
    public static long peakResidentBytes(ProcessHandle process) throws IOException {
        return field(process, "status", "VmHWM:") << 10;
    }

    /** The threads that a process has now. */
    public static long threads(ProcessHandle process) throws IOException {
        return field(process, "status", "Threads:");
    }

    /** The path of a program of the JDK that runs this code. */
    public static String jdkProgram(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }

    /** Runs a command to its end, and fails if it does. */
    public static void run(String... command) throws IOException, InterruptedException {
        int status = new ProcessBuilder(command).inheritIO().start().waitFor();
        checkState(status == 0, "'%s' ended with status %s", String.join(" ", command), status);
    }

    /** Resolves a path from the command line against the caller's directory, which the run script has left. */
    public static Path resolveArgument(String path) {
        return Path.of(System.getProperty("caller.dir", "")).resolve(path).toAbsolutePath();
    }

    private static long field(ProcessHandle process, String file, String label) throws IOException {
        return Files.readAllLines(Path.of("/proc", Long.toString(process.pid()), file)).stream()
                .filter(line -> line.startsWith(label))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .findFirst()
                .orElseThrow(() -> new IOException("Process " + process.pid() + " has no " + label));
    }
}
