package dev.serai.broker.internal.embedded;

import static java.util.Objects.requireNonNull;

import com.google.pubsub.v1.ReceivedMessage;
import dev.serai.broker.internal.delivery.state.Lease;
import dev.serai.broker.internal.embedded.log.Chunk;
import dev.serai.broker.internal.message.StoredMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One call of {@link PullStream#next}, and the batch that a dispatch gathers for it. */
final class PullRequest implements Taker {

    /** The ack id, message id, publish time and framing that a message gains in a response. */
    private static final int ENVELOPE_BYTES = 96;

    /** What a caller asks for. */
    record Terms(int maxMessages, long maxBytes, long ackDeadlineMillis, boolean waits) {}

    private record Item(AckId id, StoredMessage message, int attempt) {}

    final CompletableFuture<List<ReceivedMessage>> answer;

    private final PullStream stream;
    private final LiveSubscription subscription;
    private final Round round;
    private final Terms terms;
    private final List<Item> items = new ArrayList<>();
    private final List<PulledLease> leaders = new ArrayList<>();
    private long bytes;

    PullRequest(
            PullStream stream,
            LiveSubscription subscription,
            Round round,
            Terms terms,
            CompletableFuture<List<ReceivedMessage>> answer) {
        this.stream = stream;
        this.subscription = subscription;
        this.round = round;
        this.terms = terms;
        this.answer = answer;
    }

    boolean isAnswerable() {
        return !items.isEmpty() || !terms.waits();
    }

    @Override
    public boolean hasRoom() {
        return room() > 0;
    }

    @Override
    public boolean accepts(int size, boolean suspect) {
        return items.isEmpty() || bytes + size + ENVELOPE_BYTES <= terms.maxBytes();
    }

    @Override
    public void take(Lease lease, Chunk chunk) {
        PulledLease pulled = add(chunk, lease.offset(), lease);
        // Followers of a message that has failed before would likely be sent in vain.
        if (lease.isOrdered() && lease.attempt() == 1 && !lease.isolated() && !subscription.isExactlyOnce()) {
            leaders.add(pulled);
        }
    }

    /** Shares the room that is left among the messages that wait behind those in the batch. */
    void addFollowers() {
        for (int i = 0; i < leaders.size(); i++) {
            PulledLease last = leaders.get(i);
            int share = (int) (room() / (leaders.size() - i));
            for (long offset : subscription.state().waitingBehind(requireNonNull(last.lease), share)) {
                Chunk chunk = subscription.topic().log().chunkAt(offset);
                if (!hasRoom() || !accepts(chunk.sizeOf(offset), false)) {
                    return;
                }
                last.follower = add(chunk, offset, null);
                last = last.follower;
            }
        }
    }

    /** Decodes the batch. Any thread may, once the engine is done with it. */
    List<ReceivedMessage> messages() {
        // Pub/Sub counts attempts only where there is a dead-letter policy.
        boolean counts = stream.subscription().hasDeadLetterPolicy();
        return items.stream()
                .map(item -> ReceivedMessage.newBuilder()
                        .setAckId(item.id().text())
                        .setMessage(item.message().decode())
                        .setDeliveryAttempt(counts ? item.attempt() : 0)
                        .build())
                .toList();
    }

    private long room() {
        int leases = PulledLeases.MAX_LEASES - subscription.pulled().count();
        return Math.max(0, Math.min(Math.min(terms.maxMessages() - items.size(), leases), stream.room()));
    }

    private PulledLease add(Chunk chunk, long offset, @Nullable Lease lease) {
        StoredMessage message = chunk.copyOf(offset);
        PulledLease pulled =
                subscription.pulled().add(offset, message.size(), lease, round.now() + terms.ackDeadlineMillis());
        pulled.stream = stream;
        stream.delivered(message.size());
        items.add(new Item(pulled.id, message, lease == null ? 1 : lease.attempt()));
        bytes += message.size() + ENVELOPE_BYTES;
        return pulled;
    }
}
