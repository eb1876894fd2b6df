package dev.serai.contract;

import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.metrics.MetricConfig;
import org.apache.kafka.common.metrics.MetricsReporter;
import org.apache.kafka.common.metrics.Quota;

/**
 * Makes a producer's commits throw once they have succeeded, as if Kafka's answer had been lost. The producer records
 * the time that a commit took as its last step, and this gives that metric a quota of zero.
 */
public final class LostCommitResponses implements MetricsReporter {

    /** The line of a node's Kafka settings that turns this on. */
    static final String SETTING = "metric.reporters=" + LostCommitResponses.class.getName();

    private static final Queue<KafkaMetric> LIMITED = new ConcurrentLinkedQueue<>();

    /** Whether a commit has thrown in this namespace. */
    static boolean happenedIn(String namespace) {
        return LIMITED.stream()
                .filter(metric -> metric.metricName().tags().get("client-id").startsWith(namespace + "-"))
                .anyMatch(metric -> (double) metric.metricValue() > 0);
    }

    @Override
    public void metricChange(KafkaMetric metric) {
        if (metric.metricName().name().equals("txn-commit-time-ns-total")) {
            metric.config(new MetricConfig().quota(Quota.upperBound(0)));
            LIMITED.add(metric);
        }
    }

    @Override
    public void init(List<KafkaMetric> metrics) {}

    @Override
    public void metricRemoval(KafkaMetric metric) {}

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
