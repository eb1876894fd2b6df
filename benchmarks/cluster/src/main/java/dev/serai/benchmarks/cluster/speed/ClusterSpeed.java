package dev.serai.benchmarks.cluster.speed;

import static java.util.Objects.requireNonNull;

import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.ChildJvms.Child;
import dev.serai.benchmarks.Machine;
import dev.serai.benchmarks.MedianAndRange;
import dev.serai.benchmarks.PerformanceTarget;
import dev.serai.benchmarks.cluster.KafkaCluster;
import dev.serai.benchmarks.cluster.speed.ClusterTrial.Contender;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/**
 * The command that compares the {@code kafka:} backend with camel-kafka. Each has a JVM, and they take turns on one
 * Kafka cluster.
 */
@Command(
        name = "benchmarks/run cluster",
        description = "Measures the kafka: backend beside plain camel-kafka.",
        showDefaultValues = true,
        sortOptions = false)
public final class ClusterSpeed implements Callable<Integer> {

    private static final int WARM_UP_PARTS = 6;

    @Option(names = "--brokers", paramLabel = "N", description = "Kafka brokers, each with a replica of everything.")
    private int brokers = 3;

    @Option(names = "--runs", paramLabel = "N", description = "Runs of each.")
    private int runs = 5;

    @Option(names = "--seconds", paramLabel = "S", description = "A run's length.")
    private double seconds = 4;

    @Option(names = "--warm-up", paramLabel = "S", description = "For each JVM.")
    private double warmUp = 96;

    @Option(names = "--help", usageHelp = true, description = "Shows this.")
    boolean help;

    private ClusterSpeed() {}

    /** Exits with 0 if every message arrived, whether or not the targets are met. */
    public static void main(String[] arguments) {
        System.exit(new CommandLine(new ClusterSpeed()).execute(arguments));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (brokers < 1 || runs < 1 || seconds < 0.1 || warmUp < 0.1) {
            throw new ParameterException(
                    new CommandLine(new ClusterSpeed()),
                    "Nothing to measure: give at least one broker, one run and 0.1 seconds.");
        }
        try (ChildJvms jvms = new ChildJvms()) {
            Processes processes = new Processes(
                    new KafkaCluster(jvms, brokers, id -> List.of("-Dorg.slf4j.simpleLogger.defaultLogLevel=error"))
                            .servers(),
                    jvms.start("1g", Map.of(), ClusterTrial.class),
                    jvms.start("1g", Map.of(), ClusterTrial.class));
            // They warm up by turns, so that neither runs only on cold brokers. They do so in parts, since each new
            // Camel context makes the JVM compile some code again.
            for (int part = 0; part < WARM_UP_PARTS; part++) {
                run(
                        processes,
                        part % 2 == 0 ? Contender.KAFKA : Contender.KAFKA_NO_LINGER,
                        false,
                        warmUp / WARM_UP_PARTS);
                run(processes, Contender.SERAI, false, warmUp / WARM_UP_PARTS);
            }
            Map<Contender, MedianAndRange> instant = compare(processes, List.of(Contender.values()), false);
            Map<Contender, MedianAndRange> slow = compare(processes, List.of(Contender.SERAI, Contender.KAFKA), true);

            System.out.printf(
                    "%s; %d Kafka broker(s). Median and range of %d runs of %s s.%n%n",
                    Machine.describe(), brokers, runs, seconds);
            System.out.println("| Handler | Contender | Messages a second |\n|---|---|---|");
            instant.forEach((contender, rate) -> System.out.printf("| Instant | %s | %s |%n", contender.title, rate));
            slow.forEach((contender, rate) -> System.out.printf("| 10 ms | %s | %s |%n", contender.title, rate));
            System.out.print("\n" + PerformanceTarget.header()
                    + PerformanceTarget.atLeast("Instant handler, over camel-kafka", ratio(instant), 0.7)
                            .row()
                    + PerformanceTarget.atLeast("10 ms handler, over camel-kafka", ratio(slow), 10)
                            .row());
        }
        return 0;
    }

    private record Processes(String servers, Child serai, Child camelKafka) {}

    /** Each round starts with another contender, so that none is always the first or the last. */
    private Map<Contender, MedianAndRange> compare(Processes processes, List<Contender> contenders, boolean slow)
            throws IOException, InterruptedException {
        Map<Contender, List<Double>> rates = new EnumMap<>(Contender.class);
        List<Contender> order = new ArrayList<>(contenders);
        for (int round = 0; round < runs; round++) {
            for (Contender next : order) {
                rates.computeIfAbsent(next, unused -> new ArrayList<>()).add(run(processes, next, slow, seconds));
            }
            Collections.rotate(order, -1);
        }
        Map<Contender, MedianAndRange> summaries = new EnumMap<>(Contender.class);
        rates.forEach((contender, all) -> summaries.put(contender, MedianAndRange.of(all)));
        return summaries;
    }

    private double run(Processes processes, Contender contender, boolean slow, double length)
            throws IOException, InterruptedException {
        Child jvm = contender.isSerai() ? processes.serai() : processes.camelKafka();
        jvm.send(new ClusterTrial(contender, slow, length, processes.servers(), brokers));
        double rate = jvm.awaitAnswer(Double.class);
        System.err.printf(
                "%tT %-8s %-25s %,9.0f%n",
                System.currentTimeMillis(), slow ? "10 ms" : "instant", contender.title, rate);
        return rate;
    }

    /** Serai's median at its defaults, divided by camel-kafka's best median. */
    private static double ratio(Map<Contender, MedianAndRange> rates) {
        return requireNonNull(rates.get(Contender.SERAI)).median()
                / rates.entrySet().stream()
                        .filter(rate -> !rate.getKey().isSerai())
                        .mapToDouble(rate -> rate.getValue().median())
                        .max()
                        .orElseThrow();
    }
}
