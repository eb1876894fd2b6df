package dev.serai.benchmarks;

import java.util.Locale;

/** A measured figure, the goal for it, and whether the goal was met. */
public record PerformanceTarget(String name, double measured, String goal, boolean met) {

    /** Met by the bound or more. */
    public static PerformanceTarget atLeast(String name, double measured, double bound) {
        return new PerformanceTarget(name, measured, "at least " + bound, measured >= bound);
    }

    /** Met by the bound or less. */
    public static PerformanceTarget atMost(String name, double measured, double bound) {
        return new PerformanceTarget(name, measured, "at most " + bound, measured <= bound);
    }

    /** Met by less than the bound. */
    public static PerformanceTarget below(String name, double measured, double bound) {
        return new PerformanceTarget(name, measured, "below " + bound, measured < bound);
    }

    /** A row of a Markdown table, under {@link #header()}. */
    public String row() {
        return String.format(
                Locale.ROOT, "| %s | %.3f | %s | %s |%n", name, measured, goal, met ? "met" : "**missed**");
    }

    /** The head of a Markdown table of targets. */
    public static String header() {
        return "| Target | Measured | Goal | Result |\n|---|---|---|---|\n";
    }
}
