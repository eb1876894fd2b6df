package dev.serai.benchmarks.scale;

import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.ChildJvms.Child;
import dev.serai.benchmarks.Machine;
import dev.serai.benchmarks.PerformanceTarget;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs the scale cases, and prints a row of a Markdown table for each as it ends. */
@Command(name = "benchmarks/run scale", description = "Runs each case at two sizes, in a 256 MB heap.")
public final class ScaleBenchmark implements Callable<Integer> {

    private enum Size {
        SMALL,
        LARGE
    }

    @Parameters(paramLabel = "CASE", description = "Of: ${COMPLETION-CANDIDATES}. All by default.")
    private Set<ScaleCase> cases = EnumSet.allOf(ScaleCase.class);

    @Option(names = "--size", paramLabel = "SIZE", description = "Only small, which is a tenth, or only large.")
    private Set<Size> sizes = EnumSet.allOf(Size.class);

    @Option(names = "--help", usageHelp = true, description = "Shows this.")
    boolean help;

    private ScaleBenchmark() {}

    /** Exits with 0 if every case ended with the right results, whether or not its targets are met. */
    public static void main(String[] args) {
        System.exit(new CommandLine(new ScaleBenchmark())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(args));
    }

    @Override
    public Integer call() throws InterruptedException {
        System.out.println(Machine.describe() + ". One run each, in a 256 MB heap.\n");
        System.out.println("| Case | Figures | Peak heap after GC, MB | Targets | Result |\n|---|---|---|---|---|");
        int status = 0;
        for (ScaleCase scaleCase : cases) {
            for (Size size : sizes) {
                int count = size == Size.SMALL ? scaleCase.fullSize / 10 : scaleCase.fullSize;
                String title = String.format(Locale.ROOT, "%,d %s", count, scaleCase.subject);
                try {
                    System.out.println("| " + title + " | " + cells(run(scaleCase, count)) + " |");
                } catch (IOException e) {
                    System.out.println("| " + title + " | " + e.getMessage() + " | | | **failed** |");
                    status = 1;
                }
            }
        }
        return status;
    }

    private static List<StepRecorder.Measurements> run(ScaleCase scaleCase, int count)
            throws IOException, InterruptedException {
        List<StepRecorder.Measurements> measurements = new ArrayList<>();
        try (ChildJvms jvms = new ChildJvms()) {
            String data = jvms.directory().resolve("data").toString();
            for (int step = 0; step < scaleCase.steps.size(); step++) {
                Child jvm =
                        jvms.start("256m", Map.of(), StepRecorder.class, scaleCase.name(), "" + step, "" + count, data);
                measurements.add(jvm.awaitAnswer(StepRecorder.Measurements.class));
                jvm.process().waitFor();
            }
        }
        return measurements;
    }

    private static String cells(List<StepRecorder.Measurements> steps) {
        StringJoiner figures = new StringJoiner("; ");
        List<PerformanceTarget> targets = new ArrayList<>();
        double heap = 0;
        double resident = 0;
        for (StepRecorder.Measurements step : steps) {
            step.figures().forEach((name, value) -> figures.add(figure(name, value)));
            targets.addAll(step.targets());
            heap = Math.max(heap, step.heapMb());
            resident = Math.max(resident, step.residentMb());
        }
        targets.add(PerformanceTarget.below("peak resident, MB", resident, 1_000));
        StringJoiner judged = new StringJoiner("; ");
        for (PerformanceTarget target : targets) {
            judged.add(figure(target.name(), target.measured()) + " (" + target.goal()
                    + (target.met() ? ")" : ", **missed**)"));
        }
        boolean met = targets.stream().allMatch(PerformanceTarget::met);
        return figures + " | " + Math.round(heap) + " | " + judged + " | " + (met ? "met" : "**missed**");
    }

    private static String figure(String name, double value) {
        return String.format(Locale.ROOT, "%s: %,.1f", name, value);
    }
}
