package dev.serai.broker.internal.delivery.pull;

import com.google.pubsub.v1.ReceivedMessage;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.dispatch.DispatchMemory;
import dev.serai.broker.internal.delivery.dispatch.DispatchTarget;
import dev.serai.broker.internal.delivery.partition.KeyRuns;
import dev.serai.broker.internal.delivery.partition.OutstandingMessage;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.message.StoredMessage;
import dev.serai.broker.spi.LogEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** One call of {@link PullStream#next}, and the batch that a dispatch gathers for it. */
final class PullRequest implements DispatchTarget {

    /** Room for the ack id, message id, publish time and framing that a message gains in a response. */
    private static final int ENVELOPE_BYTES = 128;

    /** Roughly what the objects of one message in a batch take on the heap, beyond its bytes. */
    private static final int OVERHEAD_BYTES = 512;

    private record Item(AckId id, StoredMessage message, int attempt) {}

    private final CompletableFuture<List<ReceivedMessage>> answer = new CompletableFuture<>();
    private final PullStream stream;
    private final DispatchMemory batchMemory;
    private final DispatchMemory leaseMemory;
    private final int maxMessages;
    private final long maxBytes;
    private final long ackDeadlineMillis;
    private final List<Item> items = new ArrayList<>();
    private final List<OutstandingMessage> runLeaders = new ArrayList<>();
    private long bytes;
    private boolean mayBeEmpty;

    PullRequest(
            PullStream stream,
            DispatchMemory batchMemory,
            DispatchMemory leaseMemory,
            int maxMessages,
            long maxBytes,
            long ackDeadlineMillis) {
        this.stream = stream;
        this.batchMemory = batchMemory;
        this.leaseMemory = leaseMemory;
        this.maxMessages = maxMessages;
        this.maxBytes = maxBytes;
        this.ackDeadlineMillis = ackDeadlineMillis;
    }

    CompletableFuture<List<ReceivedMessage>> answer() {
        return answer;
    }

    /** Has the next dispatch answer it, even with no message. */
    void stopWaiting() {
        mayBeEmpty = true;
    }

    boolean isAnswerable() {
        return mayBeEmpty || !items.isEmpty();
    }

    @Override
    public boolean hasRoom() {
        return room() > 0 && leaseMemory.mayHaveRoom(items.isEmpty()) && batchMemory.mayHaveRoom(items.isEmpty());
    }

    @Override
    public boolean accepts(SubscriptionPartition from, LogEntry entry, long now) {
        return from.roomForClientLeases() > 0
                && (items.isEmpty() || bytes + entry.size() + ENVELOPE_BYTES <= maxBytes)
                && leaseMemory.reserve(PullStreams.LEASE_BYTES, items.isEmpty())
                && batchMemory.reserve(memoryFor(entry), items.isEmpty());
    }

    @Override
    public void take(OutstandingMessage message, LogEntry entry, long now) {
        message.partition().leaseToClient(message, entry, now + ackDeadlineMillis);
        add(message, entry, message.lease().attempt());
        if (KeyRuns.mayLead(message)) {
            runLeaders.add(message);
        }
    }

    /** Shares the room that is left among the messages that wait for the ordering keys in the batch. */
    void addRuns(long now) {
        int leadersLeft = runLeaders.size();
        for (OutstandingMessage leader : runLeaders) {
            OutstandingMessage last = leader;
            for (long offset : KeyRuns.waitingBehind(leader, (int) (room() / leadersLeft--))) {
                LogEntry entry = KeyRuns.read(leader, offset);
                if (entry == null) {
                    break;
                }
                if (!hasRoom() || !accepts(leader.partition(), entry, now)) {
                    return;
                }
                last = KeyRuns.append(last, entry, now);
                add(last, entry, 1);
            }
        }
    }

    /** Answers with the batch, which is decoded on the executor. */
    void complete(Executor callbacks) {
        // Pub/Sub counts attempts only where there is a dead-letter policy.
        boolean countsAttempts = stream.subscription().hasDeadLetterPolicy();
        var unused = answer.completeAsync(
                () -> items.stream()
                        .map(item -> ReceivedMessage.newBuilder()
                                .setAckId(item.id().text())
                                .setMessage(item.message().decode())
                                .setDeliveryAttempt(countsAttempts ? item.attempt() : 0)
                                .build())
                        .toList(),
                callbacks);
    }

    void refuse(BrokerException why, Executor callbacks) {
        callbacks.execute(() -> answer.completeExceptionally(why));
    }

    /** The message is in memory once in the batch, and once more as the transport sends it. */
    private static long memoryFor(LogEntry entry) {
        return 2L * entry.size() + OVERHEAD_BYTES;
    }

    private long room() {
        return Math.max(0, Math.min(maxMessages - items.size(), stream.room()));
    }

    private void add(OutstandingMessage message, LogEntry entry, int attempt) {
        stream.hold(message);
        leaseMemory.use(PullStreams.LEASE_BYTES);
        batchMemory.use(memoryFor(entry));
        items.add(new Item(new AckId(message.partition().id(), message.id()), entry.message(), attempt));
        bytes += message.size() + ENVELOPE_BYTES;
    }
}
