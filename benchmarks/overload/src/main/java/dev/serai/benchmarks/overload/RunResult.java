package dev.serai.benchmarks.overload;

import static java.util.stream.Collectors.joining;

import dev.serai.benchmarks.overload.app.AppProcess;
import dev.serai.benchmarks.overload.app.Backend;
import dev.serai.benchmarks.overload.client.Tally;
import dev.serai.benchmarks.overload.quiet.QuietTopic;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** The outcome of one run, as the cells of a row in a Markdown table. */
record RunResult(List<String> failures, String figures) {
    static final String HEADER = """
            | Backend | Load | Size | Result | Seconds | Confirmed | Delivered | Retried | Quiet p99, ms \
            | Quiet longest, ms | Resident, MB | Threads | Log, KB | Targets, or the time of each load |
            |---|---|---|---|---|---|---|---|---|---|---|---|---|---|""";

    static RunResult of(
            List<String> failures,
            Duration took,
            Tally tally,
            QuietTopic.Report quiet,
            AppProcess app,
            List<String> notes) {
        return new RunResult(
                failures,
                String.format(
                        Locale.ROOT,
                        "%d | %,d | %,d | %s | %,.0f | %,.0f | %,d | %,d | %,d | %s",
                        took.toSeconds(),
                        tally.confirmed(),
                        tally.delivered(),
                        tally.retried().entrySet().stream()
                                .map(status -> status.getValue() + " " + status.getKey())
                                .collect(joining(", ")),
                        quiet.publishP99Millis(),
                        quiet.longestDeliveryMillis(),
                        app.peakResidentBytes() / 1_000_000,
                        app.peakThreads(),
                        app.logBytes() / 1000,
                        String.join("; ", notes)));
    }

    boolean passed() {
        return failures.isEmpty();
    }

    String row(Backend backend, String load, String size) {
        String result = passed()
                ? "passed"
                : "**FAILED**: " + String.join("; ", failures).replaceAll("\\s+", " ");
        return "| %s | %s | %s | %s | %s |".formatted(backend, load, size, result, figures);
    }
}
