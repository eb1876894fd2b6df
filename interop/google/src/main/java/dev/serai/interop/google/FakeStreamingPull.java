package dev.serai.interop.google;

import com.google.common.collect.Lists;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.StreamingPullResponse;
import dev.serai.broker.BrokerException;
import dev.serai.server.api.Statuses;
import io.grpc.protobuf.StatusProto;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.List;

/**
 * One StreamingPull call on the stand-in. Its leases continue after it has ended. It takes no acks, which Google's
 * clients send as calls of their own.
 */
final class FakeStreamingPull implements StreamObserver<StreamingPullRequest> {

    private static final int MAX_RESPONSE_BYTES = 10_000_000;

    private final FakeResources resources;
    private final StreamObserver<StreamingPullResponse> responses;
    private StreamingPullRequest first = StreamingPullRequest.getDefaultInstance();

    FakeStreamingPull(FakeResources resources, StreamObserver<StreamingPullResponse> responses) {
        this.resources = resources;
        this.responses = responses;
        // With a handler, writing to a cancelled call does not throw.
        ((ServerCallStreamObserver<StreamingPullResponse>) responses).setOnCancelHandler(() -> {});
    }

    @Override
    public void onNext(StreamingPullRequest request) {
        if (!request.getSubscription().isEmpty()) {
            resources.run(() -> {
                first = request;
                resources.streams.add(this);
            });
        }
    }

    @Override
    public void onError(Throwable cancelled) {
        resources.run(() -> resources.streams.remove(this));
    }

    @Override
    public void onCompleted() {
        resources.run(() -> {
            if (resources.streams.remove(this)) {
                responses.onCompleted();
            }
        });
    }

    /** Sends what there is room for, and tells whether the stream is still open. */
    boolean deliver() {
        FakeSubscription fake;
        try {
            fake = resources.pullable(first.getSubscription());
        } catch (BrokerException gone) {
            responses.onError(StatusProto.toStatusRuntimeException(Statuses.of(gone)));
            return false;
        }
        List<ReceivedMessage> leased = fake.lease(this);
        int largest = leased.stream()
                .mapToInt(ReceivedMessage::getSerializedSize)
                .max()
                .orElse(1);
        for (List<ReceivedMessage> batch : Lists.partition(leased, Math.max(1, MAX_RESPONSE_BYTES / largest))) {
            StreamingPullResponse.Builder response =
                    StreamingPullResponse.newBuilder().addAllReceivedMessages(batch);
            response.getSubscriptionPropertiesBuilder()
                    .setExactlyOnceDeliveryEnabled(fake.settings.getEnableExactlyOnceDelivery())
                    .setMessageOrderingEnabled(fake.settings.getEnableMessageOrdering());
            responses.onNext(response.build());
        }
        return true;
    }

    String subscription() {
        return first.getSubscription();
    }

    boolean hasRoom(long messages, long bytes) {
        return (first.getMaxOutstandingMessages() <= 0 || messages < first.getMaxOutstandingMessages())
                && (first.getMaxOutstandingBytes() <= 0 || bytes < first.getMaxOutstandingBytes());
    }

    boolean hasSameClient(FakeStreamingPull other) {
        return equals(other)
                || (!first.getClientId().isEmpty() && first.getClientId().equals(other.first.getClientId()));
    }

    long leaseMillis() {
        return first.getStreamAckDeadlineSeconds() * 1_000L;
    }
}
