package dev.serai.benchmarks.overload;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.io.MoreFiles;
import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.Machine;
import dev.serai.benchmarks.overload.app.AppProcess;
import dev.serai.benchmarks.overload.app.Backend;
import dev.serai.benchmarks.overload.app.Storage;
import dev.serai.benchmarks.overload.load.LoadType;
import dev.serai.benchmarks.overload.load.Scale;
import dev.serai.benchmarks.overload.load.Size;
import dev.serai.benchmarks.overload.quiet.QuietTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command that overloads the packaged app. It exits with 1 if a run fails, and then keeps that run's log. */
@Command(
        name = "benchmarks/run overload",
        sortOptions = false,
        description = "Overloads the packaged app in a 256 MB heap, and checks that it only slows down.")
public final class Overload implements Callable<Integer> {
    @Parameters(paramLabel = "LOAD", description = "Any of ${COMPLETION-CANDIDATES}. Default: all.")
    private List<LoadType> loads = List.of(LoadType.values());

    @Option(names = "--backend", split = ",", paramLabel = "NAME", description = "file or kafka. Default: both.")
    private List<Backend> backends = List.of(Backend.values());

    @Option(names = "--scale", split = ",", paramLabel = "SCALE", description = "short, 1 or 10. Default: 1,10.")
    private List<Scale> scales = List.of(Scale.ONE, Scale.TEN);

    @Option(
            names = "--together",
            description = "Runs the loads only at once. By default each runs alone, and if none is named, "
                    + "all then run at once at the first scale.")
    private boolean together;

    @Option(names = "--count", paramLabel = "N", description = "Replaces the first number of a load's size.")
    private @Nullable Integer count;

    @Option(names = "--messages", paramLabel = "N", description = "Replaces the messages of a load's size.")
    private @Nullable Integer messages;

    @Option(
            names = "--seed",
            paramLabel = "N",
            description = "Picks what filters pass, and the order in which loads start.")
    private long seed = ThreadLocalRandom.current().nextInt(1_000_000);

    @Option(names = "--jar", paramLabel = "FILE", description = "The app's quarkus-run.jar. Default: this checkout's.")
    private String jar = Path.of("../quarkus-app/target/quarkus-app/quarkus-run.jar")
            .toAbsolutePath()
            .toString();

    @Option(
            names = "--app-option",
            paramLabel = "OPTION",
            description = "An option for the app's JVM. Repeat it for more.")
    private List<String> appOptions = List.of();

    @Option(names = "--keep", description = "Keeps the app's log of a run that passes, too.")
    private boolean keep;

    @Option(names = "--help", usageHelp = true, description = "Shows this.")
    boolean help;

    private boolean failed;

    private Overload() {}

    /** Runs the loads that the arguments name. */
    public static void main(String[] arguments) {
        System.exit(execute(arguments));
    }

    static int execute(String... arguments) {
        return new CommandLine(new Overload()).execute(arguments);
    }

    @Override
    public Integer call() throws Exception {
        checkState(Files.isRegularFile(Machine.resolveArgument(jar)), "There is no app at %s", jar);
        System.out.printf("%s, seed %d%n%n%s%n", Machine.describe(), seed, RunResult.HEADER);
        for (Backend backend : backends) {
            try (Storage storage = new Storage(backend)) {
                runAll(storage);
            }
        }
        return failed ? 1 : 0;
    }

    private void runAll(Storage storage) throws Exception {
        List<LoadType> combined =
                loads.stream().filter(load -> !load.runsOnlyAlone()).toList();
        for (Scale scale : scales) {
            if (together) {
                run(storage, scale, combined);
            } else {
                for (LoadType load : loads) {
                    run(storage, scale, List.of(load));
                }
            }
        }
        if (!together && loads.equals(List.of(LoadType.values()))) {
            run(storage, scales.get(0), combined);
        }
    }

    private void run(Storage storage, Scale scale, List<LoadType> types) throws Exception {
        Backend backend = storage.backend();
        Map<LoadType, Size> sizes = new TreeMap<>();
        for (LoadType type : types) {
            Size size = type.sizes(backend).get(scale);
            if (size != null) {
                sizes.put(type, adjusted(size));
            }
        }
        if (sizes.isEmpty()) {
            return;
        }
        LoadType first = sizes.keySet().iterator().next();
        String name = sizes.size() == 1 ? first.toString() : "together";
        String size =
                sizes.size() == 1 ? scale + ": " + first.describe(requireNonNull(sizes.get(first))) : scale.toString();
        Path reports = Files.createTempDirectory(
                        Files.createDirectories(Path.of("target")),
                        "overload-%s-%s-%s-".formatted(backend, name, scale))
                .toAbsolutePath();
        // The short form runs on busy machines, so it only asks whether the quiet topic answers at all.
        Run run = new Run(sizes, seed, Duration.ofSeconds(scale == Scale.SHORT ? 120 : 10));
        RunResult result;
        try (ChildJvms children = new ChildJvms()) {
            AppProcess app = new AppProcess(
                    children, Machine.resolveArgument(jar), appOptions, storage.emptyBroker(), run.routes(), reports);
            result = run.against(app, new QuietTopic(children));
        } catch (IOException | IllegalStateException e) {
            result = new RunResult(List.of(e.toString()), "");
        }
        System.out.println(result.row(backend, name, size));
        failed |= !result.passed();
        if (result.passed() && !keep) {
            MoreFiles.deleteRecursively(reports);
        } else {
            System.err.println("The app's log is in " + reports);
        }
    }

    private Size adjusted(Size size) {
        return new Size(count == null ? size.count() : count, messages == null ? size.messages() : messages);
    }
}
