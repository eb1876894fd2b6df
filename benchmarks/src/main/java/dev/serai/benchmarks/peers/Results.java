package dev.serai.benchmarks.peers;

import dev.serai.benchmarks.Spread;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The figures of every run so far. */
final class Results {

    private final Map<Workload, Map<Contender, List<Trial.Outcome>>> outcomes = new EnumMap<>(Workload.class);

    void add(Trial trial, Trial.Outcome outcome) {
        outcomes.computeIfAbsent(trial.workload(), workload -> new EnumMap<>(Contender.class))
                .computeIfAbsent(trial.contender(), contender -> new ArrayList<>())
                .add(outcome);
    }

    /** Empty for what was not measured, as is everything here. */
    Optional<Spread> spread(Workload workload, Contender contender, Metric metric) {
        List<Double> runs = new ArrayList<>();
        for (Trial.Outcome outcome : of(workload, contender)) {
            Optional.ofNullable(outcome.figures().get(metric)).ifPresent(runs::add);
        }
        return runs.isEmpty() ? Optional.empty() : Optional.of(Spread.of(runs));
    }

    Optional<Double> median(Workload workload, Contender contender, Metric metric) {
        return spread(workload, contender, metric).map(Spread::median);
    }

    Optional<String> settings(Workload workload, Contender contender) {
        return of(workload, contender).stream().findFirst().map(Trial.Outcome::settings);
    }

    /** Serai's median over the best median of some others. With one of them left out, the best is not known. */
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

    /** Serai's median in one workload over its median in another. */
    Optional<Double> versus(Workload plain, Workload workload, Metric metric) {
        return median(plain, Contender.SERAI, metric)
                .flatMap(base -> median(workload, Contender.SERAI, metric).map(ours -> ours / base));
    }

    private List<Trial.Outcome> of(Workload workload, Contender contender) {
        return outcomes.getOrDefault(workload, Map.of()).getOrDefault(contender, List.of());
    }
}
