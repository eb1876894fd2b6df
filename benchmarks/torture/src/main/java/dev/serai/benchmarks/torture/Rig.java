package dev.serai.benchmarks.torture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.pubsub.v1.Subscription;
import dev.serai.benchmarks.torture.history.Checker;
import dev.serai.benchmarks.torture.history.Event;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.benchmarks.torture.history.Verdict;
import dev.serai.benchmarks.torture.load.GrpcConsumer;
import dev.serai.benchmarks.torture.load.Lane;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;

/** The folder of one case, with its data directory and its history, and the victims that it starts on them. */
final class Rig implements AutoCloseable {

    /** Longer than any lease. */
    private static final Duration LAST_PAUSE = Duration.ofMinutes(11);

    final Path folder;
    final Path data;
    final Path historyFile;
    final History history;
    final SplittableRandom random;

    private final Path log;
    private final GrpcConsumer grpcConsumer;
    private int lives;
    private long clockOffsetMillis;

    Rig(Path folder, long seed) throws IOException {
        this.folder = Files.createDirectories(folder.toAbsolutePath());
        data = Files.createDirectory(this.folder.resolve("data"));
        historyFile = this.folder.resolve("history.tsv");
        log = this.folder.resolve("victim.log");
        history = new History(historyFile);
        random = new SplittableRandom(seed);
        grpcConsumer = new GrpcConsumer(history, seed);
    }

    /** Creates the lanes ahead of the first victim, which would otherwise do it. */
    void createLanes(UnaryOperator<Subscription.Builder> change) {
        try (Broker broker = Brokers.open("file:" + data)) {
            Lane.createAll(broker, history, change);
        }
    }

    void note(String fault) {
        history.add(new Event.Note(fault));
    }

    /** Moves the wall clock of the victims to come, and returns how far it then is from the true time. */
    long moveClock(Duration jump) {
        note("the clock jumps by " + jump);
        clockOffsetMillis += jump.toMillis();
        return clockOffsetMillis;
    }

    Life start() throws IOException {
        return start(List.of(), Map.of());
    }

    /** Starts a victim, through a command that ends by executing its arguments. */
    Life start(List<String> launcher, Map<String, String> environment) throws IOException {
        String name = "life" + ++lives;
        note(name + " starts");
        Victim.Setup setup =
                new Victim.Setup(data.toString(), historyFile.toString(), name, random.nextLong(), clockOffsetMillis);
        ProcessBuilder victim = java(Victim.class, Victim.JSON.toJson(setup));
        victim.command().addAll(0, launcher);
        victim.environment().putAll(environment);
        return new Life(victim.start(), grpcConsumer, clockOffsetMillis);
    }

    ProcessBuilder java(Class<?> main, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:+ExitOnOutOfMemoryError",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "--enable-native-access=ALL-UNNAMED",
                "-Djava.io.tmpdir=" + folder,
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=info",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.appendTo(log.toFile()));
    }

    /** Starts the broker once more and drains it. The clock moves on first, to spare the wait for exactly-once leases. */
    void drain() throws IOException, InterruptedException {
        moveClock(LAST_PAUSE);
        try (Life last = start()) {
            last.drain();
        }
    }

    /** Whether a victim has logged this. */
    boolean logs(String text) {
        try {
            return Files.readString(log, ISO_8859_1).contains(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    boolean hasConfirmedAck() {
        return grpcConsumer.confirmedAcks() > 0;
    }

    Verdict verdict() throws IOException {
        return Checker.check(historyFile);
    }

    /** The verdict, if it is clean and the load did put the promises to the test. */
    Verdict cleanVerdict() throws IOException {
        Verdict verdict = verdict();
        Failure.unless(verdict.violations().isEmpty(), verdict);
        Failure.unless(verdict.confirmed() > 0 && verdict.confirmedAcks() > 0, "The load did not run: " + verdict);
        return verdict;
    }

    @Override
    public void close() throws IOException {
        history.close();
    }
}
