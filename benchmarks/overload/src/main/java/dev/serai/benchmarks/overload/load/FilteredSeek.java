package dev.serai.benchmarks.overload.load;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.util.Durations;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.SeekRequest;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.pubsub.v1.Topic;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Connection;
import dev.serai.benchmarks.overload.client.Messages;
import dev.serai.benchmarks.overload.client.Receipts;
import dev.serai.benchmarks.overload.client.TopicClient;
import org.jspecify.annotations.Nullable;

/** A seek of a subscription with a filter, back over all the messages that its topic retains. */
final class FilteredSeek implements Load {
    private final Clients clients;
    private final Size size;
    private final TopicClient topic;
    private final Connection connection;
    private @Nullable Receipts receipts;

    FilteredSeek(Clients clients, Size size) {
        this.clients = clients;
        this.size = size;
        topic = clients.topic("seek", Messages.ofLength(100));
        connection = clients.connect();
    }

    @Override
    public void prepare() throws Exception {
        topic.create(Topic.newBuilder().setMessageRetentionDuration(Durations.fromDays(1)));
        topic.publish(size.messages());
        receipts = topic.subscribeToRare("seek");
    }

    /** It includes the delivery, since a backend may apply the filter only then. */
    @Override
    public void run() throws Exception {
        connection.call(
                SubscriberGrpc.getSeekMethod(),
                SeekRequest.newBuilder()
                        .setSubscription(requireNonNull(receipts).subscription())
                        .setTime(Timestamps.fromSeconds(1))
                        .build());
        clients.consume(receipts);
        receipts.awaitAll();
    }
}
