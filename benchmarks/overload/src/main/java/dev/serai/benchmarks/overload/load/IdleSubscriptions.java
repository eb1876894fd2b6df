package dev.serai.benchmarks.overload.load;

import dev.serai.benchmarks.Payloads;
import dev.serai.benchmarks.PerformanceTarget;
import dev.serai.benchmarks.overload.app.AppProcess;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Messages;
import dev.serai.benchmarks.overload.client.Receipts;
import dev.serai.benchmarks.overload.client.TopicClient;
import java.time.Duration;
import java.util.List;

/** Many subscriptions that each have a consumer, and no message for a while. */
final class IdleSubscriptions implements Load {
    private static final Duration PERIOD = Duration.ofSeconds(10);

    private final Clients clients;
    private final Size size;
    private final TopicClient topic;

    IdleSubscriptions(Clients clients, Size size) {
        this.clients = clients;
        this.size = size;
        topic = clients.topic("idle", Messages.ofLength(Payloads.SIZE));
    }

    /** The messages show that every consumer has its partitions. */
    @Override
    public void prepare() throws Exception {
        topic.create();
        List<Receipts> subscriptions = topic.subscribe("idle", size.count());
        subscriptions.forEach(clients::consume);
        topic.publish(size.messages());
        Receipts.awaitAll(subscriptions);
    }

    /** Lets the app come to rest. */
    @Override
    public void run() throws Exception {
        Thread.sleep(PERIOD.toMillis());
    }

    @Override
    public List<PerformanceTarget> measure(AppProcess app) throws Exception {
        Duration before = app.cpuTime();
        Thread.sleep(PERIOD.toMillis());
        double percent = 100.0 * app.cpuTime().minus(before).toMillis() / PERIOD.toMillis();
        long threads = app.threads();
        // They must still wake up.
        topic.publish(size.messages());
        return List.of(
                PerformanceTarget.below("% of a core", percent, 10),
                PerformanceTarget.below("threads at rest", (double) threads, size.count()));
    }
}
