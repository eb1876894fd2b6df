package dev.serai.kafka;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Pulls;
import dev.serai.broker.internal.delivery.prefetch.LocalDelivery;
import dev.serai.broker.internal.message.StoredMessage;
import dev.serai.broker.internal.rules.ServingRules;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A client's stream: its flow control and its open request. Only the {@link Loop}'s thread touches these. */
final class PullStream implements Pulls.Stream, Taker {

    /** The ack id, message id, publish time and framing that a message gains in a response. */
    private static final int ENVELOPE_BYTES = 128;

    /** Bounds the memory of clients that pull and never ack, and the size of a progress. */
    private static final int MAX_LEASES_PER_PARTITION = 20_000;

    /** How long a request that will not wait for messages still waits for the node to join and to read. */
    private static final Duration LOOKING = Duration.ofSeconds(10);

    private record Item(AckId id, StoredMessage message, int attempt) {}

    private record Leader(Tenure tenure, Held held) {}

    private static final class Request {
        final CompletableFuture<List<ReceivedMessage>> answer = new CompletableFuture<>();
        final List<Item> items = new ArrayList<>();
        final List<Leader> leaders = new ArrayList<>();
        final int maxMessages;
        final long maxBytes;
        final long ackDeadlineMillis;
        long bytes;
        boolean mayBeEmpty;

        Request(int maxMessages, long maxBytes, long ackDeadlineMillis) {
            this.maxMessages = maxMessages;
            this.maxBytes = maxBytes;
            this.ackDeadlineMillis = ackDeadlineMillis;
        }
    }

    private final Consumption consumption;
    private final Executor callbacks;
    private final long maxMessages;
    private final long maxBytes;
    private final Set<Loan> unacked = new HashSet<>();
    private long unackedBytes;
    private @Nullable Request request;
    private @Nullable BrokerException failure;
    private boolean closed;

    PullStream(Consumption consumption, long maxMessages, long maxBytes) {
        this.consumption = consumption;
        this.maxMessages = maxMessages;
        this.maxBytes = maxBytes;
        callbacks = consumption.node.calls.threads;
    }

    @Override
    public Subscription subscription() {
        return consumption.entry().settings();
    }

    @Override
    public CompletableFuture<List<ReceivedMessage>> next(
            int maxMessages, long maxBytes, Duration ackDeadline, boolean wait) {
        checkArgument(maxMessages > 0, "maxMessages must be at least 1");
        checkArgument(
                ackDeadline.toMillis() > 0 && ackDeadline.compareTo(ServingRules.MAX_ACK_DEADLINE) <= 0,
                "ackDeadline must be above zero and at most ten minutes");
        Request next = new Request(maxMessages, maxBytes, ackDeadline.toMillis());
        var unused = consumption.node.loop.run(() -> ask(next)).exceptionally(why -> {
            refuse(next, Failures.of(why));
            return null;
        });
        if (!wait) {
            var unusedLook = CompletableFuture.supplyAsync(
                            () -> consumption.node.cluster.ends(consumption.topic), callbacks)
                    .thenCompose(ends -> consumption.whenCaughtUp(ends, LOOKING))
                    .whenComplete((caughtUp, why) -> consumption.submit(() -> next.mayBeEmpty = true));
        }
        return next.answer;
    }

    @Override
    public void close() {
        consumption.submit(this::closeNow);
    }

    @Override
    public void abandon(Duration grace) {
        long deadline = consumption.node.clock.elapsedMillis() + LocalDelivery.boundedMillis(grace);
        consumption.submit(() -> {
            closeNow();
            unacked.forEach(loan -> loan.partition.setDeadline(loan, Math.min(loan.deadline, deadline)));
        });
    }

    @Override
    public boolean hasRoom() {
        return request != null && request.items.size() < request.maxMessages && !isFull();
    }

    @Override
    public boolean accepts(Tenure from, LogRecord record, boolean suspect) {
        Request open = requireNonNull(request);
        return from.partition.loanCount() < MAX_LEASES_PER_PARTITION
                && (open.items.isEmpty() || open.bytes + record.message().size() + ENVELOPE_BYTES <= open.maxBytes);
    }

    @Override
    public void take(Tenure from, Held held, LogRecord record, long now) {
        Request open = requireNonNull(request);
        from.lend(held, now + open.ackDeadlineMillis);
        add(open, held, record, held.lease.attempt());
        // Followers of a message that has failed before would likely be sent in vain.
        if (held.lease.isOrdered() && held.lease.attempt() == 1 && !held.lease.isolated()) {
            open.leaders.add(new Leader(from, held));
        }
    }

    boolean isFull() {
        return unacked.size() >= maxMessages || unackedBytes >= maxBytes;
    }

    boolean isClosed() {
        return closed;
    }

    /** The loan counts against its flow control. */
    void count(Loan loan) {
        unacked.add(loan);
        unackedBytes += loan.size;
        loan.stream = this;
    }

    /** It does so no longer. */
    void forget(Loan loan) {
        unacked.remove(loan);
        unackedBytes -= loan.size;
        loan.stream = null;
    }

    void endDispatch(long now) {
        if (request != null && (request.mayBeEmpty || !request.items.isEmpty())) {
            addFollowers(request, now);
            answer(request);
            request = null;
        }
    }

    /** Fails the open request, and every later one. */
    void fail(BrokerException why) {
        failure = why;
        if (request != null) {
            refuse(request, why);
            request = null;
        }
    }

    /** Shares the room that is left among the messages that wait behind those in the batch. */
    private void addFollowers(Request open, long now) {
        int leadersLeft = open.leaders.size();
        for (Leader leader : open.leaders) {
            long room = Math.min(open.maxMessages - open.items.size(), maxMessages - unacked.size());
            for (LogRecord record : leader.tenure().waitingBehind(leader.held(), (int) (room / leadersLeft--))) {
                if (!hasRoom() || !accepts(leader.tenure(), record, false)) {
                    return;
                }
                add(open, leader.tenure().partition.runs.follow(leader.held(), record, now), record, 1);
            }
        }
    }

    private void add(Request open, Loan loan, LogRecord record, int attempt) {
        count(loan);
        open.items.add(new Item(new AckId(loan.partition.slot, loan.ticket), record.message(), attempt));
        open.bytes += loan.size + ENVELOPE_BYTES;
    }

    private void ask(Request next) {
        if (closed) {
            answer(next);
        } else if (failure != null) {
            refuse(next, failure);
        } else if (request != null) {
            refuse(next, new BrokerException(Code.FAILED_PRECONDITION, "The stream's last call is still open."));
        } else {
            request = next;
            consumption.touch();
        }
    }

    private void closeNow() {
        closed = true;
        consumption.closed(this);
        if (request != null) {
            answer(request);
            request = null;
        }
    }

    private void answer(Request filled) {
        // Pub/Sub counts attempts only where there is a dead-letter policy.
        boolean counts = subscription().hasDeadLetterPolicy();
        var unused = filled.answer.completeAsync(
                () -> filled.items.stream()
                        .map(item -> ReceivedMessage.newBuilder()
                                .setAckId(item.id().text())
                                .setMessage(item.message().decode())
                                .setDeliveryAttempt(counts ? item.attempt() : 0)
                                .build())
                        .toList(),
                callbacks);
    }

    private void refuse(Request refused, BrokerException why) {
        callbacks.execute(() -> refused.answer.completeExceptionally(why));
    }
}
