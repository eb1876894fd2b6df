package dev.serai.server.api;

import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.StreamingPullResponse;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.Pulls;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One StreamingPull call. It takes a batch from the broker only when the transport is ready for it, and reads a request
 * only when the one before is answered, so a client that reads slowly or writes fast costs one batch of memory.
 */
final class StreamingPull extends ServerCall.Listener<byte[]> implements OpenPulls.Stoppable {

    private static final RequestParser<StreamingPullRequest> PARSER =
            new RequestParser<>(SubscriberGrpc.getStreamingPullMethod());

    private static final int MAX_BATCH_BYTES = 1 << 20;

    private record Opened(OpenPulls.Client client, Pulls.Stream stream, boolean answersPings) {}

    private final Broker broker;
    private final OpenPulls pulls;
    private final ServerCall<byte[], StreamingPullResponse> call;

    private @Nullable Opened opened;
    private Duration ackDeadline = Duration.ZERO;
    private boolean awaitsBatch;
    private boolean handlesRequest;
    private boolean readsWhenReady;
    private boolean halfClosed;
    private boolean ended;

    private StreamingPull(Broker broker, OpenPulls pulls, ServerCall<byte[], StreamingPullResponse> call) {
        this.broker = broker;
        this.pulls = pulls;
        this.call = call;
    }

    static StreamingPull start(Broker broker, OpenPulls pulls, ServerCall<byte[], StreamingPullResponse> call) {
        StreamingPull pull = new StreamingPull(broker, pulls, call);
        pull.changeState(() -> {
            pulls.add(pull);
            call.request(1);
        });
        return pull;
    }

    @Override
    public void onMessage(byte[] bytes) {
        changeState(() -> {
            StreamingPullRequest request = PARSER.parse(bytes);
            StreamingPullRequests.check(request, opened == null);
            handlesRequest = true;
            if (request.getStreamAckDeadlineSeconds() != 0) {
                ackDeadline = Duration.ofSeconds(request.getStreamAckDeadlineSeconds());
            }
            if (opened == null) {
                open(request);
            } else if (opened.answersPings() && StreamingPullRequests.settlesNothing(request)) {
                reply(opened, StreamingPullResponse.newBuilder());
            } else {
                settle(opened, request);
            }
        });
    }

    @Override
    public void onReady() {
        changeState(() -> {
            if (readsWhenReady) {
                readsWhenReady = false;
                readNext();
            }
            fetchBatch();
        });
    }

    @Override
    public void onHalfClose() {
        changeState(() -> {
            halfClosed = true;
            if (!handlesRequest) {
                readNext();
            }
        });
    }

    @Override
    public synchronized void onCancel() {
        end();
    }

    @Override
    public void stop() {
        fail(Statuses.stopping());
    }

    private void open(StreamingPullRequest first) {
        boolean named = !first.getClientId().isEmpty();
        var client = new OpenPulls.Client(
                first.getSubscription(), named ? first.getClientId() : CallContext.connectionOf(call), named);
        CompletableFuture<Pulls.Stream> opening = broker.pulls()
                .open(
                        first.getSubscription(),
                        limit(first.getMaxOutstandingMessages()),
                        limit(first.getMaxOutstandingBytes()));
        var unused = opening.whenComplete((stream, failure) -> {
            if (failure == null) {
                onOpened(new Opened(client, stream, first.getProtocolVersion() >= 1), first);
            } else {
                fail(failure);
            }
        });
    }

    private synchronized void onOpened(Opened open, StreamingPullRequest first) {
        if (ended) {
            open.stream().close();
        }
        changeState(() -> {
            opened = open;
            pulls.streamOpened(open.client());
            // Node's client reports a stream as open only once it has the headers.
            call.sendHeaders(new Metadata());
            settle(open, first);
            fetchBatch();
        });
    }

    private void settle(Opened open, StreamingPullRequest request) {
        if (StreamingPullRequests.settlesNothing(request)) {
            readNext();
            return;
        }
        whenDone(StreamingPullRequests.settle(broker.pulls(), open.client().subscription(), request), confirmations -> {
            if (open.stream().subscription().getEnableExactlyOnceDelivery()) {
                reply(open, confirmations);
            } else {
                readNext();
            }
        });
    }

    private void reply(Opened open, StreamingPullResponse.Builder response) {
        send(open, response);
        if (call.isReady()) {
            readNext();
        } else {
            readsWhenReady = true;
        }
    }

    private void readNext() {
        handlesRequest = false;
        if (halfClosed) {
            end();
            call.close(Status.OK, new Metadata());
        } else {
            call.request(1);
        }
    }

    private void fetchBatch() {
        Opened open = opened;
        if (open != null && !ended && !awaitsBatch && call.isReady()) {
            awaitsBatch = true;
            whenDone(
                    open.stream()
                            .next(Limits.MAX_BATCH_MESSAGES, MAX_BATCH_BYTES, ackDeadline, true)
                            .thenCompose(messages -> pulls.whenDeliverable(open.stream(), messages)),
                    messages -> deliver(open, messages));
        }
    }

    private void deliver(Opened open, List<ReceivedMessage> messages) {
        if (messages.isEmpty()) {
            // A batch is empty only if the broker has closed the stream.
            throw Statuses.stopping();
        }
        send(open, StreamingPullResponse.newBuilder().addAllReceivedMessages(messages));
        awaitsBatch = false;
        fetchBatch();
    }

    /** Every response has the subscription's properties, because clients read their absence as false. */
    private void send(Opened open, StreamingPullResponse.Builder response) {
        Subscription settings = open.stream().subscription();
        response.getSubscriptionPropertiesBuilder()
                .setExactlyOnceDeliveryEnabled(settings.getEnableExactlyOnceDelivery())
                .setMessageOrderingEnabled(settings.getEnableMessageOrdering());
        call.sendMessage(response.build());
    }

    private <T> void whenDone(CompletableFuture<T> future, Consumer<T> action) {
        var unused = future.whenComplete((result, failure) -> {
            if (failure == null) {
                changeState(() -> action.accept(result));
            } else {
                fail(failure);
            }
        });
    }

    /**
     * Every change of state runs through here: one at a time, never after the end, and ending the call if it throws.
     */
    private synchronized void changeState(Runnable change) {
        try {
            if (!ended) {
                change.run();
            }
        } catch (RuntimeException failure) {
            fail(failure);
        }
    }

    private synchronized void fail(Throwable failure) {
        if (!ended) {
            end();
            Statuses.close(call, failure);
        }
    }

    private void end() {
        if (!ended) {
            ended = true;
            pulls.remove(this);
            if (opened != null) {
                pulls.streamEnded(opened.client(), opened.stream());
            }
        }
    }

    private static long limit(long asked) {
        return asked > 0 ? asked : Long.MAX_VALUE;
    }
}
