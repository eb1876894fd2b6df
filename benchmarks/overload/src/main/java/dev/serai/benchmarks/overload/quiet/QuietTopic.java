package dev.serai.benchmarks.overload.quiet;

import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.ChildJvms.Child;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** A topic with a light and steady load, which shows whether the app still answers its other clients. */
public final class QuietTopic {
    record Start(int port, long intervalMillis) {}

    record Stop(long fromEpochMillis, long toEpochMillis, long timeoutMillis) {}

    /**
     * What the topic's client saw.
     *
     * @param publishP99Millis of the publishes that were open during the measured period
     * @param longestDeliveryMillis from the start of a publish to its delivery, in the whole run
     */
    public record Report(double publishP99Millis, double longestDeliveryMillis, List<String> failures) {}

    private final Child jvm;

    /** Launches its client in a JVM of its own, which the garbage collections of the other clients do not pause. */
    public QuietTopic(ChildJvms children) throws IOException {
        jvm = children.start(
                "128m",
                List.of("-XX:+UseSerialGC", "-Xmn8m", "-XX:TieredStopAtLevel=1"),
                Map.of(),
                QuietTopicJvm.class);
    }

    /** Creates the topic, warms it up, and from then on publishes a message at each interval. */
    public void start(int port, Duration interval) throws IOException, InterruptedException {
        jvm.send(new Start(port, interval.toMillis()));
        jvm.awaitAnswer(Boolean.class);
    }

    /** Stops publishing. It is a failure if any message took longer than the timeout to be confirmed and delivered. */
    public Report stop(Instant measuredFrom, Instant measuredTo, Duration timeout)
            throws IOException, InterruptedException {
        jvm.send(new Stop(measuredFrom.toEpochMilli(), measuredTo.toEpochMilli(), timeout.toMillis()));
        return jvm.awaitAnswer(Report.class);
    }
}
