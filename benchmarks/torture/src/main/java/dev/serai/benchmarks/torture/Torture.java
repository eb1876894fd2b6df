package dev.serai.benchmarks.torture;

import static com.google.common.io.RecursiveDeleteOption.ALLOW_INSECURE;

import com.google.common.base.Stopwatch;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line. It exits with 1 if a case fails, and then keeps that case's history, log and data. */
@Command(name = "benchmarks/run torture", description = "Does harm to a broker, and checks that it kept its promises.")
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
        UNGUARDED;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    @Option(names = "--seed", paramLabel = "N", description = "Picks the load and the faults. Default: a random one.")
    private long seed = ThreadLocalRandom.current().nextInt(1_000_000);

    @Option(names = "--kills", paramLabel = "N", description = "For each of kill and power. Default: 200.")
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
    public Integer call() throws IOException, InterruptedException {
        System.out.println("seed " + seed);
        int status = 0;
        for (Case next : cases) {
            Path own = Files.createTempDirectory(Files.createDirectories(folder), "torture-" + next + "-");
            Stopwatch watch = Stopwatch.createStarted();
            try {
                print(next, "passed", watch, run(next, own));
                MoreFiles.deleteRecursively(own, ALLOW_INSECURE);
            } catch (Failure failure) {
                print(next, "FAILED", watch, failure.getMessage() + "\nIts files are in " + own.toAbsolutePath());
                status = 1;
            }
        }
        return status;
    }

    private String run(Case which, Path own) throws IOException, InterruptedException {
        try (Rig rig = new Rig(own, seed)) {
            return switch (which) {
                case KILL -> Kills.run(rig, kills, false);
                case POWER -> Kills.run(rig, kills, true);
                case DISK -> FullDisk.crossReserve(rig);
                case ENOSPC -> FullDisk.takeLastByte(rig);
                case TEAR -> Damage.tear(rig, places);
                case CORRUPT -> Damage.corrupt(rig, places);
                case CLOCK -> ClockJumps.run(rig);
                case CLIENTS -> BadClients.run(rig);
                case UNGUARDED -> Unguarded.run(rig);
            };
        }
    }

    private static void print(Case which, String result, Stopwatch watch, String details) {
        System.out.print(which + " " + result + " in " + watch.elapsed().toSeconds() + " s\n" + details.indent(2));
    }
}
