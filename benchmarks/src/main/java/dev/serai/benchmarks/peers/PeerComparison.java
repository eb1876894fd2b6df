package dev.serai.benchmarks.peers;

import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.ChildJvms.Child;
import dev.serai.benchmarks.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/**
 * The command that compares Serai with other queues. It gives each contender a JVM and warms them all up. They then
 * take turns, while the other JVMs are paused.
 */
@Command(
        name = "benchmarks/run",
        description = "Measures Serai and its peers through the same Camel routes.",
        footer = "%n--no-build skips Maven. 'benchmarks/run scale --help' describes the scale cases.",
        sortOptions = false)
public final class PeerComparison implements Callable<Integer> {

    private static final String HEAP = "1g";

    @Option(names = "--quick", description = "Three short runs each, within five minutes in all.")
    private boolean quick;

    @Option(names = "--json", description = "Prints JSON in place of Markdown.")
    private boolean json;

    @Option(names = "--only", split = ",", paramLabel = "NAME", description = "Of: ${COMPLETION-CANDIDATES}.")
    private Set<Contender> contenders = EnumSet.allOf(Contender.class);

    @Option(names = "--workload", split = ",", paramLabel = "NAME", description = "Of: ${COMPLETION-CANDIDATES}.")
    private Set<Workload> workloads = EnumSet.allOf(Workload.class);

    @Option(names = "--runs", paramLabel = "N", description = "Runs of each: 5, or 3 if quick.")
    private @Nullable Integer runs;

    @Option(names = "--seconds", paramLabel = "S", description = "A run's length: 4, or 1 if quick.")
    private @Nullable Double seconds;

    @Option(names = "--warm-up", paramLabel = "S", description = "For each workload: 12, or 3 if quick; Kafka doubles.")
    private @Nullable Double warmUp;

    @Option(names = "--jfr", paramLabel = "DIR", description = "Writes a flight recording of each run there.")
    private @Nullable String profiles;

    @Option(names = "--out", paramLabel = "DIR", description = "For the chart and tables: benchmarks/target/results.")
    private @Nullable String out;

    @Option(names = "--help", usageHelp = true, description = "Shows this.")
    boolean help;

    /** What a JVM is kept for. A slowed fsync applies to a whole process, so that workload has JVMs of its own. */
    private record JvmKey(Contender contender, boolean slowDisk) {}

    private final Map<JvmKey, Child> children = new HashMap<>();

    private PeerComparison() {}

    /** Exits with 0 if every message arrived, whether or not the targets are met. */
    public static void main(String[] args) {
        System.exit(new CommandLine(new PeerComparison()).execute(args));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        int rounds = runs != null ? runs : quick ? 3 : 5;
        double length = seconds != null ? seconds : quick ? 1 : 4;
        double warmUpLength = warmUp != null ? warmUp : quick ? 3 : 12;
        if (rounds < 1
                || length < 0.1
                || warmUpLength < 0.1
                || trials(0, length).isEmpty()) {
            throw new ParameterException(
                    new CommandLine(new PeerComparison()),
                    "Nothing to measure: give at least one run, 0.1 seconds, and a workload that a contender has.");
        }
        TrialResults results = new TrialResults();
        try (ChildJvms jvms = new ChildJvms()) {
            for (Trial trial : trials(0, warmUpLength)) {
                run(jvms, trial.asWarmUp(), "warm-up", null);
            }
            for (int round = 1; round <= rounds; round++) {
                for (Trial trial : trials(round, length)) {
                    results.add(trial, run(jvms, trial, "run " + round, profile(trial, round)));
                }
            }
        }
        write(new ComparisonReport(
                results,
                String.format(
                        Locale.ROOT,
                        "%s. Median and range of %d runs of %s s, after %s s of warm-up (Kafka: twice that).",
                        Machine.describe(),
                        rounds,
                        length,
                        warmUpLength)));
        return 0;
    }

    /**
     * The trials of one round. Each round has an order of its own, so that no contender always follows the same one.
     */
    private List<Trial> trials(int round, double length) {
        List<Contender> order = new ArrayList<>(contenders);
        Collections.shuffle(order, new Random(round));
        return workloads.stream()
                .flatMap(workload -> order.stream()
                        .filter(workload::appliesTo)
                        .map(contender -> new Trial(contender, workload, length)))
                .toList();
    }

    private Trial.Outcome run(ChildJvms jvms, Trial trial, String label, @Nullable String profile)
            throws IOException, InterruptedException {
        JvmKey key = new JvmKey(trial.contender(), trial.workload() == Workload.SLOWDISK);
        Child jvm = children.get(key);
        if (jvm == null) {
            jvm = jvms.start(HEAP, key.slowDisk() ? SlowFsync.build(jvms.directory()) : Map.of(), ContenderJvm.class);
            children.put(key, jvm);
        }
        // What the last contender left unwritten must not slow this one's fsyncs.
        Machine.run("sync", "--file-system", jvms.directory().toString());
        jvm.signal("CONT");
        jvm.send(new ContenderJvm.Request(trial, profile));
        Trial.Outcome outcome = jvm.awaitAnswer(Trial.Outcome.class);
        jvm.signal("STOP");
        outcome.figures()
                .forEach((metric, value) -> System.err.printf(
                        "%-8s %-11s %-12s %,12.0f %s%n",
                        label, trial.workload(), trial.contender(), value, metric.key));
        return outcome;
    }

    private @Nullable String profile(Trial trial, int round) throws IOException {
        if (profiles == null) {
            return null;
        }
        return Files.createDirectories(Machine.resolveArgument(profiles))
                .resolve(trial.contender() + "-" + trial.workload() + "-" + round + ".jfr")
                .toString();
    }

    private void write(ComparisonReport report) throws IOException {
        System.out.println(json ? report.json() : report.markdown());
        Path directory =
                Files.createDirectories(out == null ? Path.of("target", "results") : Machine.resolveArgument(out));
        Files.writeString(directory.resolve("peers.json"), report.json());
        Files.writeString(directory.resolve("peers.md"), report.markdown());
        Files.writeString(directory.resolve("performance.svg"), Chart.draw(report.results()));
        System.err.println("The chart and tables are in " + directory.toAbsolutePath());
    }
}
