package dev.serai.benchmarks.overload.load;

import com.google.protobuf.ByteString;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Connection;
import dev.serai.benchmarks.overload.client.Messages;
import dev.serai.benchmarks.overload.client.Parallel;
import dev.serai.benchmarks.overload.client.TopicClient;

/** Connections that each publish several messages of 9.5 MB at the same time, while a consumer takes them. */
final class LargePublishes implements Load {
    private final Clients clients;
    private final Size size;
    private final TopicClient topic;

    LargePublishes(Clients clients, Size size) {
        this.clients = clients;
        this.size = size;
        // All share their data, which would otherwise take gigabytes of this JVM's heap.
        ByteString data = Messages.ofLength(9_500_000).apply(0);
        topic = clients.topic("large", number -> data);
    }

    @Override
    public void prepare() throws Exception {
        topic.create();
        clients.consume(topic.subscribe("large"));
    }

    @Override
    public void run() throws Exception {
        Parallel.run(size.count(), index -> {
            Connection connection = clients.connect();
            Parallel.run(size.messages(), message -> topic.publishOne(connection));
        });
    }
}
