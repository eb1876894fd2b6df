package dev.serai.broker.internal.embedded;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Pulls;
import dev.serai.broker.internal.delivery.prefetch.LocalDelivery;
import dev.serai.broker.internal.rules.ServingRules;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A client's stream: its flow control and its open request. Only the engine's thread touches these. */
final class PullStream implements Pulls.Stream {

    private final EventLoop loop;
    private final LiveSubscription subscription;
    private final Round round;
    private final long maxMessages;
    private final long maxBytes;
    private final Consumer<Pulls.Stream> onClose;

    private long unackedMessages;
    private long unackedBytes;
    private @Nullable PullRequest request;
    private @Nullable BrokerException failure;
    private boolean closed;

    PullStream(
            EventLoop loop,
            LiveSubscription subscription,
            Round round,
            long maxMessages,
            long maxBytes,
            Consumer<Pulls.Stream> onClose) {
        this.onClose = onClose;
        this.loop = loop;
        this.subscription = subscription;
        this.round = round;
        this.maxMessages = maxMessages;
        this.maxBytes = maxBytes;
    }

    @Override
    public Subscription subscription() {
        return subscription.settings();
    }

    @Override
    public CompletableFuture<List<ReceivedMessage>> next(
            int maxMessages, long maxBytes, Duration ackDeadline, boolean wait) {
        checkArgument(maxMessages > 0, "maxMessages must be at least 1");
        checkArgument(
                ackDeadline.toMillis() > 0 && ackDeadline.compareTo(ServingRules.MAX_ACK_DEADLINE) <= 0,
                "ackDeadline must be above zero and at most ten minutes");
        PullRequest.Terms terms = new PullRequest.Terms(maxMessages, maxBytes, ackDeadline.toMillis(), wait);
        CompletableFuture<List<ReceivedMessage>> answer = new CompletableFuture<>();
        loop.submit(new Command() {
            @Override
            public void apply(Engine engine) {
                ask(new PullRequest(PullStream.this, subscription, round, terms, answer));
            }

            @Override
            public void aborted(BrokerException why) {
                refuse(answer, why);
            }
        });
        return answer;
    }

    @Override
    public void close() {
        onClose.accept(this);
        loop.submit(engine -> closeNow());
    }

    @Override
    public void abandon(Duration grace) {
        onClose.accept(this);
        long deadline = loop.clock().elapsedMillis() + LocalDelivery.boundedMillis(grace);
        loop.submit(engine -> {
            closeNow();
            // After a reopening of the store or a deletion, its leases are already gone.
            if (subscription.equals(engine.catalog().subscriptionById(subscription.id()))) {
                subscription.pulled().shorten(this, deadline);
            }
        });
    }

    @Nullable
    PullRequest request() {
        return request;
    }

    boolean isClosed() {
        return closed;
    }

    long room() {
        return unackedBytes < maxBytes ? maxMessages - unackedMessages : 0;
    }

    void delivered(int size) {
        unackedMessages++;
        unackedBytes += size;
    }

    void settled(int size) {
        unackedMessages--;
        unackedBytes -= size;
    }

    /** Answers the open request after this round's write, if a dispatch has given it something to say. */
    void endDispatch() {
        PullRequest filled = request;
        if (filled != null && filled.isAnswerable()) {
            try {
                filled.addFollowers();
            } catch (BrokerException unreadable) {
                subscription.cannotRead(unreadable);
            }
            round.afterWrite(() -> {
                request = null;
                var unused = filled.answer.completeAsync(filled::messages, loop.callbacks());
            });
        }
    }

    /** Fails the open request, and every later one. */
    void fail(BrokerException why) {
        failure = why;
        if (request != null) {
            refuse(request.answer, why);
            request = null;
        }
    }

    private void ask(PullRequest next) {
        if (closed) {
            var unused = next.answer.completeAsync(List::of, loop.callbacks());
        } else if (failure != null) {
            refuse(next.answer, failure);
        } else if (request != null) {
            refuse(next.answer, new BrokerException(Code.FAILED_PRECONDITION, "The stream's last call is still open."));
        } else {
            request = next;
            subscription.touch();
        }
    }

    private void closeNow() {
        closed = true;
        subscription.streams().remove(this);
        if (request != null) {
            var unused = request.answer.completeAsync(List::of, loop.callbacks());
            request = null;
        }
    }

    private void refuse(CompletableFuture<?> answer, BrokerException why) {
        loop.callbacks().execute(() -> answer.completeExceptionally(why));
    }
}
