package dev.serai.benchmarks.torture;

import com.google.pubsub.v1.PublishRequest;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.StreamingPullResponse;
import com.google.pubsub.v1.SubscriberGrpc;
import dev.serai.benchmarks.torture.history.Event;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.benchmarks.torture.load.GrpcConsumer;
import dev.serai.benchmarks.torture.load.Lane;
import dev.serai.benchmarks.torture.load.Loop;
import dev.serai.benchmarks.torture.load.Messages;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** A process that leases messages with no flow control and acks none. It prints a line once it holds some. */
public final class BadClient {

    /** The name of the one that stops reading its streams, and publishes nothing. */
    static final String DEAF = "deaf";

    private BadClient() {}

    /** Takes its name, the server's port, the history and a seed, and runs until its input ends. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        String name = arguments[0];
        Channel channel = GrpcConsumer.connect(Integer.parseInt(arguments[1]));
        List<Lane> lanes = List.of(Lane.PLAIN, Lane.ORDERED, Lane.ONCE);
        CountDownLatch holding = new CountDownLatch(lanes.size());
        lanes.forEach(lane -> hoard(channel, lane, name.equals(DEAF) ? 1 : Integer.MAX_VALUE, holding));
        if (!name.equals(DEAF)) {
            History history = new History(Path.of(arguments[2]));
            Messages messages = new Messages(name, Long.parseLong(arguments[3]), Messages.LARGE);
            new Loop("publisher", () -> publish(channel, history, messages.nextBatch(false)));
        }
        holding.await();
        System.out.println("holding");
        System.in.transferTo(OutputStream.nullOutputStream());
        Runtime.getRuntime().halt(0);
    }

    private static void hoard(Channel channel, Lane lane, int responses, CountDownLatch holding) {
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
                .setSubscription(lane.subscription())
                .setStreamAckDeadlineSeconds(10)
                .build());
        call.request(responses);
    }

    private static void publish(Channel channel, History history, List<PubsubMessage> batch) {
        history.add(batch.stream().map(Messages::publishing).toList());
        PublisherGrpc.newBlockingStub(channel)
                .publish(PublishRequest.newBuilder()
                        .setTopic(Lane.TOPIC)
                        .addAllMessages(batch)
                        .build());
        history.add(batch.stream()
                .map(message -> new Event.Confirmed(Messages.nameOf(message)))
                .toList());
    }
}
