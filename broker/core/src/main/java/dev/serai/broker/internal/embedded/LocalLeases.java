package dev.serai.broker.internal.embedded;

import dev.serai.broker.internal.deduplication.DeduplicationClaims;
import dev.serai.broker.internal.deduplication.DeduplicationKey;
import dev.serai.broker.internal.delivery.prefetch.LocalDelivery;
import dev.serai.broker.internal.delivery.prefetch.Outcome;
import dev.serai.broker.internal.delivery.prefetch.Prefetch;
import dev.serai.broker.internal.delivery.prefetch.Started;
import dev.serai.broker.internal.delivery.state.Lease;
import dev.serai.broker.internal.embedded.log.Chunk;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The leases of one subscription that consumers in this JVM hold, on the engine's side of their {@link Prefetch}. */
final class LocalLeases implements Taker {

    private final LiveSubscription subscription;
    private final Services services;
    private final Round round;
    private final Prefetch prefetch;
    private final Map<Lease, LocalDelivery> held = new HashMap<>();
    private DeduplicationClaims<LocalDelivery> claims;
    private long heldBytes;
    private Prefetch.Room room = new Prefetch.Room(0, 0, false);
    private List<LocalDelivery> taken = new ArrayList<>();

    LocalLeases(LiveSubscription subscription, Services services) {
        this.subscription = subscription;
        this.services = services;
        round = services.round();
        prefetch = services.prefetches().of(subscription.id());
        claims = new DeduplicationClaims<>(services.processedKeys().in(subscription.keySpace()));
    }

    Prefetch prefetch() {
        return prefetch;
    }

    int count() {
        return held.size();
    }

    Stream<Started> started() {
        return prefetch.started(held.values()).stream();
    }

    /** Takes a message back, if one of these leases is on it. Its consumer can no longer settle it. */
    void revoke(long offset) {
        held.values().stream()
                .filter(delivery -> delivery.lease().offset() == offset)
                .findAny()
                .ifPresent(delivery -> {
                    prefetch.revoke(delivery);
                    settle(delivery, Outcome.TAKEN_BACK);
                });
    }

    void beginDispatch(boolean hasSuspects) {
        room = prefetch.room(hasSuspects);
    }

    @Override
    public boolean hasRoom() {
        return held.size() < room.messages() && heldBytes < room.bytes();
    }

    /** A suspect's lease is its stored attempt, so it is taken only when a consumer will start it. */
    @Override
    public boolean accepts(int size, boolean suspect) {
        return !suspect || (room.wanted() && services.isolation().enter(subscription));
    }

    @Override
    public void take(Lease lease, Chunk chunk) {
        LocalDelivery delivery = new LocalDelivery(prefetch, lease, chunk.copyOf(lease.offset()));
        held.put(lease, delivery);
        heldBytes += delivery.size();
        taken.add(delivery);
        if (lease.isolated()) {
            round.sync();
        }
    }

    void endDispatch() {
        if (!taken.isEmpty()) {
            List<LocalDelivery> deliveries = taken;
            taken = new ArrayList<>();
            round.afterWrite(() -> prefetch.handOver(deliveries));
        }
    }

    /** Renews or ends a lease that is due, and tells whether it was one of these. */
    boolean handleOverdue(Lease lease) {
        LocalDelivery delivery = held.get(lease);
        if (delivery == null) {
            return false;
        }
        long ackDeadline = subscription.state().policy().ackDeadlineMillis();
        long until = prefetch.renewOrEnd(delivery, round.now(), ackDeadline);
        if (until > round.now()) {
            subscription.state().renew(lease, until);
        } else {
            settle(delivery, Outcome.leaseEnded(round.now()));
        }
        return true;
    }

    /** Ends a delivery, unless it is left over from before a seek or a reopening of the store. */
    void settle(LocalDelivery delivery, Outcome outcome) {
        Lease lease = delivery.lease();
        if (held.remove(lease) == null) {
            return;
        }
        heldBytes -= delivery.size();
        if (lease.isolated()) {
            services.isolation().leave(subscription);
        }
        subscription.settle(lease, delivery.size(), delivery.startedAtMillis(), outcome);
        boolean processed = outcome.kind() == Outcome.Kind.ACK;
        for (LocalDelivery twin : claims.release(delivery, processed)) {
            settle(twin, processed ? Outcome.DUPLICATE : Outcome.TAKEN_BACK);
        }
    }

    /** See {@link dev.serai.broker.Delivery#claim}. */
    boolean claim(LocalDelivery delivery, DeduplicationKey key) {
        if (!held.containsKey(delivery.lease())) {
            return false;
        }
        if (!claims.tryClaim(delivery, key)) {
            if (prefetch.end(delivery)) {
                claims.addDuplicate(delivery, key);
            }
            return false;
        }
        if (!claims.isProcessed(key).join()) {
            return true;
        }
        if (prefetch.end(delivery)) {
            settle(delivery, Outcome.DUPLICATE);
        }
        return false;
    }

    /** The subscribers have changed. If none is left to start what is prefetched, it is handed back. */
    void subscribersChanged() {
        prefetch.takeBackIfUnwanted().forEach(delivery -> settle(delivery, Outcome.TAKEN_BACK));
        subscription.touch();
    }

    /** What has started stays on lease in the store: unfinished at exit is as suspect as in flight at a crash. */
    void stop() {
        claims.removeDuplicates().forEach(delivery -> settle(delivery, Outcome.TAKEN_BACK));
        subscribersChanged();
    }

    /** Voids every lease, because the state machine that gave them is being replaced. */
    void forget() {
        prefetch.reset();
        held.clear();
        heldBytes = 0;
        claims = new DeduplicationClaims<>(services.processedKeys().in(subscription.keySpace()));
        services.isolation().leave(subscription);
    }
}
