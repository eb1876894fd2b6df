package dev.serai.benchmarks.overload.load;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.RetryPolicy;
import com.google.pubsub.v1.Subscription;
import dev.serai.benchmarks.PerformanceTarget;
import dev.serai.benchmarks.overload.app.AppProcess;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Messages;
import dev.serai.benchmarks.overload.client.Receipts;
import dev.serai.benchmarks.overload.client.TopicClient;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** A healthy subscription, first alone and then beside one whose consumer nacks all of its many messages. */
final class FailingSibling implements Load {
    private static final int HEALTHY_MESSAGES = 100_000;

    private final Clients clients;
    private final Size size;
    private final TopicClient healthy;
    private final TopicClient failing;
    private @Nullable Receipts receipts;
    private double secondsAlone;
    private double secondsBeside;

    FailingSibling(Clients clients, Size size) {
        this.clients = clients;
        this.size = size;
        healthy = clients.topic("healthy", Messages.ofLength(100));
        failing = clients.topic("sibling", Messages.ofLength(100));
    }

    @Override
    public void prepare() throws Exception {
        healthy.create();
        receipts = healthy.subscribe("healthy");
        clients.consume(receipts);
        // The first passes warm the app up.
        for (int pass = 0; pass < 2; pass++) {
            secondsAlone = timeHealthy();
        }
        failing.create();
        Receipts nacked = failing.subscribe(
                "sibling",
                Subscription.newBuilder()
                        .setRetryPolicy(RetryPolicy.newBuilder()
                                .setMinimumBackoff(Durations.fromSeconds(10))
                                .setMaximumBackoff(Durations.fromSeconds(10))));
        failing.publish(size.messages());
        clients.consume(nacked, number -> false);
        nacked.awaitAll();
    }

    @Override
    public void run() throws Exception {
        secondsBeside = timeHealthy();
    }

    @Override
    public List<PerformanceTarget> measure(AppProcess app) {
        String name = "of the healthy rate alone, %,.0f a second".formatted(HEALTHY_MESSAGES / secondsAlone);
        return List.of(PerformanceTarget.atLeast(name, secondsAlone / secondsBeside, 0.7));
    }

    /** The mean time to publish and deliver the healthy messages, over as long as it takes to retry every failing one. */
    private double timeHealthy() throws InterruptedException, ExecutionException {
        Stopwatch watch = Stopwatch.createStarted();
        int passes = 0;
        while (watch.elapsed().toSeconds() < 10) {
            healthy.publish(HEALTHY_MESSAGES);
            requireNonNull(receipts).awaitAll();
            passes++;
        }
        return watch.elapsed().toMillis() / 1e3 / passes;
    }
}
