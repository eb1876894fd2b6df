package dev.serai.broker.internal.delivery.pull;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Pulls;
import dev.serai.broker.internal.delivery.dispatch.DispatchMemory;
import dev.serai.broker.internal.delivery.partition.LeaseHolder;
import dev.serai.broker.internal.delivery.partition.OutstandingMessage;
import dev.serai.broker.internal.rules.ServingRules;
import dev.serai.broker.internal.time.Millis;
import dev.serai.broker.spi.SubscriptionHost;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One client's stream: its flow control and its open request. Only the delivery thread touches these. */
final class PullStream implements Pulls.Stream, LeaseHolder {

    private final SubscriptionHost host;
    private final BrokerClock clock;
    private final Executor callbacks;
    private final FlowControl limits;
    private final DispatchMemory batchMemory;
    private final DispatchMemory leaseMemory;
    private final Consumer<PullStream> onClosed;
    private final Set<OutstandingMessage> unacked = new HashSet<>();
    private long unackedBytes;
    private @Nullable PullRequest request;
    private @Nullable BrokerException failure;
    private boolean closed;

    PullStream(
            SubscriptionHost host,
            BrokerClock clock,
            Executor callbacks,
            FlowControl limits,
            DispatchMemory batchMemory,
            DispatchMemory leaseMemory,
            Consumer<PullStream> onClosed) {
        this.host = host;
        this.clock = clock;
        this.callbacks = callbacks;
        this.limits = limits;
        this.batchMemory = batchMemory;
        this.leaseMemory = leaseMemory;
        this.onClosed = onClosed;
    }

    @Override
    public Subscription subscription() {
        return host.settings();
    }

    @Override
    public CompletableFuture<List<ReceivedMessage>> next(
            int maxMessages, long maxBytes, Duration ackDeadline, boolean wait) {
        checkArgument(maxMessages > 0, "maxMessages must be at least 1");
        checkArgument(
                ackDeadline.toMillis() > 0 && ackDeadline.compareTo(ServingRules.MAX_ACK_DEADLINE) <= 0,
                "ackDeadline must be above zero and at most ten minutes");
        PullRequest next =
                new PullRequest(this, batchMemory, leaseMemory, maxMessages, maxBytes, ackDeadline.toMillis());
        host.submit(() -> begin(next, wait), why -> next.refuse(why, callbacks));
        return next.answer();
    }

    @Override
    public void close() {
        host.submit(this::closeNow);
    }

    @Override
    public void abandon(Duration grace) {
        long deadline = clock.elapsedMillis() + Millis.bounded(grace);
        host.submit(() -> {
            closeNow();
            if (!subscription().getEnableExactlyOnceDelivery()) {
                unacked.stream()
                        .filter(message -> message.deadlineMillis() > deadline)
                        .forEach(message -> message.partition().setClientDeadline(message, deadline));
            }
        });
    }

    @Override
    public void leaseEnded(OutstandingMessage message, boolean acked) {
        unacked.remove(message);
        unackedBytes -= message.size();
    }

    @Override
    public void leaseExtended(OutstandingMessage message) {
        if (closed) {
            // The client has outlived its stream, so abandoning the stream must not cut this lease short.
            message.releaseHolder(false);
        }
    }

    @Nullable
    PullRequest request() {
        return request;
    }

    /** What its last batch, or the one that is being gathered, holds of the memory budget. */
    DispatchMemory batchMemory() {
        return batchMemory;
    }

    /** How many more messages its flow control allows. */
    long room() {
        return unackedBytes < limits.maxBytes() ? limits.maxMessages() - unacked.size() : 0;
    }

    /** Counts a message against its flow control. */
    void hold(OutstandingMessage message) {
        message.holdBy(this, null);
        unacked.add(message);
        unackedBytes += message.size();
    }

    /** Answers the open request after this round. Until then it stays open, so that a failed round can refuse it. */
    void answerAfterRound(PullRequest filled) {
        host.afterRound(() -> {
            request = null;
            filled.complete(callbacks);
        });
    }

    /** Fails the open request, and every later one. */
    void fail(BrokerException why) {
        failure = why;
        if (request != null) {
            request.refuse(why, callbacks);
            request = null;
        }
    }

    private void stopWaitingOnceCaughtUp(PullRequest next) {
        CompletableFuture<?> caughtUp = host.whenCaughtUp();
        if (caughtUp.isDone()) {
            next.stopWaiting();
        } else {
            var unused = caughtUp.whenComplete((result, why) -> host.submit(next::stopWaiting));
        }
    }

    private void begin(PullRequest next, boolean wait) {
        if (closed) {
            next.complete(callbacks);
        } else if (failure != null) {
            next.refuse(failure, callbacks);
        } else if (request != null) {
            next.refuse(
                    new BrokerException(Code.FAILED_PRECONDITION, "The stream's last call is still open."), callbacks);
        } else {
            batchMemory.setUsed(0);
            batchMemory.releaseUnused();
            request = next;
            if (!wait) {
                stopWaitingOnceCaughtUp(next);
            }
        }
    }

    private void closeNow() {
        closed = true;
        onClosed.accept(this);
        if (request != null) {
            request.complete(callbacks);
            request = null;
        }
    }
}
