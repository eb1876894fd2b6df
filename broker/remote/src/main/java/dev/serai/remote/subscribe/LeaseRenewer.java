package dev.serai.remote.subscribe;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Renews the leases of one subscription's messages, until the server has confirmed their acks. The lock of its
 * {@link RemoteSubscription} guards it.
 */
final class LeaseRenewer {

    /** A renewal with no response after this time is sent again. Two repeats fit in half of the shortest lease. */
    private static final long REPEAT_MILLIS = 2_000;

    private final LeasedMessages messages;
    private final AckSender acks;
    private final Consumer<Runnable> underLock;

    LeaseRenewer(LeasedMessages messages, AckSender acks, Consumer<Runnable> underLock) {
        this.messages = messages;
        this.acks = acks;
        this.underLock = underLock;
    }

    /** Has every lease renewed at the next {@link #renewDue}. */
    void makeAllDue() {
        toKeepLeased().forEach(leased -> leased.renewAt = Long.MIN_VALUE);
    }

    /** Renews the leases that are due, and completes once the server has answered. */
    CompletableFuture<?> renewDue(long now) {
        return renew(toKeepLeased().filter(leased -> leased.renewAt <= now).toList(), now);
    }

    CompletableFuture<?> renew(List<LeasedMessage> due, long now) {
        Map<String, LeasedMessage> asked = new LinkedHashMap<>();
        for (LeasedMessage leased : due) {
            leased.renewAt = now + REPEAT_MILLIS;
            asked.put(leased.ackId, leased);
        }
        long millis = messages.leaseMillis();
        return acks.renew(
                List.copyOf(asked.keySet()),
                messages.leaseSeconds(),
                (ids, results) -> underLock.accept(() ->
                        ids.forEach(id -> handleResult(requireNonNull(asked.get(id)), id, results, now, millis))));
    }

    private void handleResult(LeasedMessage leased, String ackId, AckResults results, long askedAt, long millis) {
        if (!leased.ackId.equals(ackId)) {
            return;
        }
        if (results.of(ackId) == AckResults.Result.SUCCESS) {
            messages.confirm(leased, askedAt + millis);
            // If renewAt has changed, another renewal is due or was sent meanwhile.
            if (leased.renewAt == askedAt + REPEAT_MILLIS) {
                leased.renewAt = askedAt + millis / 2;
            }
        } else if (results.isExpired(ackId)) {
            leased.renewAt = Long.MAX_VALUE;
            messages.dropUnlessTaken(leased);
        }
    }

    private Stream<LeasedMessage> toKeepLeased() {
        return Stream.concat(messages.snapshot().stream(), acks.awaitingAckConfirmation().stream());
    }
}
