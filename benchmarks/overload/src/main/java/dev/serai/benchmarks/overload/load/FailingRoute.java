package dev.serai.benchmarks.overload.load;

import static java.util.Objects.requireNonNull;

import com.google.pubsub.v1.Subscription;
import dev.serai.benchmarks.Payloads;
import dev.serai.benchmarks.PerformanceTarget;
import dev.serai.benchmarks.overload.app.AppProcess;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Messages;
import dev.serai.benchmarks.overload.client.Receipts;
import dev.serai.benchmarks.overload.client.TopicClient;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A route that throws on the first ten attempts of every message, and then publishes it again, marked as recovered. */
final class FailingRoute implements Load {
    static final String ROUTE = """
            - from:
                uri: pubsub:failing
                parameters: {topic: failing, filter: "NOT attributes:recovered", minimumBackoff: 100ms, maximumBackoff: 1s}
                steps:
                  - filter:
                      simple: ${header.CamelPubsubDeliveryAttempt} <= 10
                      steps:
                        - throwException:
                            exceptionType: java.lang.IllegalStateException
                            message: Message ${header.number} has failed
                  - setHeader: {name: recovered, constant: "yes"}
                  - to: pubsub:failing
            """;

    private final Clients clients;
    private final Size size;
    private final TopicClient topic;
    private @Nullable Receipts recovered;

    FailingRoute(Clients clients, Size size) {
        this.clients = clients;
        this.size = size;
        topic = clients.topic("failing", Messages.ofLength(Payloads.SIZE));
    }

    /** The route has created the topic. */
    @Override
    public void prepare() throws Exception {
        recovered = topic.subscribe("recovered", Subscription.newBuilder().setFilter("attributes:recovered"));
        clients.consume(recovered);
    }

    @Override
    public void run() throws Exception {
        topic.publish(size.messages());
        requireNonNull(recovered).awaitAll();
    }

    @Override
    public List<PerformanceTarget> measure(AppProcess app) {
        return List.of(PerformanceTarget.atMost("KB of log", app.logBytes() / 1e3, 100));
    }
}
