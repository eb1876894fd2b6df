package dev.serai.benchmarks.overload.load;

import dev.serai.benchmarks.Payloads;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Messages;
import dev.serai.benchmarks.overload.client.Receipts;
import dev.serai.benchmarks.overload.client.TopicClient;
import java.util.ArrayList;
import java.util.List;

/** Subscriptions whose consumers all start on a large backlog, which the app must read back from disk or from Kafka. */
final class Backlogs implements Load {
    private final Clients clients;
    private final Size size;
    private final List<Receipts> subscriptions = new ArrayList<>();

    Backlogs(Clients clients, Size size) {
        this.clients = clients;
        this.size = size;
    }

    @Override
    public void prepare() throws Exception {
        TopicClient topic = clients.topic("backlog", Messages.ofLength(Payloads.SIZE));
        topic.create();
        subscriptions.addAll(topic.subscribe("backlog", size.count()));
        topic.publish(size.messages());
    }

    @Override
    public void run() throws Exception {
        subscriptions.forEach(clients::consume);
        Receipts.awaitAll(subscriptions);
    }
}
