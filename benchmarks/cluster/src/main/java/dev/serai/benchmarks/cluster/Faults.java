package dev.serai.benchmarks.cluster;

import static com.google.common.base.Preconditions.checkState;
import static com.google.common.io.RecursiveDeleteOption.ALLOW_INSECURE;
import static dev.serai.broker.BrokerException.await;

import com.google.common.base.Stopwatch;
import com.google.common.io.MoreFiles;
import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.ChildJvms.Child;
import dev.serai.benchmarks.torture.history.Checker;
import dev.serai.benchmarks.torture.history.Event;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.benchmarks.torture.history.Verdict;
import dev.serai.benchmarks.torture.load.Lane;
import dev.serai.benchmarks.torture.load.Loop;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command line of the faults. It exits with 1 if a promise was broken, and then keeps the history and the logs. */
@Command(
        name = "benchmarks/run cluster-faults",
        description = "Under load, kills one of three nodes, kills one of three Kafka brokers, and pauses a node.")
public final class Faults implements Callable<Integer> {

    private static final int SIZE = 3;
    private static final Duration DRAIN_PATIENCE = Duration.ofSeconds(40);

    @Option(names = "--seed", paramLabel = "N", description = "Picks the load and the faults. Default: a random one.")
    private long seed = ThreadLocalRandom.current().nextInt(1_000_000);

    @Option(names = "--keep", description = "Keeps the history and the logs of a run that passes, too.")
    private boolean keep;

    @Option(names = "--help", usageHelp = true, description = "Shows this.")
    boolean help;

    private Faults() {}

    /** Makes one run. */
    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Faults()).execute(arguments));
    }

    @Override
    public Integer call() throws IOException, InterruptedException, ExecutionException {
        Path folder = Files.createTempDirectory(Files.createDirectories(Path.of("target")), "cluster-faults-")
                .toAbsolutePath();
        Path file = folder.resolve("history.tsv");
        System.out.println("Seed " + seed + ", working in " + folder);
        boolean drained;
        try (ChildJvms jvms = new ChildJvms();
                History history = new History(file)) {
            drained = new Run(jvms, history, file, new SplittableRandom(seed)).run();
        }

        System.out.println(Timeline.Phase.HEADER);
        Timeline.read(file).forEach(phase -> System.out.println(phase.row()));
        Verdict verdict = Checker.check(file);
        boolean passed = drained && verdict.violations().isEmpty() && verdict.deadLetters() > 0;
        System.out.println((passed ? "Passed: " : drained ? "FAILED: " : "FAILED to drain: ") + verdict);
        if (passed && !keep) {
            MoreFiles.deleteRecursively(folder, ALLOW_INSECURE);
        }
        return passed ? 0 : 1;
    }

    /** The processes of one run, and the harm that is done to them. */
    private static final class Run {

        private final ChildJvms jvms;
        private final History history;
        private final Path file;
        private final SplittableRandom random;
        private final KafkaBrokers kafka;
        private final String uri;
        private final List<Child> nodes = new ArrayList<>();
        private final Stopwatch clock = Stopwatch.createStarted();
        private int started;

        Run(ChildJvms jvms, History history, Path file, SplittableRandom random)
                throws IOException, InterruptedException {
            this.jvms = jvms;
            this.history = history;
            this.file = file;
            this.random = random;
            kafka = new KafkaBrokers(jvms, SIZE, id -> jvmOptions("kafka" + id));
            uri = "kafka://" + kafka.servers() + "?partitions=6";
        }

        /** Tells whether the backlog drained in the end. */
        boolean run() throws IOException, InterruptedException, ExecutionException {
            Loop ticks = new Loop("ticks", () -> {
                history.add(Timeline.tick(clock.elapsed().toMillis()));
                Thread.sleep(50);
            });
            try (ticks) {
                try (Broker broker = Brokers.open(uri)) {
                    Lane.createShared(broker, history);
                }
                begin("The nodes start");
                startNodes();
                goOn(7);
                begin("No fault");
                goOn(3);
                killNode();
                killKafkaBroker();
                pauseNode();
                return drain();
            }
        }

        private void killNode() throws IOException, InterruptedException {
            begin("A node is killed");
            nodes.remove(random.nextInt(SIZE)).process().destroyForcibly();
            goOn(15);
            begin("A new node joins");
            startNodes();
            goOn(4);
        }

        /** No node delivers without the ledger, so its leader is the worst to lose. */
        private void killKafkaBroker() throws IOException, InterruptedException, ExecutionException {
            int victim = kafka.leaderOf("serai.ledger");
            begin("The ledger's Kafka broker is killed" + (victim == kafka.controller() ? ", the controller too" : ""));
            kafka.kill(victim);
            goOn(22);
            begin("It comes back");
            kafka.restart(victim);
            goOn(2);
        }

        private void pauseNode() throws IOException, InterruptedException {
            Child victim = nodes.get(random.nextInt(SIZE));
            begin("A node is paused");
            victim.signal("STOP");
            goOn(15);
            begin("It wakes");
            victim.signal("CONT");
            goOn(5);
        }

        private boolean drain() throws IOException, InterruptedException {
            begin("Publishing stops");
            nodes.forEach(node -> node.ask("drain"));
            for (Child node : nodes) {
                checkState(node.awaitAnswer(Long.class) == 0, "A publish failed without a clear reason.");
            }
            Stopwatch waited = Stopwatch.createStarted();
            try (Broker broker = Brokers.open(uri)) {
                // The lane of dead letters is asked last, so one that moves meanwhile is still counted.
                while (Stream.of(Lane.values())
                        .map(lane -> await(broker.subscriptionStatus(lane.subscription())))
                        .anyMatch(status -> status.backlogMessages() > 0)) {
                    if (waited.elapsed().compareTo(DRAIN_PATIENCE) > 0) {
                        Stream.of(Lane.values())
                                .forEach(lane ->
                                        System.err.println(await(broker.subscriptionStatus(lane.subscription()))));
                        return false;
                    }
                    Thread.sleep(500);
                }
            }
            return true;
        }

        /** Brings the nodes up to their number. */
        private void startNodes() throws IOException, InterruptedException {
            int running = nodes.size();
            while (nodes.size() < SIZE) {
                String name = "node" + ++started;
                Child node = jvms.start("256m", jvmOptions(name), Map.of(), LoadedNode.class);
                node.ask(new LoadedNode.Setup(uri, file.toString(), name, random.nextLong()));
                nodes.add(node);
            }
            for (Child node : nodes.subList(running, SIZE)) {
                node.awaitAnswer(Boolean.class);
            }
        }

        private void begin(String phase) {
            System.err.printf("%tT %s%n", System.currentTimeMillis(), phase);
            history.add(new Event.Note(phase));
        }

        /** Lets the load run for this long, and a seeded part of a second. */
        private void goOn(int seconds) throws InterruptedException {
            Thread.sleep(seconds * 1_000L + random.nextInt(1_000));
        }

        /** Six JVMs share the machine for a short time, so the quick compiler alone serves them best. */
        private List<String> jvmOptions(String name) {
            String logger = "-Dorg.slf4j.simpleLogger.";
            return List.of(
                    "-XX:TieredStopAtLevel=1",
                    "-XX:+UseSerialGC",
                    logger + "showDateTime=true",
                    logger + "dateTimeFormat=HH:mm:ss.SSS",
                    logger + "log.dev.serai=info",
                    logger + "logFile=" + file.resolveSibling(name + ".log"));
        }
    }
}
