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

/** JVMs that do the measuring, and the directory that they work in. Neither outlasts this, even at an interrupt. */
public final class ChildJvms implements Closeable {

    /** Tells an answer from whatever else a JVM prints. */
    private static final String ANSWER = "answer ";

    private static final Gson JSON = new Gson();

    private final Scratch scratch;
    private final List<Process> processes = new CopyOnWriteArrayList<>();
    private final Thread atExit = new Thread(this::cleanUp);

    /** Makes the directory. */
    public ChildJvms() throws IOException {
        scratch = Scratch.create();
        Runtime.getRuntime().addShutdownHook(atExit);
    }

    /** Answers the parent, from a child. */
    public static void answer(Object answer) {
        System.out.println(ANSWER + JSON.toJson(answer));
    }

    /** Ends a child that has failed, whatever threads it has left running. */
    public static void die(Throwable failure) {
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
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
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
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(directory().toFile()).redirectErrorStream(true);
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        builder.environment().putAll(environment);
        Process process = builder.start();
        processes.add(process);
        return new Child(process, process.inputReader(UTF_8));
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

    /** One JVM. */
    public record Child(Process process, BufferedReader output) {

        /** Sends a line of JSON to its standard input. */
        public void ask(Object question) {
            new PrintStream(process.getOutputStream(), true, UTF_8).println(JSON.toJson(question));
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
