package dev.serai.benchmarks.peers;

import dev.serai.benchmarks.MedianAndRange;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The figures of every trial so far. Each query gives an empty result for what was not measured. */
final class TrialResults {

    private final Map<Workload, Map<Contender, List<Trial.Outcome>>> outcomes = new EnumMap<>(Workload.class);

    void add(Trial trial, Trial.Outcome outcome) {
        outcomes.computeIfAbsent(trial.workload(), workload -> new EnumMap<>(Contender.class))
                .computeIfAbsent(trial.contender(), contender -> new ArrayList<>())
                .add(outcome);
    }

    Optional<MedianAndRange> summary(Workload workload, Contender contender, Metric metric) {
        List<Double> runs = new ArrayList<>();
        for (Trial.Outcome outcome : of(workload, contender)) {
            Optional.ofNullable(outcome.figures().get(metric)).ifPresent(runs::add);
        }
        return runs.isEmpty() ? Optional.empty() : Optional.of(MedianAndRange.of(runs));
    }

    Optional<Double> median(Workload workload, Contender contender, Metric metric) {
        return summary(workload, contender, metric).map(MedianAndRange::median);
    }

    Optional<String> settings(Workload workload, Contender contender) {
        return of(workload, contender).stream().findFirst().map(Trial.Outcome::settings);
    }

    /** Serai's median divided by the best median of the others. It is empty unless all of them were measured. */
    Optional<Double> versus(List<Contender> others, Workload workload, Metric metric) {
        List<Double> medians = others.stream()
                .flatMap(other -> median(workload, other, metric).stream())
                .sorted()
                .toList();
        if (medians.size() < others.size()) {
            return Optional.empty();
        }
        double best = medians.get(metric == Metric.RATE ? medians.size() - 1 : 0);
        return median(workload, Contender.SERAI, metric).map(ours -> ours / best);
    }

    /** Serai's median in {@code workload}, divided by its median in {@code plain}. */
    Optional<Double> versus(Workload plain, Workload workload, Metric metric) {
        return median(plain, Contender.SERAI, metric)
                .flatMap(base -> median(workload, Contender.SERAI, metric).map(ours -> ours / base));
    }

    private List<Trial.Outcome> of(Workload workload, Contender contender) {
        return outcomes.getOrDefault(workload, Map.of()).getOrDefault(contender, List.of());
    }
}
