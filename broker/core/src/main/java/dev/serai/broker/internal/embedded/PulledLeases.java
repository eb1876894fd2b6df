package dev.serai.broker.internal.embedded;

import static java.util.Objects.requireNonNull;

import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.prefetch.Outcome;
import dev.serai.broker.internal.delivery.prefetch.Started;
import dev.serai.broker.internal.delivery.state.Lease;
import dev.serai.broker.internal.embedded.log.Chunk;
import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.embedded.store.Varints;
import dev.serai.broker.internal.rules.ServingRules;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The leases of one subscription that clients in other processes hold, by ack id.
 *
 * <p>Such a client cannot be what kills this process, so a restart simply forgets its leases. An exactly-once
 * subscription may not: its leases are synced before the client hears of them, and its acks before they are confirmed.
 */
final class PulledLeases {

    /** Bounds the memory of clients that pull and never ack. */
    static final int MAX_LEASES = 100_000;

    /** How long a repeated exactly-once ack still succeeds. Google's clients stop retrying after ten minutes. */
    private static final long ACK_MEMORY_MILLIS = Duration.ofMinutes(15).toMillis();

    private final LiveSubscription subscription;
    private final Services services;
    private final Round round;
    private final Map<Long, PulledLease> byOffset = new HashMap<>();

    PulledLeases(LiveSubscription subscription, Services services) {
        this.subscription = subscription;
        this.services = services;
        round = services.round();
    }

    int count() {
        return byOffset.size();
    }

    /** Records a delivery; without a lease, that of a follower. */
    PulledLease add(long offset, int size, @Nullable Lease lease, long deadlineMillis) {
        AckId id = AckId.issue(subscription.id(), offset, subscription.records().seeks);
        PulledLease pulled = new PulledLease(id, size, round.now(), deadlineMillis);
        byOffset.put(offset, pulled);
        if (lease != null) {
            grant(pulled, lease);
        }
        return pulled;
    }

    /** Tells whether the ack counts. */
    boolean ack(AckId id) {
        PulledLease pulled = byOffset.get(id.offset());
        if (!subscription.isExactlyOnce()) {
            // As in Pub/Sub, a late ack also settles a redelivery; but not where that could skip a replay.
            if (pulled != null && (pulled.id.equals(id) || (isUnordered(pulled) && pulled.id.followsSameSeek(id)))) {
                settle(pulled, Outcome.ACK);
            }
            return true;
        }
        // A follower from before exactly-once was switched on could yet be delivered again.
        if (pulled == null || pulled.lease == null || !isCurrent(pulled, id)) {
            return services.processedKeys().contains(subscription.keySpace(), id.digest());
        }
        services.processedKeys().add(subscription.keySpace(), id.digest(), ACK_MEMORY_MILLIS);
        settle(pulled, Outcome.ACK);
        return true;
    }

    /** Tells whether the change counts. */
    boolean modifyDeadline(AckId id, long millis) {
        PulledLease pulled = byOffset.get(id.offset());
        if (pulled == null || !isCurrent(pulled, id)) {
            return !subscription.isExactlyOnce();
        }
        if (millis == 0) {
            settle(pulled, Outcome.nack("The client nacked the message.", round.now()));
        } else {
            if (pulled.stream != null && pulled.stream.isClosed()) {
                // Its client has outlived the stream, so abandoning that must not cut this lease short.
                pulled.leaveStream();
            }
            setDeadline(pulled, round.now() + millis);
        }
        return true;
    }

    /** Tells whether the release counts. */
    boolean release(AckId id) {
        PulledLease pulled = byOffset.get(id.offset());
        if (pulled == null || !isCurrent(pulled, id)) {
            return !subscription.isExactlyOnce();
        }
        settle(pulled, Outcome.release(round.now()));
        return true;
    }

    void shorten(PullStream stream, long deadlineMillis) {
        if (!subscription.isExactlyOnce()) {
            byOffset.values().stream()
                    .filter(pulled -> stream.equals(pulled.stream) && pulled.deadlineMillis > deadlineMillis)
                    .forEach(pulled -> setDeadline(pulled, deadlineMillis));
        }
    }

    Stream<Started> started() {
        return byOffset.values().stream()
                .filter(pulled -> pulled.lease != null)
                .map(pulled -> new Started(pulled.id.offset(), pulled.startedAtMillis));
    }

    /** Takes a message back, if it has one of these leases. A follower needs nothing: its turn will not come. */
    void revoke(long offset) {
        PulledLease pulled = byOffset.get(offset);
        if (pulled != null && pulled.lease != null) {
            settle(pulled, Outcome.TAKEN_BACK);
        }
    }

    void expire(Lease lease) {
        settle(requireNonNull(byOffset.get(lease.offset())), Outcome.leaseEnded(round.now()));
    }

    /** Voids every lease, because the state machine that gave them is being replaced. */
    void forget() {
        byOffset.values().forEach(PulledLease::leaveStream);
        byOffset.clear();
    }

    /** Reads the stored leases, which then need {@link #restore}, and returns the ordering key of each by its offset. */
    Map<Long, Long> load() {
        Map<Long, Long> orderingKeys = new HashMap<>();
        services.store().forEach(Keys.PULLED.of(subscription.id()), (key, value) -> {
            long offset = Keys.number(key, 1);
            Chunk chunk;
            try {
                chunk = subscription.topic().log().chunkAt(offset);
            } catch (BrokerException unreadable) {
                // The lease ends and the message stays, so the dispatch that reaches it reports the damage.
                round.changes().delete(key);
                return;
            }
            orderingKeys.put(offset, subscription.orderingKey(chunk, offset));
            long[] fields = Varints.decode(value, 2);
            // The wall clock may have been set back since.
            long left = Math.min(fields[1] - round.wall(), ServingRules.MAX_ACK_DEADLINE.toMillis());
            AckId id = new AckId(subscription.id(), offset, fields[0]);
            byOffset.put(offset, new PulledLease(id, chunk.sizeOf(offset), round.now(), round.now() + left));
        });
        return orderingKeys;
    }

    boolean holds(long offset) {
        return byOffset.containsKey(offset);
    }

    void restore(LongFunction<Lease> restoredLease) {
        byOffset.forEach((offset, pulled) -> grant(pulled, restoredLease.apply(offset)));
    }

    /** Exactly-once has just been switched on or off. */
    void storeOrUnstoreAll() {
        round.changes().deleteAll(Keys.PULLED.of(subscription.id()));
        byOffset.values().forEach(this::store);
    }

    private static boolean isUnordered(PulledLease pulled) {
        return pulled.lease != null && !pulled.lease.isOrdered();
    }

    private boolean isCurrent(PulledLease pulled, AckId id) {
        return pulled.id.equals(id) && pulled.deadlineMillis > round.now();
    }

    private void grant(PulledLease pulled, Lease lease) {
        pulled.lease = lease;
        subscription.state().sendAway(lease);
        setDeadline(pulled, pulled.deadlineMillis);
    }

    private void setDeadline(PulledLease pulled, long deadlineMillis) {
        pulled.deadlineMillis = deadlineMillis;
        if (pulled.lease != null) {
            subscription.state().renew(pulled.lease, deadlineMillis);
            store(pulled);
            subscription.touch();
        }
    }

    private void store(PulledLease pulled) {
        if (subscription.isExactlyOnce() && pulled.lease != null) {
            long deadlineWall = pulled.deadlineMillis - round.now() + round.wall();
            round.changes().put(keyOf(pulled), Varints.encode(pulled.id.nonce(), deadlineWall));
            round.sync();
        }
    }

    private void settle(PulledLease pulled, Outcome outcome) {
        if (pulled.outcome == null) {
            pulled.outcome = outcome;
            pulled.leaveStream();
            subscription.touch();
        }
        PulledLease turn = pulled;
        while (turn != null && turn.lease != null && turn.outcome != null) {
            turn = finish(turn, turn.lease, turn.outcome);
        }
    }

    /** Returns the follower whose turn it now is. If there is none, the rest will be delivered again. */
    private @Nullable PulledLease finish(PulledLease pulled, Lease lease, Outcome outcome) {
        byOffset.remove(lease.offset());
        if (subscription.isExactlyOnce()) {
            round.changes().delete(keyOf(pulled));
            round.sync();
        }
        subscription.settle(lease, pulled.size, pulled.startedAtMillis, outcome);
        PulledLease follower = pulled.follower;
        if (follower != null && outcome.kind() == Outcome.Kind.ACK) {
            Lease next = subscription.state().takeSuccessor(lease, follower.id.offset(), round.now());
            if (next != null) {
                grant(follower, next);
                return follower;
            }
        }
        for (; follower != null; follower = follower.follower) {
            byOffset.remove(follower.id.offset());
            follower.leaveStream();
        }
        return null;
    }

    private byte[] keyOf(PulledLease pulled) {
        return Keys.PULLED.of(subscription.id(), pulled.id.offset());
    }
}
