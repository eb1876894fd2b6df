package dev.serai.camel.metrics;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Something that is measured.
 *
 * @param name in Micrometer's form, such as {@code serai.bridge.up}
 * @param isCounter whether it is a total that only grows
 */
public record Metric(String name, String description, boolean isCounter) {

    /**
     * The present value of a metric for one topic, subscription or other thing.
     *
     * @param labels the names and values of its labels, in turns
     * @param value {@code NaN} if there is none
     */
    public record Sample(Metric metric, List<String> labels, double value) {}

    /** A figure that rises and falls. */
    public static Metric gauge(String name, String description) {
        return new Metric(name, description, false);
    }

    /** A total. */
    public static Metric counter(String name, String description) {
        return new Metric(name, description, true);
    }

    /** A time as a sample's value. */
    public static double seconds(@Nullable Duration time) {
        return time == null ? Double.NaN : time.toMillis() / 1000.0;
    }

    /** A sample of this metric. */
    public Sample of(List<String> labels, double value) {
        return new Sample(this, labels, value);
    }
}
