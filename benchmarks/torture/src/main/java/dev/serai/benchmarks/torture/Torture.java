package dev.serai.benchmarks.torture;

import static com.google.common.io.RecursiveDeleteOption.ALLOW_INSECURE;

import com.google.common.base.Stopwatch;
import com.google.common.io.MoreFiles;
import dev.serai.benchmarks.torture.cases.BadClients;
import dev.serai.benchmarks.torture.cases.ClockJumps;
import dev.serai.benchmarks.torture.cases.FeatureKills;
import dev.serai.benchmarks.torture.cases.FileDamage;
import dev.serai.benchmarks.torture.cases.FullDisk;
import dev.serai.benchmarks.torture.cases.Kills;
import dev.serai.benchmarks.torture.cases.SafeguardsOff;
import dev.serai.benchmarks.torture.fixture.CaseFailure;
import dev.serai.benchmarks.torture.fixture.CaseFixture;
import dev.serai.benchmarks.torture.workload.Scenario;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The command that runs the torture cases. It exits with 1 if a case fails, and then keeps that case's history, log and
 * data.
 */
@Command(name = "benchmarks/run torture", description = "Injects faults into a broker, and checks its guarantees.")
public final class Torture implements Callable<Integer> {

    enum Case {
        KILL,
        POWER,
        DISK,
        ENOSPC,
        TEAR,
        CORRUPT,
        CLOCK,
        CLIENTS,
        UNGUARDED,
        PIPELINE,
        OUTBOX,
        OUTAGE,
        DELAYS,
        OMITTED;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    @Option(names = "--seed", paramLabel = "N", description = "Picks the load and the faults. Default: a random one.")
    private long seed = ThreadLocalRandom.current().nextInt(1_000_000);

    @Option(names = "--kills", paramLabel = "N", description = "For each case that repeats kills. Default: 200.")
    private int kills = 200;

    @Option(
            names = "--places",
            paramLabel = "N",
            description = "Tears, and corruptions of each kind of file. Default: 200.")
    private int places = 200;

    @Option(names = "--folder", paramLabel = "DIR", description = "Where to work. Default: benchmarks/target.")
    private Path folder = Path.of("target");

    @Option(names = "--help", usageHelp = true, description = "Shows this.")
    boolean help;

    @Parameters(paramLabel = "CASE", description = "Any of ${COMPLETION-CANDIDATES}. Default: all.")
    private List<Case> cases = List.of(Case.values());

    private Torture() {}

    /** Runs the cases that the arguments name. */
    public static void main(String[] arguments) {
        System.exit(execute(arguments));
    }

    static int execute(String... arguments) {
        return new CommandLine(new Torture()).execute(arguments);
    }

    @Override
    public Integer call() throws IOException, InterruptedException, SQLException {
        System.out.println("seed " + seed);
        int status = 0;
        for (Case next : cases) {
            Path caseFolder = Files.createTempDirectory(Files.createDirectories(folder), "torture-" + next + "-");
            Stopwatch watch = Stopwatch.createStarted();
            try {
                print(next, "passed", watch, run(next, caseFolder));
                MoreFiles.deleteRecursively(caseFolder, ALLOW_INSECURE);
            } catch (CaseFailure failure) {
                print(
                        next,
                        "FAILED",
                        watch,
                        failure.getMessage() + "\nIts files are in " + caseFolder.toAbsolutePath());
                status = 1;
            }
        }
        return status;
    }

    private String run(Case which, Path caseFolder) throws IOException, InterruptedException, SQLException {
        try (CaseFixture fixture = new CaseFixture(caseFolder, seed)) {
            return switch (which) {
                case KILL -> Kills.run(fixture, kills, false);
                case POWER -> Kills.run(fixture, kills, true);
                case DISK -> FullDisk.crossReserve(fixture);
                case ENOSPC -> FullDisk.takeLastByte(fixture);
                case TEAR -> FileDamage.tear(fixture, places);
                case CORRUPT -> FileDamage.corrupt(fixture, places);
                case CLOCK -> ClockJumps.run(fixture);
                case CLIENTS -> BadClients.run(fixture);
                case UNGUARDED -> SafeguardsOff.run(fixture);
                case PIPELINE -> FeatureKills.run(fixture, Scenario.Kind.PIPELINE, kills);
                case OUTBOX -> FeatureKills.run(fixture, Scenario.Kind.OUTBOX, kills);
                case OUTAGE -> FeatureKills.run(fixture, Scenario.Kind.OUTAGE, kills);
                case DELAYS -> FeatureKills.run(fixture, Scenario.Kind.DELAYS, kills);
                case OMITTED -> FeatureKills.omitFeatures(fixture);
            };
        }
    }

    private static void print(Case which, String result, Stopwatch watch, String details) {
        System.out.print(which + " " + result + " in " + watch.elapsed().toSeconds() + " s\n" + details.indent(2));
    }
}
