package dev.serai.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.api.gax.grpc.GrpcCallContext;
import com.google.api.gax.rpc.ClientStream;
import com.google.api.gax.rpc.ResponseObserver;
import com.google.api.gax.rpc.StreamController;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.StreamingPullResponse;
import dev.serai.broker.BrokerException;
import io.grpc.ManagedChannel;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One StreamingPull call. Acks do not travel on it, so they outlive it. */
final class PullStream implements ResponseObserver<StreamingPullResponse> {

    /** What hears from a stream, on a thread of gRPC's. */
    interface Listener {
        void arrived(PullStream stream, StreamingPullResponse response);

        /** The failure is null if the stream ended in good order. */
        void ended(PullStream stream, @Nullable BrokerException failure);
    }

    /** Google closes a stream that has been silent for a minute and a half. */
    private static final long PING_NANOS = TimeUnit.SECONDS.toNanos(30);

    private static final long FAREWELL_MILLIS = 2_000;

    final RemoteSubscriber owner;
    final int maxMessages;
    final long leaseMillis;
    final long openedNanos = System.nanoTime();
    final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    private final Connection connection;
    private final Listener listener;
    private @Nullable ClientStream<StreamingPullRequest> requests;
    private volatile @Nullable StreamController controller;
    private long pingedNanos = openedNanos;
    private boolean closing;

    PullStream(Connection connection, RemoteSubscriber owner, int maxMessages, long leaseMillis, Listener listener) {
        this.connection = connection;
        this.owner = owner;
        this.maxMessages = maxMessages;
        this.leaseMillis = leaseMillis;
        this.listener = listener;
    }

    void open(ManagedChannel channel, String subscription) {
        // Google routes a call by this header, which its stubs add to every call but this one.
        GrpcCallContext context = GrpcCallContext.createDefault()
                .withChannel(channel)
                .withExtraHeaders(Map.of(
                        "x-goog-request-params", List.of("subscription=" + URLEncoder.encode(subscription, UTF_8))));
        requests = connection.subscriber.streamingPullCallable().splitCall(this, context);
        requests.send(StreamingPullRequest.newBuilder()
                .setSubscription(subscription)
                .setClientId(owner.clientId)
                .setStreamAckDeadlineSeconds((int) TimeUnit.MILLISECONDS.toSeconds(leaseMillis))
                .setMaxOutstandingMessages(maxMessages)
                .setMaxOutstandingBytes(owner.options.maxOutstandingBytes())
                .build());
    }

    void pingIfDue() {
        if (requests != null && System.nanoTime() - pingedNanos >= PING_NANOS) {
            pingedNanos = System.nanoTime();
            requests.send(StreamingPullRequest.getDefaultInstance());
        }
    }

    /** Whether its owner may be sent another message while one from this stream is outstanding. */
    boolean mayBringMore() {
        return maxMessages > 1 || (owner.stream != null && !equals(owner.stream));
    }

    boolean isClosing() {
        return closing;
    }

    /** Asks the server to stop. Cancelling at once would strand the messages on their way until their leases end. */
    void close() {
        closing = true;
        requireNonNull(requests).closeSend();
        var unused = connection.timer.schedule(
                () -> {
                    if (!ended.isDone()) {
                        requireNonNull(controller).cancel();
                    }
                },
                FAREWELL_MILLIS,
                TimeUnit.MILLISECONDS);
    }

    @Override
    public void onStart(StreamController controller) {
        this.controller = controller;
    }

    @Override
    public void onResponse(StreamingPullResponse response) {
        listener.arrived(this, response);
    }

    @Override
    public void onError(Throwable failure) {
        listener.ended(this, Failures.of(connection.address, failure));
        ended.complete(true);
    }

    @Override
    public void onComplete() {
        listener.ended(this, null);
        ended.complete(true);
    }
}
