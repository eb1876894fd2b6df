package dev.serai.benchmarks;

import java.util.Locale;

/** A figure, held against its goal. */
public record Target(String name, double measured, String goal, boolean met) {

    /** Met by the bound or more. */
    public static Target atLeast(String name, double measured, double bound) {
        return new Target(name, measured, "at least " + bound, measured >= bound);
    }

    /** Met by the bound or less. */
    public static Target atMost(String name, double measured, double bound) {
        return new Target(name, measured, "at most " + bound, measured <= bound);
    }

    /** Met by less than the bound. */
    public static Target below(String name, double measured, double bound) {
        return new Target(name, measured, "below " + bound, measured < bound);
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
