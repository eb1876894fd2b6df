package dev.serai.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.base.Throwables;
import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Starts the child JVMs of a benchmark, in a scratch directory. They are killed and the directory is deleted when this
 * closes, or at Ctrl-C.
 *
 * <p>The parent sends a child requests as lines of JSON, and the child answers in the same form.
 */
public final class ChildJvms implements Closeable {

    /** The prefix that sets an answer apart from whatever else a child prints. */
    private static final String ANSWER = "answer ";

    private static final Gson JSON = new Gson();

    private final ScratchDirectory scratch;
    private final List<Process> processes = new CopyOnWriteArrayList<>();
    private final Thread atExit = new Thread(this::cleanUp);

    /** Makes the directory. */
    public ChildJvms() throws IOException {
        scratch = ScratchDirectory.create();
        Runtime.getRuntime().addShutdownHook(atExit);
    }

    /** Sends an answer to the parent. A child calls this. */
    public static void answer(Object answer) {
        System.out.println(ANSWER + JSON.toJson(answer));
    }

    /** Prints the failure and ends this JVM, even if threads are still running. A child calls this. */
    public static void exitWith(Throwable failure) {
        System.out.print(Throwables.getStackTraceAsString(failure));
        System.out.flush();
        Runtime.getRuntime().halt(1);
    }

    /** The working directory of every child, which also holds its temporary files. */
    public Path directory() {
        return scratch.path().toAbsolutePath();
    }

    /** Starts a JVM with this one's class path, a fixed heap, and the options in {@code JAVA_OPTS}. */
    public Child start(String heap, Map<String, String> environment, Class<?> main, String... args) throws IOException {
        return start(heap, List.of(), environment, main, args);
    }

    /** The same, with more options for the JVM. */
    public Child start(
            String heap, List<String> options, Map<String, String> environment, Class<?> main, String... args)
            throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Machine.jdkProgram("java"),
                "-Xms" + heap,
                "-Xmx" + heap,
                "-XX:+ExitOnOutOfMemoryError",
                "--enable-native-access=ALL-UNNAMED",
                "-Djava.io.tmpdir=" + directory()));
        command.addAll(options);
        command.addAll(Splitter.on(CharMatcher.whitespace())
                .omitEmptyStrings()
                .splitToList(System.getenv().getOrDefault("JAVA_OPTS", "")));
        command.add(main.getName());
        command.addAll(List.of(args));
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        builder.environment().putAll(environment);
        Process process = start(builder);
        return new Child(process, process.inputReader(UTF_8));
    }

    /** Starts any program in the directory. */
    public Process start(ProcessBuilder builder) throws IOException {
        Process process = builder.directory(directory().toFile()).start();
        processes.add(process);
        return process;
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(atExit);
        cleanUp();
    }

    private void cleanUp() {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
        try {
            scratch.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** One child JVM. */
    public record Child(Process process, BufferedReader output) {

        /** Sends a line of JSON to its standard input. */
        public void send(Object request) {
            new PrintStream(process.getOutputStream(), true, UTF_8).println(JSON.toJson(request));
        }

        /** Waits for its next answer, and passes on what else it prints. */
        public <T> T awaitAnswer(Class<T> type) throws IOException, InterruptedException {
            for (String line = output.readLine(); line != null; line = output.readLine()) {
                if (line.startsWith(ANSWER)) {
                    return JSON.fromJson(line.substring(ANSWER.length()), type);
                }
                System.err.println(line);
            }
            throw new IOException("The measuring JVM ended with status " + process.waitFor());
        }

        /** Sends it a signal, such as {@code STOP}. */
        public void signal(String name) throws IOException, InterruptedException {
            Machine.run("sh", "-c", "kill -" + name + " " + process.pid());
        }
    }
}
