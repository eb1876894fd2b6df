package dev.serai.server.api;

import com.google.pubsub.v1.PullRequest;
import com.google.pubsub.v1.PullResponse;
import dev.serai.broker.Broker;
import dev.serai.broker.Pulls;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/**
 * One Pull call. It opens a stream on the broker and takes one batch. It closes the stream when the response has been
 * sent, because until then the broker must count the batch against the memory budget.
 */
final class UnaryPull {

    private final OpenPulls pulls;
    private final PullRequest request;
    private final CallContext call;

    private UnaryPull(OpenPulls pulls, PullRequest request, CallContext call) {
        this.pulls = pulls;
        this.request = request;
        this.call = call;
    }

    static CompletableFuture<PullResponse> start(
            Broker broker, OpenPulls pulls, PullRequest request, CallContext call) {
        if (request.getMaxMessages() < 1) {
            throw Statuses.invalid("max_messages is " + request.getMaxMessages() + ": ask for at least 1.");
        }
        return broker.pulls()
                .open(request.getSubscription(), Long.MAX_VALUE, Long.MAX_VALUE)
                .thenCompose(new UnaryPull(pulls, request, call)::takeBatch);
    }

    @SuppressWarnings("deprecation") // Google discourages return_immediately, but honours it.
    private CompletableFuture<PullResponse> takeBatch(Pulls.Stream stream) {
        var unused = call.ended().thenAccept(sent -> {
            if (sent) {
                stream.close();
            } else {
                stream.abandon(Duration.ZERO);
            }
        });
        // Closing the stream ends the wait for messages, with an empty batch.
        OpenPulls.Stoppable stoppable = stream::close;
        pulls.add(stoppable);
        Future<?> timeout = pulls.whenIdleTooLong(call.deadline(), stream::close);
        return stream.next(
                        Math.min(request.getMaxMessages(), Limits.MAX_BATCH_MESSAGES),
                        Limits.MAX_RESPONSE_BYTES,
                        Duration.ofSeconds(stream.subscription().getAckDeadlineSeconds()),
                        !request.getReturnImmediately())
                .whenComplete((messages, failure) -> {
                    timeout.cancel(false);
                    pulls.remove(stoppable);
                })
                .thenCompose(messages -> pulls.whenDeliverable(stream, messages))
                .thenApply(messages -> PullResponse.newBuilder()
                        .addAllReceivedMessages(messages)
                        .build());
    }
}
