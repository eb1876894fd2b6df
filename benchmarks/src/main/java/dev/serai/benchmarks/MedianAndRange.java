package dev.serai.benchmarks;

import com.google.common.math.Quantiles;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** The median and the range of one figure over several runs. */
public record MedianAndRange(double median, double min, double max, List<Double> runs) {

    /** Summarizes at least one run. */
    public static MedianAndRange of(List<Double> runs) {
        return new MedianAndRange(
                Quantiles.median().compute(runs), Collections.min(runs), Collections.max(runs), List.copyOf(runs));
    }

    @Override
    public String toString() {
        return String.format(Locale.ROOT, "%,.0f (%,.0f to %,.0f)", median, min, max);
    }
}
