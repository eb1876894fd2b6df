package dev.serai.server.api;

import com.google.pubsub.v1.PullRequest;
import com.google.pubsub.v1.PullResponse;
import dev.serai.broker.Broker;
import dev.serai.broker.Pulls;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** One Pull call. It opens a stream on the broker, takes one batch, and closes the stream. */
final class UnaryPull {

    private final OpenPulls pulls;
    private final PullRequest request;
    private final CallContext call;
    private final CompletableFuture<PullResponse> answer = new CompletableFuture<>();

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
        UnaryPull pull = new UnaryPull(pulls, request, call);
        var unused = broker.pulls()
                .open(request.getSubscription(), Long.MAX_VALUE, Long.MAX_VALUE)
                .thenCompose(pull::takeBatch)
                .exceptionally(pull.answer::completeExceptionally);
        return pull.answer;
    }

    @SuppressWarnings("deprecation") // Google discourages return_immediately, but honours it.
    private CompletableFuture<Boolean> takeBatch(Pulls.Stream stream) {
        // Closing the stream ends the wait for messages, with an empty batch.
        OpenPulls.Stoppable stoppable = stream::close;
        Future<?> timeout = pulls.whenIdleTooLong(call.deadline(), stream::close);
        var unused = answer.whenComplete((response, failure) -> {
            timeout.cancel(false);
            pulls.remove(stoppable);
            if (answer.isCancelled()) {
                stream.abandon(Duration.ZERO);
            } else {
                stream.close();
            }
        });
        pulls.add(stoppable);
        if (answer.isDone()) {
            pulls.remove(stoppable);
        }
        return stream.next(
                        Math.min(request.getMaxMessages(), Limits.MAX_BATCH_MESSAGES),
                        Limits.MAX_RESPONSE_BYTES,
                        Duration.ofSeconds(stream.subscription().getAckDeadlineSeconds()),
                        !request.getReturnImmediately())
                .thenCompose(messages -> pulls.whenDeliverable(stream, messages))
                .thenApply(messages -> answer.complete(PullResponse.newBuilder()
                        .addAllReceivedMessages(messages)
                        .build()));
    }
}
