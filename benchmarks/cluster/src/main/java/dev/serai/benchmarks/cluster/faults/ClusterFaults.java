package dev.serai.benchmarks.cluster.faults;

import static com.google.common.base.Preconditions.checkState;
import static com.google.common.io.RecursiveDeleteOption.ALLOW_INSECURE;
import static dev.serai.broker.BrokerException.await;

import com.google.common.base.Stopwatch;
import com.google.common.io.MoreFiles;
import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.ChildJvms.Child;
import dev.serai.benchmarks.cluster.KafkaCluster;
import dev.serai.benchmarks.torture.history.CheckResult;
import dev.serai.benchmarks.torture.history.Event;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.benchmarks.torture.history.HistoryChecker;
import dev.serai.benchmarks.torture.load.LoadSubscription;
import dev.serai.benchmarks.torture.load.RepeatingThread;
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

/**
 * The command that injects faults into a cluster. It exits with 1 if a guarantee was broken, and then keeps the history
 * and the logs.
 */
@Command(
        name = "benchmarks/run cluster-faults",
        description = "Under load, kills one of three nodes, kills one of three Kafka brokers, and pauses a node.")
public final class ClusterFaults implements Callable<Integer> {

    private static final int SIZE = 3;
    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(40);

    @Option(names = "--seed", paramLabel = "N", description = "Picks the load and the faults. Default: a random one.")
    private long seed = ThreadLocalRandom.current().nextInt(1_000_000);

    @Option(names = "--keep", description = "Keeps the history and the logs of a run that passes, too.")
    private boolean keep;

    @Option(names = "--help", usageHelp = true, description = "Shows this.")
    boolean help;

    private ClusterFaults() {}

    /** Makes one run. */
    public static void main(String[] arguments) {
        System.exit(new CommandLine(new ClusterFaults()).execute(arguments));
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
        CheckResult result = HistoryChecker.check(file);
        boolean passed = drained && result.violations().isEmpty() && result.deadLetters() > 0;
        System.out.println((passed ? "Passed: " : drained ? "FAILED: " : "FAILED to drain: ") + result);
        if (passed && !keep) {
            MoreFiles.deleteRecursively(folder, ALLOW_INSECURE);
        }
        return passed ? 0 : 1;
    }

    /** The processes of one run, and the faults that hit them. */
    private static final class Run {

        private final ChildJvms jvms;
        private final History history;
        private final Path file;
        private final SplittableRandom random;
        private final KafkaCluster kafka;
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
            kafka = new KafkaCluster(jvms, SIZE, id -> jvmOptions("kafka" + id));
            uri = "kafka://" + kafka.servers() + "?partitions=6";
        }

        /** Tells whether the backlog drained in the end. */
        boolean run() throws IOException, InterruptedException, ExecutionException {
            RepeatingThread ticks = new RepeatingThread("ticks", () -> {
                history.add(Timeline.tick(clock.elapsed().toMillis()));
                Thread.sleep(50);
            });
            try (ticks) {
                try (Broker broker = Brokers.open(uri)) {
                    LoadSubscription.createShared(broker, history);
                }
                beginPhase("The nodes start");
                startNodes();
                runFor(7);
                beginPhase("No fault");
                runFor(3);
                killNode();
                killKafkaBroker();
                pauseNode();
                return drain();
            }
        }

        private void killNode() throws IOException, InterruptedException {
            beginPhase("A node is killed");
            nodes.remove(random.nextInt(SIZE)).process().destroyForcibly();
            runFor(15);
            beginPhase("A new node joins");
            startNodes();
            runFor(4);
        }

        /**
         * No node delivers without the topic {@code serai.ledger}, so the broker that leads it is the worst one to
         * lose.
         */
        private void killKafkaBroker() throws IOException, InterruptedException, ExecutionException {
            int target = kafka.leaderOf("serai.ledger");
            beginPhase("The progress topic's Kafka broker is killed"
                    + (target == kafka.controller() ? ", the controller too" : ""));
            kafka.kill(target);
            runFor(22);
            beginPhase("It comes back");
            kafka.restart(target);
            runFor(2);
        }

        private void pauseNode() throws IOException, InterruptedException {
            Child target = nodes.get(random.nextInt(SIZE));
            beginPhase("A node is paused");
            target.signal("STOP");
            runFor(15);
            beginPhase("It wakes");
            target.signal("CONT");
            runFor(5);
        }

        private boolean drain() throws IOException, InterruptedException {
            beginPhase("Publishing stops");
            nodes.forEach(node -> node.send("drain"));
            for (Child node : nodes) {
                checkState(node.awaitAnswer(Long.class) == 0, "A publish failed without a clear reason.");
            }
            Stopwatch waited = Stopwatch.createStarted();
            try (Broker broker = Brokers.open(uri)) {
                // Dead letters are asked for last, so a message that moves there meanwhile is still counted.
                while (Stream.of(LoadSubscription.values())
                        .map(subscription -> await(broker.subscriptionStatus(subscription.fullName())))
                        .anyMatch(status -> status.backlogMessages() > 0)) {
                    if (waited.elapsed().compareTo(DRAIN_TIMEOUT) > 0) {
                        Stream.of(LoadSubscription.values())
                                .forEach(subscription ->
                                        System.err.println(await(broker.subscriptionStatus(subscription.fullName()))));
                        return false;
                    }
                    Thread.sleep(500);
                }
            }
            return true;
        }

        /** Starts nodes until there are three. */
        private void startNodes() throws IOException, InterruptedException {
            int running = nodes.size();
            while (nodes.size() < SIZE) {
                String name = "node" + ++started;
                Child node = jvms.start("256m", jvmOptions(name), Map.of(), NodeJvm.class);
                node.send(new NodeJvm.Setup(uri, file.toString(), name, random.nextLong()));
                nodes.add(node);
            }
            for (Child node : nodes.subList(running, SIZE)) {
                node.awaitAnswer(Boolean.class);
            }
        }

        private void beginPhase(String phase) {
            System.err.printf("%tT %s%n", System.currentTimeMillis(), phase);
            history.add(new Event.Note(phase));
        }

        /** Lets the load run for this long, and a seeded part of a second. */
        private void runFor(int seconds) throws InterruptedException {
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
