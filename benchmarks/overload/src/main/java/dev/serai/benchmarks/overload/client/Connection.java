package dev.serai.benchmarks.overload.client;

import static com.google.common.base.Preconditions.checkState;

import com.google.pubsub.v1.DeleteSubscriptionRequest;
import com.google.pubsub.v1.DeleteTopicRequest;
import com.google.pubsub.v1.PublishRequest;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.StreamingPullResponse;
import com.google.pubsub.v1.SubscriberGrpc;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** One gRPC connection to the app. It retries the statuses that Google's clients retry, and no others. */
public final class Connection {
    /** What Google's clients retry for a publish. For other calls, they have only {@code UNAVAILABLE} in common. */
    private static final Set<Status.Code> RETRIED_FOR_PUBLISH = EnumSet.of(
            Status.Code.ABORTED,
            Status.Code.CANCELLED,
            Status.Code.DEADLINE_EXCEEDED,
            Status.Code.INTERNAL,
            Status.Code.RESOURCE_EXHAUSTED,
            Status.Code.UNAVAILABLE,
            Status.Code.UNKNOWN);

    private final ManagedChannel channel;
    private final Tally tally;

    Connection(int port, Tally tally) {
        this.tally = tally;
        channel = Grpc.newChannelBuilderForAddress(Clients.HOST, port, InsecureChannelCredentials.create())
                .maxInboundMessageSize(20 << 20)
                .directExecutor()
                .disableRetry()
                .build();
    }

    /** Makes a call until it succeeds. */
    public <Q, A> void call(MethodDescriptor<Q, A> method, Q request) throws InterruptedException {
        boolean isPublish = request instanceof PublishRequest;
        for (int attempt = 0; ; attempt++) {
            try {
                CallOptions options =
                        isPublish ? CallOptions.DEFAULT.withDeadlineAfter(1, TimeUnit.MINUTES) : CallOptions.DEFAULT;
                ClientCalls.blockingUnaryCall(channel, method, options, request);
                tally.countAnswer();
                return;
            } catch (StatusRuntimeException e) {
                Status.Code code = e.getStatus().getCode();
                if (Thread.interrupted() || channel.isShutdown()) {
                    throw new InterruptedException();
                }
                checkState(
                        isPublish ? RETRIED_FOR_PUBLISH.contains(code) : code == Status.Code.UNAVAILABLE,
                        "%s got a status that is not retried: %s",
                        method.getBareMethodName(),
                        e.getMessage());
                tally.countRetry(code.name());
                backOff(attempt);
            }
        }
    }

    /** Deletes a subscription, and then its topic. */
    public void delete(String subscription, String topic) throws InterruptedException {
        call(
                SubscriberGrpc.getDeleteSubscriptionMethod(),
                DeleteSubscriptionRequest.newBuilder()
                        .setSubscription(subscription)
                        .build());
        call(
                PublisherGrpc.getDeleteTopicMethod(),
                DeleteTopicRequest.newBuilder().setTopic(topic).build());
    }

    /** Opens a stream that takes no response, and never acks. */
    public void openUnreadStream(String subscription) {
        ClientCall<StreamingPullRequest, StreamingPullResponse> call = newStream();
        call.start(new ClientCall.Listener<>() {}, new Metadata());
        call.sendMessage(PullStream.firstRequest(subscription).build());
    }

    ClientCall<StreamingPullRequest, StreamingPullResponse> newStream() {
        return channel.newCall(SubscriberGrpc.getStreamingPullMethod(), CallOptions.DEFAULT);
    }

    boolean isClosed() {
        return channel.isShutdown();
    }

    void close() {
        channel.shutdownNow();
    }

    /** Waits for a random time, whose limit doubles from 100 ms to 6.4 s. */
    static void backOff(int attempt) throws InterruptedException {
        Thread.sleep(ThreadLocalRandom.current().nextLong(100L << Math.min(attempt, 6)));
    }
}
