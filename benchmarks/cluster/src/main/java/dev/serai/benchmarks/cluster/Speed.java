package dev.serai.benchmarks.cluster;

import static java.util.Objects.requireNonNull;

import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.ChildJvms.Child;
import dev.serai.benchmarks.Machine;
import dev.serai.benchmarks.Spread;
import dev.serai.benchmarks.Target;
import dev.serai.benchmarks.cluster.Trial.Contender;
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

/** Gives Serai and camel-kafka a JVM each, and has them take turns on one Kafka cluster. */
@Command(
        name = "benchmarks/run cluster",
        description = "Measures the kafka: backend beside plain camel-kafka.",
        showDefaultValues = true,
        sortOptions = false)
public final class Speed implements Callable<Integer> {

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

    private Speed() {}

    /** Exits with 0 if every message arrived, whether or not the targets are met. */
    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Speed()).execute(arguments));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (brokers < 1 || runs < 1 || seconds < 0.1 || warmUp < 0.1) {
            throw new ParameterException(
                    new CommandLine(new Speed()),
                    "Nothing to measure: give at least one broker, one run and 0.1 seconds.");
        }
        try (ChildJvms jvms = new ChildJvms()) {
            Seats seats = new Seats(
                    new KafkaBrokers(jvms, brokers, id -> List.of("-Dorg.slf4j.simpleLogger.defaultLogLevel=error"))
                            .servers(),
                    jvms.start("1g", Map.of(), Trial.class),
                    jvms.start("1g", Map.of(), Trial.class));
            // By turns, so that neither meets only cold brokers; and in parts, since each new context undoes some
            // compiling.
            for (int part = 0; part < WARM_UP_PARTS; part++) {
                run(seats, part % 2 == 0 ? Contender.KAFKA : Contender.KAFKA_EAGER, false, warmUp / WARM_UP_PARTS);
                run(seats, Contender.SERAI, false, warmUp / WARM_UP_PARTS);
            }
            Map<Contender, Spread> instant = compare(seats, List.of(Contender.values()), false);
            Map<Contender, Spread> slow = compare(seats, List.of(Contender.SERAI, Contender.KAFKA), true);

            System.out.printf(
                    "%s; %d Kafka broker(s). Median and range of %d runs of %s s.%n%n",
                    Machine.describe(), brokers, runs, seconds);
            System.out.println("| Handler | Contender | Messages a second |\n|---|---|---|");
            instant.forEach((who, rate) -> System.out.printf("| Instant | %s | %s |%n", who.title, rate));
            slow.forEach((who, rate) -> System.out.printf("| 10 ms | %s | %s |%n", who.title, rate));
            System.out.print("\n" + Target.header()
                    + Target.atLeast("Instant handler, over camel-kafka", ratio(instant), 0.7)
                            .row()
                    + Target.atLeast("10 ms handler, over camel-kafka", ratio(slow), 10)
                            .row());
        }
        return 0;
    }

    private record Seats(String servers, Child serai, Child camelKafka) {}

    /** Each round starts with another contender, so that none is always the first or the last. */
    private Map<Contender, Spread> compare(Seats seats, List<Contender> contenders, boolean slow)
            throws IOException, InterruptedException {
        Map<Contender, List<Double>> rates = new EnumMap<>(Contender.class);
        List<Contender> order = new ArrayList<>(contenders);
        for (int round = 0; round < runs; round++) {
            for (Contender next : order) {
                rates.computeIfAbsent(next, unused -> new ArrayList<>()).add(run(seats, next, slow, seconds));
            }
            Collections.rotate(order, -1);
        }
        Map<Contender, Spread> spreads = new EnumMap<>(Contender.class);
        rates.forEach((contender, all) -> spreads.put(contender, Spread.of(all)));
        return spreads;
    }

    private double run(Seats seats, Contender contender, boolean slow, double length)
            throws IOException, InterruptedException {
        Child jvm = contender.isSerai() ? seats.serai() : seats.camelKafka();
        jvm.ask(new Trial(contender, slow, length, seats.servers(), brokers));
        double rate = jvm.awaitAnswer(Double.class);
        System.err.printf(
                "%tT %-8s %-25s %,9.0f%n",
                System.currentTimeMillis(), slow ? "10 ms" : "instant", contender.title, rate);
        return rate;
    }

    /** Serai's median at its defaults, over camel-kafka's best. */
    private static double ratio(Map<Contender, Spread> rates) {
        return requireNonNull(rates.get(Contender.SERAI)).median()
                / rates.entrySet().stream()
                        .filter(rate -> !rate.getKey().isSerai())
                        .mapToDouble(rate -> rate.getValue().median())
                        .max()
                        .orElseThrow();
    }
}
