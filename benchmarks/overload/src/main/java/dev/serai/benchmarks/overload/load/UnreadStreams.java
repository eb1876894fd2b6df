package dev.serai.benchmarks.overload.load;

import com.google.common.base.Stopwatch;
import dev.serai.benchmarks.PerformanceTarget;
import dev.serai.benchmarks.overload.app.AppProcess;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Messages;
import dev.serai.benchmarks.overload.client.Receipts;
import dev.serai.benchmarks.overload.client.TopicClient;
import java.util.ArrayList;
import java.util.List;

/**
 * Streams with no flow control that stop reading, five to a subscription. A healthy consumer then joins each
 * subscription, and must get every message while those streams are still connected.
 */
final class UnreadStreams implements Load {
    private static final int STREAMS_PER_SUBSCRIPTION = 5;

    private final Clients clients;
    private final Size size;
    private final List<Receipts> subscriptions = new ArrayList<>();
    private final Stopwatch draining = Stopwatch.createUnstarted();

    UnreadStreams(Clients clients, Size size) {
        this.clients = clients;
        this.size = size;
    }

    @Override
    public void prepare() throws Exception {
        TopicClient topic = clients.topic("unread", Messages.ofLength(100_000));
        topic.create();
        subscriptions.addAll(topic.subscribe("unread", Math.max(1, size.count() / STREAMS_PER_SUBSCRIPTION)));
        topic.publish(size.messages());
    }

    @Override
    public void run() throws Exception {
        for (int i = 0; i < size.count(); i++) {
            clients.connect()
                    .openUnreadStream(
                            subscriptions.get(i % subscriptions.size()).subscription());
        }
        // A head start, in which they take all that the app gives them.
        Thread.sleep(3000);
        draining.start();
        subscriptions.forEach(clients::consume);
        Receipts.awaitAll(subscriptions);
        draining.stop();
    }

    @Override
    public List<PerformanceTarget> measure(AppProcess app) {
        return List.of(PerformanceTarget.atMost(
                "s for the healthy consumers", draining.elapsed().toMillis() / 1e3, 60));
    }
}
