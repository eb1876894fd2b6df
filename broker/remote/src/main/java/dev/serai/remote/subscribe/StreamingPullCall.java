package dev.serai.remote.subscribe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.api.gax.grpc.GrpcCallContext;
import com.google.api.gax.rpc.ClientStream;
import com.google.api.gax.rpc.ResponseObserver;
import com.google.api.gax.rpc.StreamController;
import com.google.cloud.pubsub.v1.stub.SubscriberStub;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.StreamingPullResponse;
import dev.serai.broker.BrokerException;
import dev.serai.remote.connection.RemoteFailures;
import dev.serai.remote.connection.ServerConnection;
import io.grpc.ManagedChannel;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One StreamingPull call, which brings the messages for one subscriber. Acks are sent as calls of their own, so they
 * still work after it has ended.
 */
final class StreamingPullCall implements ResponseObserver<StreamingPullResponse> {

    /** Receives the events of a stream, on a thread of gRPC's. */
    interface Listener {
        void onMessages(StreamingPullCall stream, StreamingPullResponse response);

        /** The failure is null if the stream ended normally. */
        void onEnd(RemoteSubscriber subscriber, StreamingPullCall stream, @Nullable BrokerException failure);
    }

    /** Google closes a stream that has been silent for a minute and a half. */
    private static final long PING_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** How long the server has to end a stream that is closing, before the call is cancelled. */
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

    final StreamLimits limits;
    final long leaseMillis;
    final long openedNanos = System.nanoTime();
    final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    private final ServerConnection connection;
    private final RemoteSubscriber subscriber;
    private final Listener listener;
    private @Nullable ClientStream<StreamingPullRequest> requests;
    private volatile @Nullable StreamController controller;
    private long pingedNanos = openedNanos;
    private boolean closing;

    StreamingPullCall(
            ServerConnection connection,
            RemoteSubscriber subscriber,
            StreamLimits limits,
            long leaseMillis,
            Listener listener) {
        this.connection = connection;
        this.subscriber = subscriber;
        this.limits = limits;
        this.leaseMillis = leaseMillis;
        this.listener = listener;
    }

    void open(SubscriberStub stub, ManagedChannel channel, String subscription) {
        // Google routes a call by this header, which its stubs add to every call but this one.
        GrpcCallContext context = GrpcCallContext.createDefault()
                .withChannel(channel)
                .withExtraHeaders(Map.of(
                        "x-goog-request-params", List.of("subscription=" + URLEncoder.encode(subscription, UTF_8))));
        requests = stub.streamingPullCallable().splitCall(this, context);
        requests.send(StreamingPullRequest.newBuilder()
                .setSubscription(subscription)
                .setClientId(subscriber.clientId)
                .setStreamAckDeadlineSeconds((int) TimeUnit.MILLISECONDS.toSeconds(leaseMillis))
                .setMaxOutstandingMessages(limits.maxMessages())
                .setMaxOutstandingBytes(limits.maxBytes())
                .build());
    }

    void pingIfDue() {
        if (requests != null && System.nanoTime() - pingedNanos >= PING_INTERVAL_NANOS) {
            pingedNanos = System.nanoTime();
            requests.send(StreamingPullRequest.getDefaultInstance());
        }
    }

    /** Whether its subscriber may be sent another message while one from this stream is outstanding. */
    boolean mayReceiveMore() {
        return !isSingle() || (subscriber.stream != null && !equals(subscriber.stream));
    }

    boolean isSingle() {
        return limits.maxMessages() == 1;
    }

    boolean isClosing() {
        return closing;
    }

    /** Asks the server to stop. Cancelling at once would delay the messages in transit until their leases end. */
    void close() {
        closing = true;
        requireNonNull(requests).closeSend();
        connection.schedule(
                () -> {
                    if (!ended.isDone()) {
                        requireNonNull(controller).cancel();
                    }
                },
                CLOSE_TIMEOUT);
    }

    @Override
    public void onStart(StreamController controller) {
        this.controller = controller;
    }

    @Override
    public void onResponse(StreamingPullResponse response) {
        listener.onMessages(this, response);
    }

    @Override
    public void onError(Throwable failure) {
        listener.onEnd(subscriber, this, RemoteFailures.of(connection.address(), failure));
        ended.complete(true);
    }

    @Override
    public void onComplete() {
        listener.onEnd(subscriber, this, null);
        ended.complete(true);
    }
}
