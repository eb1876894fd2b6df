package dev.serai.server.api;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.StreamingPullResponse;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.Pulls;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One StreamingPull call. It takes a batch from the broker only when the one before has been sent, and reads a request
 * only when the one before is answered, so a client that reads slowly or writes fast costs one batch of memory.
 */
public final class StreamingPull implements OpenPulls.Stoppable {

    /** The client's side of the call. No method blocks. */
    public interface Client {

        /** Reads a request and passes it to {@link #onRequest}. Completes after that, or with false if there are no more. */
        CompletableFuture<Boolean> readNext(StreamingPull pull);

        /** Tells the client that the stream is open. */
        void sendHeaders();

        /** Completes with whether the whole response has been sent. */
        CompletableFuture<Boolean> send(StreamingPullResponse response);

        /** Whether the call was reset because the client did not read a response. */
        boolean stoppedReading();

        /** Ends the call, after what has been sent, with the status of a failure or with {@code OK}. */
        void close(@Nullable Throwable failure);
    }

    private static final RequestParser<StreamingPullRequest> PARSER =
            new RequestParser<>(SubscriberGrpc.getStreamingPullMethod());

    /** Under half of G1's smallest region. From that size on, each response can start a garbage collection. */
    private static final int MAX_BATCH_BYTES = 500_000;

    private static final CompletableFuture<@Nullable Void> DONE = CompletableFuture.completedFuture(null);

    private record Opened(OpenPulls.Client client, Pulls.Stream stream, boolean answersPings) {}

    private final Broker broker;
    private final OpenPulls pulls;
    private final Client client;
    private final String connection;

    private @Nullable Opened opened;
    private Duration ackDeadline = Duration.ZERO;
    private CompletableFuture<?> replySent = DONE;
    private CompletableFuture<?> batchSent = DONE;
    private boolean ended;

    private StreamingPull(Broker broker, OpenPulls pulls, Client client, String connection) {
        this.broker = broker;
        this.pulls = pulls;
        this.client = client;
        this.connection = connection;
    }

    static void start(Broker broker, OpenPulls pulls, Client client, CallContext call) {
        StreamingPull pull = new StreamingPull(broker, pulls, client, call.connection());
        pull.changeState(() -> {
            pulls.add(pull);
            pull.readNext();
        });
        var unused = call.ended().thenRun(() -> pull.end(null));
    }

    /**
     * Handles a request, and completes once the broker has done so. It may refuse by throwing.
     *
     * @param reserve is told how much memory the request takes, before it is parsed
     */
    public CompletableFuture<Void> onRequest(ByteString bytes, LongConsumer reserve) {
        return handle(PARSER.parse(bytes, reserve));
    }

    @Override
    public void stop() {
        end(Statuses.stopping());
    }

    private synchronized CompletableFuture<Void> handle(StreamingPullRequest request) {
        StreamingPullRequests.check(request, opened == null);
        if (request.getStreamAckDeadlineSeconds() != 0) {
            ackDeadline = Duration.ofSeconds(request.getStreamAckDeadlineSeconds());
        }
        if (opened == null) {
            return open(request);
        }
        if (opened.answersPings() && StreamingPullRequests.settlesNothing(request)) {
            reply(opened, StreamingPullResponse.newBuilder());
        }
        return settle(opened, request);
    }

    private CompletableFuture<Void> open(StreamingPullRequest first) {
        boolean named = !first.getClientId().isEmpty();
        var identity = new OpenPulls.Client(first.getSubscription(), named ? first.getClientId() : connection, named);
        return broker.pulls()
                .open(
                        first.getSubscription(),
                        limit(first.getMaxOutstandingMessages()),
                        limit(first.getMaxOutstandingBytes()))
                .thenCompose(stream -> onOpened(new Opened(identity, stream, first.getProtocolVersion() >= 1), first));
    }

    private synchronized CompletableFuture<Void> onOpened(Opened open, StreamingPullRequest first) {
        if (ended) {
            open.stream().close();
            return DONE;
        }
        opened = open;
        pulls.streamOpened(open.client());
        // Node's client reports a stream as open only once it has the headers.
        client.sendHeaders();
        CompletableFuture<Void> settled = settle(open, first);
        fetchBatch(open);
        return settled;
    }

    private CompletableFuture<Void> settle(Opened open, StreamingPullRequest request) {
        if (StreamingPullRequests.settlesNothing(request)) {
            return DONE;
        }
        return StreamingPullRequests.settle(broker.pulls(), open.client().subscription(), request)
                .thenAccept(confirmations -> {
                    if (open.stream().subscription().getEnableExactlyOnceDelivery()) {
                        reply(open, confirmations);
                    }
                });
    }

    private synchronized void reply(Opened open, StreamingPullResponse.Builder response) {
        replySent = send(open, response);
    }

    private void readNext() {
        whenDone(client.readNext(this), gotRequest -> {
            if (gotRequest) {
                whenDone(replySent, sent -> readNext());
            } else {
                end(null);
            }
        });
    }

    private void fetchBatch(Opened open) {
        whenDone(
                open.stream()
                        .next(Limits.MAX_BATCH_MESSAGES, MAX_BATCH_BYTES, ackDeadline, true)
                        .thenCompose(messages -> pulls.whenDeliverable(open.stream(), messages))
                        .thenCompose(messages -> deliver(open, messages)),
                sent -> {
                    if (sent) {
                        fetchBatch(open);
                    }
                });
    }

    /** It runs also after the call has ended, to hand the batch back. */
    private synchronized CompletableFuture<Boolean> deliver(Opened open, List<ReceivedMessage> messages) {
        if (messages.isEmpty()) {
            // A batch is empty only if the broker has closed the stream.
            throw Statuses.stopping();
        }
        CompletableFuture<Boolean> sending =
                send(open, StreamingPullResponse.newBuilder().addAllReceivedMessages(messages));
        batchSent = sending;
        // While a client reads, the garbage collector should not have to copy the objects of the encoded messages.
        List<String> ackIds = messages.stream().map(ReceivedMessage::getAckId).toList();
        return sending.thenApply(sent -> {
            if (!sent) {
                pulls.release(open.stream(), ackIds);
            }
            return sent;
        });
    }

    /** Every response has the subscription's properties, because clients read their absence as false. */
    private CompletableFuture<Boolean> send(Opened open, StreamingPullResponse.Builder response) {
        Subscription settings = open.stream().subscription();
        response.getSubscriptionPropertiesBuilder()
                .setExactlyOnceDeliveryEnabled(settings.getEnableExactlyOnceDelivery())
                .setMessageOrderingEnabled(settings.getEnableMessageOrdering());
        return client.send(response.build());
    }

    private <T> void whenDone(CompletableFuture<T> future, Consumer<T> action) {
        var unused = future.whenComplete((result, failure) -> {
            if (failure == null) {
                changeState(() -> action.accept(result));
            } else {
                end(failure);
            }
        });
    }

    /** Runs a change unless the call has ended, and ends the call if it throws. */
    private synchronized void changeState(Runnable change) {
        try {
            if (!ended) {
                change.run();
            }
        } catch (RuntimeException failure) {
            end(failure);
        }
    }

    private synchronized void end(@Nullable Throwable failure) {
        if (!ended) {
            ended = true;
            pulls.remove(this);
            Opened open = opened;
            if (open != null) {
                // The broker counts the batch against the budget only while its stream is open.
                var unused = batchSent.thenRun(
                        () -> pulls.streamEnded(open.client(), open.stream(), client.stoppedReading()));
            }
            client.close(failure);
        }
    }

    private static long limit(long asked) {
        return asked > 0 ? asked : Long.MAX_VALUE;
    }
}
