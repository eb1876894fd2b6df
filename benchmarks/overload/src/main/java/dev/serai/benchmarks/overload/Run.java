package dev.serai.benchmarks.overload;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Stopwatch;
import com.google.common.base.Throwables;
import dev.serai.benchmarks.PerformanceTarget;
import dev.serai.benchmarks.overload.app.AppProcess;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Parallel;
import dev.serai.benchmarks.overload.client.Tally;
import dev.serai.benchmarks.overload.load.Load;
import dev.serai.benchmarks.overload.load.LoadType;
import dev.serai.benchmarks.overload.load.Size;
import dev.serai.benchmarks.overload.quiet.QuietTopic;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Applies one load, or several at once, to a new app, and watches the app until they end or a check fails. */
final class Run {
    /** This long with no answer and no new message means that the app hangs, or has lost what is missing. */
    private static final Duration PROGRESS_TIMEOUT = Duration.ofSeconds(90);

    private static final double QUIET_P99_MILLIS = 50;

    private final Map<LoadType, Size> sizes;
    private final long seed;
    private final Duration quietTimeout;
    private final List<String> notes = new CopyOnWriteArrayList<>();
    private volatile Instant measuredFrom = Instant.EPOCH;
    private volatile Instant measuredTo = Instant.ofEpochMilli(Long.MAX_VALUE);

    Run(Map<LoadType, Size> sizes, long seed, Duration quietTimeout) {
        this.sizes = sizes;
        this.seed = seed;
        this.quietTimeout = quietTimeout;
    }

    String routes() {
        return sizes.keySet().stream().map(LoadType::routes).collect(joining());
    }

    RunResult against(AppProcess app, QuietTopic quiet) throws IOException, InterruptedException {
        int port = app.awaitPort();
        quiet.start(
                port,
                Collections.min(
                        sizes.keySet().stream().map(LoadType::quietInterval).toList()));
        try (Clients clients = new Clients(port, seed)) {
            Tally tally = clients.tally();
            Stopwatch watch = Stopwatch.createStarted();
            LowPriority lowPriority = new LowPriority();
            FutureTask<Boolean> loads = new FutureTask<>(() -> {
                if (hasLatencyTarget()) {
                    lowPriority.apply();
                }
                return apply(clients, app);
            });
            new Thread(loads, "loads").start();
            Set<String> failures = new LinkedHashSet<>(watch(loads, app, tally));
            Duration took = watch.elapsed();
            if (!failures.isEmpty()) {
                app.saveDiagnostics();
            }
            loads.cancel(true);
            QuietTopic.Report report = quiet.stop(measuredFrom, measuredTo, quietTimeout);
            failures.addAll(report.failures());
            failures.addAll(app.check());
            if (hasLatencyTarget()) {
                note(PerformanceTarget.atMost("ms quiet p99", report.publishP99Millis(), QUIET_P99_MILLIS));
            }
            return RunResult.of(List.copyOf(failures), took, tally, report, app, List.copyOf(notes));
        }
    }

    private void note(PerformanceTarget target) {
        notes.add(String.format(
                Locale.ROOT,
                "%.2f %s (%s: %s)",
                target.measured(),
                target.name(),
                target.goal(),
                target.met() ? "met" : "**missed**"));
    }

    private boolean hasLatencyTarget() {
        return isAlone() && sizes.keySet().stream().allMatch(LoadType::hasLatencyTarget);
    }

    private boolean isAlone() {
        return sizes.size() == 1;
    }

    private boolean apply(Clients clients, AppProcess app) throws Exception {
        // The seed picks the order in which they start, 100 ms apart.
        List<LoadType> types = new ArrayList<>(sizes.keySet());
        Collections.shuffle(types, new Random(seed));
        List<Load> loads = types.stream()
                .map(type -> type.create(clients, requireNonNull(sizes.get(type))))
                .toList();
        Parallel.run(loads.size(), index -> loads.get(index).prepare());
        measuredFrom = Instant.now();
        Parallel.run(loads.size(), index -> {
            Thread.sleep(100L * index);
            Stopwatch watch = Stopwatch.createStarted();
            loads.get(index).run();
            if (!isAlone()) {
                notes.add(types.get(index) + " " + watch.elapsed().toSeconds() + " s");
            }
        });
        measuredTo = Instant.now();
        if (isAlone()) {
            loads.get(0).measure(app).forEach(this::note);
        }
        loads.forEach(Load::drain);
        clients.tally().awaitDeliveries();
        return true;
    }

    /** Returns the first failures, or none once the loads have ended well. */
    private static List<String> watch(Future<Boolean> loads, AppProcess app, Tally tally)
            throws IOException, InterruptedException {
        Stopwatch stalled = Stopwatch.createStarted();
        long progress = 0;
        List<String> failures = new ArrayList<>();
        for (boolean ended = false; !ended && failures.isEmpty(); ) {
            try {
                ended = loads.get(200, TimeUnit.MILLISECONDS);
            } catch (ExecutionException e) {
                failures.add(Throwables.getRootCause(e).toString());
            } catch (TimeoutException e) {
                if (tally.progress() > progress) {
                    progress = tally.progress();
                    stalled.reset().start();
                } else if (stalled.elapsed().compareTo(PROGRESS_TIMEOUT) > 0) {
                    failures.add("No progress for " + PROGRESS_TIMEOUT.toSeconds() + " s");
                }
            }
            failures.addAll(app.check());
            failures.addAll(tally.failures());
        }
        if (!failures.isEmpty()) {
            tally.describeMissing().ifPresent(failures::add);
        }
        return failures;
    }
}
