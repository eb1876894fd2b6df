package dev.serai.benchmarks.overload.client;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.StreamingPullResponse;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * A streaming pull that answers each response at once, and reopens as Google's clients do. It takes far less CPU than
 * they do, which leaves more to the app.
 */
final class PullStream extends ClientCall.Listener<StreamingPullResponse> {
    private static final Set<Status.Code> REOPENED = EnumSet.of(
            Status.Code.OK,
            Status.Code.ABORTED,
            Status.Code.CANCELLED,
            Status.Code.DEADLINE_EXCEEDED,
            Status.Code.INTERNAL,
            Status.Code.RESOURCE_EXHAUSTED,
            Status.Code.UNAVAILABLE);

    private final Connection connection;
    private final String subscription;
    private final Predicate<PubsubMessage> handler;
    private final Tally tally;
    private final ClientCall<StreamingPullRequest, StreamingPullResponse> call;

    /** A message is acked if the handler returns true, and otherwise nacked. */
    PullStream(Connection connection, String subscription, Predicate<PubsubMessage> handler, Tally tally) {
        this.connection = connection;
        this.subscription = subscription;
        this.handler = handler;
        this.tally = tally;
        call = connection.newStream();
    }

    static StreamingPullRequest.Builder firstRequest(String subscription) {
        return StreamingPullRequest.newBuilder().setSubscription(subscription).setStreamAckDeadlineSeconds(10);
    }

    /** Opens it with the flow control that Google's Java client has by default. */
    void open() {
        call.start(this, new Metadata());
        call.sendMessage(firstRequest(subscription)
                .setMaxOutstandingMessages(1000)
                .setMaxOutstandingBytes(100 << 20)
                .build());
        call.request(Integer.MAX_VALUE);
    }

    @Override
    public void onMessage(StreamingPullResponse response) {
        StreamingPullRequest.Builder answer = StreamingPullRequest.newBuilder();
        for (ReceivedMessage received : response.getReceivedMessagesList()) {
            if (handler.test(received.getMessage())) {
                answer.addAckIds(received.getAckId());
            } else {
                answer.addModifyDeadlineAckIds(received.getAckId()).addModifyDeadlineSeconds(0);
            }
        }
        call.sendMessage(answer.build());
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        if (connection.isClosed()) {
            return;
        }
        if (REOPENED.contains(status.getCode())) {
            tally.countRetry("stream " + status.getCode());
            CompletableFuture.delayedExecutor(500, TimeUnit.MILLISECONDS)
                    .execute(() -> new PullStream(connection, subscription, handler, tally).open());
        } else {
            tally.fail(
                    "A stream got a status that is not retried: " + status.getCode() + ": " + status.getDescription());
        }
    }
}
