package dev.serai.benchmarks.peers;

import static java.util.stream.Collectors.joining;

import com.google.gson.GsonBuilder;
import dev.serai.benchmarks.MedianAndRange;
import dev.serai.benchmarks.PerformanceTarget;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Formats the results of a comparison as Markdown or JSON. */
record ComparisonReport(TrialResults results, String conditions) {

    String markdown() {
        return conditions + "\n\n" + figures() + "\n" + PerformanceTarget.header()
                + PeerTargets.of(results).stream().map(PerformanceTarget::row).collect(joining()) + "\n" + settings();
    }

    String json() {
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("conditions", conditions);
        report.put("vsBestDurablePeer", versus(Contender.DURABLE_PEERS));
        report.put("vsBestFsyncingPeer", versus(Contender.FSYNCING_PEERS));
        report.put("targets", PeerTargets.of(results));
        Map<Workload, Map<Contender, Object>> workloads = new LinkedHashMap<>();
        for (Workload workload : Workload.values()) {
            for (Contender contender : Contender.values()) {
                results.settings(workload, contender).ifPresent(settings -> workloads
                        .computeIfAbsent(workload, key -> new LinkedHashMap<>())
                        .put(contender, cell(workload, contender, settings)));
            }
        }
        report.put("workloads", workloads);
        return new GsonBuilder()
                .setPrettyPrinting()
                .disableHtmlEscaping()
                .create()
                .toJson(report);
    }

    private Map<String, Object> cell(Workload workload, Contender contender, String settings) {
        Map<String, Object> cell = new LinkedHashMap<>();
        for (Metric metric : Metric.values()) {
            results.summary(workload, contender, metric).ifPresent(summary -> cell.put(metric.key, summary));
        }
        cell.put("settings", settings);
        return cell;
    }

    private Map<Workload, Double> versus(List<Contender> peers) {
        Map<Workload, Double> ratios = new LinkedHashMap<>();
        for (Workload workload : Workload.values()) {
            results.versus(peers, workload, Metric.RATE).ifPresent(ratio -> ratios.put(workload, ratio));
        }
        return ratios;
    }

    private String figures() {
        List<Contender> columns = Arrays.stream(Contender.values())
                .filter(contender -> Arrays.stream(Workload.values())
                        .anyMatch(workload ->
                                results.settings(workload, contender).isPresent()))
                .toList();
        StringBuilder table = new StringBuilder("| Workload |");
        columns.forEach(contender -> table.append(' ').append(contender.title).append(" |"));
        table.append("\n|").append("---|".repeat(columns.size() + 1)).append('\n');
        for (Workload workload : Workload.values()) {
            for (Metric metric : Metric.values()) {
                List<Optional<MedianAndRange>> row = columns.stream()
                        .map(contender -> results.summary(workload, contender, metric))
                        .toList();
                if (row.stream().anyMatch(Optional::isPresent)) {
                    table.append(row.stream()
                            .map(summary ->
                                    summary.map(MedianAndRange::toString).orElse(""))
                            .collect(joining(" | ", "| " + workload.title + ": " + metric.unit + " | ", " |\n")));
                }
            }
        }
        return table.toString();
    }

    private String settings() {
        StringBuilder table = new StringBuilder("| Contender | Workload | Settings |\n|---|---|---|\n");
        for (Contender contender : Contender.values()) {
            for (Workload workload : Workload.values()) {
                results.settings(workload, contender)
                        .ifPresent(text ->
                                table.append("| " + contender.title + " | " + workload + " | `" + text + "` |\n"));
            }
        }
        return table.toString();
    }
}
