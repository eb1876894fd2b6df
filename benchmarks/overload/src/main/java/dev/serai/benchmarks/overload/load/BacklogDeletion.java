package dev.serai.benchmarks.overload.load;

import com.google.pubsub.v1.Subscription;
import dev.serai.benchmarks.Payloads;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Connection;
import dev.serai.benchmarks.overload.client.Messages;
import dev.serai.benchmarks.overload.client.TopicClient;

/** The deletion of a subscription with a large backlog, and of its topic. These messages are never delivered. */
final class BacklogDeletion implements Load {
    private final Size size;
    private final TopicClient topic;
    private final Connection connection;
    private String subscription = "";

    BacklogDeletion(Clients clients, Size size) {
        this.size = size;
        topic = clients.topic("deletion", Messages.ofLength(Payloads.SIZE));
        connection = clients.connect();
    }

    @Override
    public void prepare() throws Exception {
        topic.create();
        subscription = topic.createSubscription("deletion", Subscription.newBuilder());
        topic.publish(size.messages());
    }

    @Override
    public void run() throws Exception {
        connection.delete(subscription, topic.name());
        // The app frees the space after it has answered.
        Thread.sleep(5000);
    }
}
