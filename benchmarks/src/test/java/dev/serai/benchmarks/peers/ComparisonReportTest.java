package dev.serai.benchmarks.peers;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.serai.benchmarks.PerformanceTarget;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ComparisonReportTest {

    private final TrialResults results = new TrialResults();

    @Test
    void comparesMediansWithTheFastestDurablePeer() {
        add(Workload.BULK, Metric.RATE, Contender.SERAI, 900, 300, 100);
        add(Workload.BULK, Metric.RATE, Contender.SEDA, 600);
        add(Workload.BULK, Metric.RATE, Contender.ARTEMIS, 50);
        add(Workload.BULK, Metric.RATE, Contender.KAFKA, 200);
        add(Workload.BULK, Metric.RATE, Contender.KAFKA_FSYNC, 100);

        assertThat(json("vsBestDurablePeer").get("bulk").getAsDouble()).isEqualTo(1.5);
        assertThat(json("vsBestFsyncingPeer").get("bulk").getAsDouble()).isEqualTo(3);
        assertThat(PeerTargets.of(results))
                .containsExactly(
                        new PerformanceTarget("Bulk ÷ best durable peer", 1.5, "at least 2.0", false),
                        new PerformanceTarget("Bulk ÷ seda", 0.5, "at least 0.4", true));
    }

    @Test
    void holdsLatencyAgainstTheLowestPeer() {
        add(Workload.LATENCY, Metric.P99, Contender.SERAI, 200);
        add(Workload.LATENCY, Metric.P99, Contender.ARTEMIS, 100);
        add(Workload.LATENCY, Metric.P99, Contender.KAFKA, 400);
        add(Workload.LATENCY, Metric.P99, Contender.KAFKA_FSYNC, 800);

        assertThat(PeerTargets.of(results))
                .containsExactly(new PerformanceTarget("p99 latency ÷ best durable peer", 2, "below 1.0", false));
    }

    @Test
    void claimsNoBestPeerWhenOneWasLeftOut() {
        add(Workload.BULK, Metric.RATE, Contender.SERAI, 300);
        add(Workload.BULK, Metric.RATE, Contender.ARTEMIS, 50);

        assertThat(json("vsBestDurablePeer").keySet()).isEmpty();
        assertThat(PeerTargets.of(results)).isEmpty();
    }

    private void add(Workload workload, Metric metric, Contender contender, double... runs) {
        for (double run : runs) {
            results.add(new Trial(contender, workload, 1), new Trial.Outcome(Map.of(metric, run), ""));
        }
    }

    private JsonObject json(String member) {
        return JsonParser.parseString(new ComparisonReport(results, "").json())
                .getAsJsonObject()
                .getAsJsonObject(member);
    }
}
