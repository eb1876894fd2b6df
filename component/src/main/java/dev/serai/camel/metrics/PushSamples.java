package dev.serai.camel.metrics;

import com.google.pubsub.v1.SubscriptionName;
import dev.serai.camel.metrics.Metric.Sample;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The results of push requests as samples. */
final class PushSamples {

    private static final Metric REQUESTS =
            Metric.counter("serai.subscription.push_request_count", "Push requests, by how they ended");

    private PushSamples() {}

    /** Converts the counts of each subscription, by its full name, and response class. */
    static List<Sample> of(Map<String, Map<String, Long>> requests) {
        List<Sample> samples = new ArrayList<>();
        requests.forEach((subscription, counts) -> {
            SubscriptionName name = SubscriptionName.parse(subscription);
            counts.forEach((responseClass, count) -> samples.add(REQUESTS.of(
                    List.of(
                            "project_id", name.getProject(),
                            "subscription_id", name.getSubscription(),
                            "response_class", responseClass),
                    count.doubleValue())));
        });
        return samples;
    }
}
