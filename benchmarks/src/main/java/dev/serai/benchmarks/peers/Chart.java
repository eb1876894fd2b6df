package dev.serai.benchmarks.peers;

import com.google.errorprone.annotations.FormatMethod;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Draws a bar chart of Serai and the durable peers as SVG, with a linear scale of its own for each panel. It paints its
 * own background, so that it stays legible on a page whose theme differs from the system's.
 */
final class Chart {

    private record Panel(Workload workload, Metric metric) {}

    private static final List<Panel> PANELS = List.of(
            new Panel(Workload.BULK, Metric.RATE),
            new Panel(Workload.BLOCKING16, Metric.RATE),
            new Panel(Workload.AWAITED, Metric.RATE),
            new Panel(Workload.LATENCY, Metric.P50),
            new Panel(Workload.LATENCY, Metric.P99));

    private static final int WIDTH = 720;
    private static final int MARGIN = 20;
    private static final int ROW = 22;
    private static final int BARS_LEFT = 130;
    private static final int LONGEST_BAR = 500;

    private final StringBuilder shapes = new StringBuilder();
    private int y = MARGIN;

    private Chart() {}

    static String draw(TrialResults results) {
        Chart chart = new Chart();
        PANELS.forEach(panel -> chart.add(panel, results));
        return String.format(Locale.ROOT, """
            <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" role="img"
                 font-family="system-ui, sans-serif" font-size="13">
            <title>Serai and its durable peers, with 1 KiB messages through Camel routes</title>
            <style>
              .page { fill: #fff } text { fill: #1f2328 } .peer { fill: #8c959f } .serai { fill: #0969da }
              @media (prefers-color-scheme: dark) {
                .page { fill: #161b22 } text { fill: #e6edf3 } .peer { fill: #6e7681 } .serai { fill: #58a6ff }
              }
            </style>
            <rect class="page" width="%1$d" height="%2$d" rx="8"/>
            %3$s</svg>
            """, WIDTH, chart.y, chart.shapes);
    }

    private void add(Panel panel, TrialResults results) {
        Map<Contender, Double> bars = new EnumMap<>(Contender.class);
        for (Contender contender : Contender.values()) {
            if (contender == Contender.SERAI || Contender.DURABLE_PEERS.contains(contender)) {
                results.median(panel.workload(), contender, panel.metric()).ifPresent(x -> bars.put(contender, x));
            }
        }
        if (bars.isEmpty()) {
            return;
        }
        line(
                "<text x='%d' y='%d'><tspan font-weight='600'>%s:</tspan> %s (%s is better)</text>",
                MARGIN,
                y + 12,
                panel.workload().title,
                panel.metric().unit,
                panel.metric() == Metric.RATE ? "more" : "less");
        y += ROW;
        double longest = Collections.max(bars.values());
        bars.forEach((contender, value) -> {
            long length = Math.max(1, Math.round(LONGEST_BAR * value / longest));
            String style = contender == Contender.SERAI ? "serai" : "peer";
            line("<text x='%d' y='%d'>%s</text>", MARGIN, y + 13, contender.title);
            line("<rect class='%s' x='%d' y='%d' width='%d' height='16' rx='2'/>", style, BARS_LEFT, y, length);
            line("<text x='%d' y='%d'>%,.0f</text>", BARS_LEFT + length + 6, y + 13, value);
            y += ROW;
        });
        y += MARGIN;
    }

    @FormatMethod
    private void line(String format, Object... args) {
        shapes.append(String.format(Locale.ROOT, format, args)).append('\n');
    }
}
