package dev.serai.benchmarks.torture.load;

import com.google.pubsub.v1.AcknowledgeRequest;
import com.google.pubsub.v1.ModifyAckDeadlineRequest;
import com.google.pubsub.v1.PullRequest;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.SubscriberGrpc;
import dev.serai.benchmarks.torture.history.Event;
import dev.serai.benchmarks.torture.history.History;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;

/**
 * Consumes {@link LoadSubscription#ONCE} over Pub/Sub's API, and records in a history what it does. It goes on across
 * restarts of the server, and as Google's clients do, it sends an unanswered ack again. Only one thread at a time may
 * consume.
 */
public final class RecordingGrpcConsumer {

    private static final LoadSubscription SUBSCRIPTION = LoadSubscription.ONCE;

    private final History history;
    private final SplittableRandom random;
    private final AtomicLong confirmedAcks = new AtomicLong();
    private List<ReceivedMessage> unanswered = List.of();

    /** Creates a consumer. */
    public RecordingGrpcConsumer(History history, long seed) {
        this.history = history;
        random = new SplittableRandom(seed);
    }

    /** Connects to a port of this machine. */
    public static ManagedChannel connect(int port) {
        return ManagedChannelBuilder.forAddress("127.0.0.1", port)
                .usePlaintext()
                .maxInboundMessageSize(20 << 20)
                .maxInboundMetadataSize(1 << 20)
                .build();
    }

    /** Pulls one batch, and acks or nacks it. Shutting the channel down ends the wait for it. */
    public void consume(Channel channel) throws InterruptedException {
        SubscriberGrpc.SubscriberBlockingStub server = SubscriberGrpc.newBlockingStub(channel);
        try {
            if (unanswered.isEmpty()) {
                pull(server);
            }
            if (!unanswered.isEmpty()) {
                server.acknowledge(AcknowledgeRequest.newBuilder()
                        .setSubscription(SUBSCRIPTION.fullName())
                        .addAllAckIds(ackIds(unanswered))
                        .build());
                record(Event.Acked::new);
                confirmedAcks.addAndGet(unanswered.size());
                unanswered = List.of();
            }
        } catch (StatusRuntimeException e) {
            if (e.getStatus().getCode() == Status.Code.INVALID_ARGUMENT) {
                // Their leases have ended, so they will come again.
                unanswered = List.of();
            }
            Thread.sleep(10);
        }
    }

    /** How many acks the server has confirmed. Any thread may ask. */
    public long confirmedAcks() {
        return confirmedAcks.get();
    }

    private void pull(SubscriberGrpc.SubscriberBlockingStub server) {
        List<ReceivedMessage> batch = server.pull(PullRequest.newBuilder()
                        .setSubscription(SUBSCRIPTION.fullName())
                        .setMaxMessages(1 + random.nextInt(300))
                        .build())
                .getReceivedMessagesList();
        history.add(batch.stream()
                .map(received -> LoadMessages.delivered(SUBSCRIPTION, received.getMessage()))
                .toList());
        if (!batch.isEmpty() && random.nextInt(20) == 0) {
            server.modifyAckDeadline(ModifyAckDeadlineRequest.newBuilder()
                    .setSubscription(SUBSCRIPTION.fullName())
                    .addAllAckIds(ackIds(batch))
                    .setAckDeadlineSeconds(0)
                    .build());
        } else {
            unanswered = batch;
            record(Event.Acking::new);
        }
    }

    private void record(BiFunction<String, String, Event> event) {
        history.add(unanswered.stream()
                .map(received -> event.apply(SUBSCRIPTION.id(), LoadMessages.nameOf(received.getMessage())))
                .toList());
    }

    private static List<String> ackIds(List<ReceivedMessage> batch) {
        return batch.stream().map(ReceivedMessage::getAckId).toList();
    }
}
