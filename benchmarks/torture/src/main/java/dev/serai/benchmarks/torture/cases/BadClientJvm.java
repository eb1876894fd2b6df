package dev.serai.benchmarks.torture.cases;

import com.google.pubsub.v1.PublishRequest;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.StreamingPullResponse;
import com.google.pubsub.v1.SubscriberGrpc;
import dev.serai.benchmarks.torture.history.Event;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.benchmarks.torture.load.LoadMessages;
import dev.serai.benchmarks.torture.load.LoadSubscription;
import dev.serai.benchmarks.torture.load.RecordingGrpcConsumer;
import dev.serai.benchmarks.torture.load.RepeatingThread;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/**
 * The main class of a client that leases messages with no flow control and acks none. It prints a line once it holds
 * some.
 */
public final class BadClientJvm {

    /** The name of the client that stops reading its streams, and publishes nothing. */
    static final String NOT_READING = "deaf";

    private BadClientJvm() {}

    /** Takes its name, the server's port, the history and a seed, and runs until its input ends. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        String name = arguments[0];
        Channel channel = RecordingGrpcConsumer.connect(Integer.parseInt(arguments[1]));
        List<LoadSubscription> subscriptions =
                List.of(LoadSubscription.PLAIN, LoadSubscription.ORDERED, LoadSubscription.ONCE);
        CountDownLatch holding = new CountDownLatch(subscriptions.size());
        subscriptions.forEach(subscription ->
                lease(channel, subscription, name.equals(NOT_READING) ? 1 : Integer.MAX_VALUE, holding));
        if (!name.equals(NOT_READING)) {
            History history = new History(Path.of(arguments[2]));
            LoadMessages messages = new LoadMessages(name, Long.parseLong(arguments[3]), LoadMessages.LARGE);
            new RepeatingThread("publisher", () -> publish(channel, history, messages.nextBatch(false)));
        }
        holding.await();
        System.out.println("holding");
        System.in.transferTo(OutputStream.nullOutputStream());
        Runtime.getRuntime().halt(0);
    }

    private static void lease(Channel channel, LoadSubscription subscription, int responses, CountDownLatch holding) {
        ClientCall<StreamingPullRequest, StreamingPullResponse> call =
                channel.newCall(SubscriberGrpc.getStreamingPullMethod(), CallOptions.DEFAULT);
        call.start(
                new ClientCall.Listener<>() {
                    private boolean first = true;

                    @Override
                    public void onMessage(StreamingPullResponse response) {
                        if (first) {
                            first = false;
                            holding.countDown();
                        }
                    }
                },
                new Metadata());
        call.sendMessage(StreamingPullRequest.newBuilder()
                .setSubscription(subscription.fullName())
                .setStreamAckDeadlineSeconds(10)
                .build());
        call.request(responses);
    }

    private static void publish(Channel channel, History history, List<PubsubMessage> batch) {
        history.add(batch.stream().map(LoadMessages::publishing).toList());
        PublisherGrpc.newBlockingStub(channel)
                .publish(PublishRequest.newBuilder()
                        .setTopic(LoadSubscription.TOPIC)
                        .addAllMessages(batch)
                        .build());
        history.add(batch.stream()
                .map(message -> new Event.Confirmed(LoadMessages.nameOf(message)))
                .toList());
    }
}
