package dev.serai.kafka;

import static java.util.Objects.requireNonNull;

import dev.serai.broker.internal.delivery.prefetch.LocalDelivery;
import dev.serai.broker.internal.delivery.prefetch.Outcome;
import dev.serai.broker.internal.delivery.prefetch.Prefetch;
import dev.serai.broker.internal.delivery.prefetch.Started;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * The leases of one subscription that consumers in this JVM hold, on the {@link Loop}'s side of their {@link Prefetch}.
 *
 * <p>A delivery that has started when its partition moves becomes a stray: the next owner honours its lease, and hears
 * through the ledger how it is extended and how it ends. So a rebalance neither waits for a handler nor overtakes one.
 */
final class LocalLeases implements Prefetch.Owner, Taker {

    final Prefetch prefetch;

    private final Consumption consumption;
    private final Map<LocalDelivery, Held> held = new HashMap<>();
    private final Set<Held> strays = new LinkedHashSet<>();

    /** Taken, and waiting for their leases to be stored. */
    private final Set<Held> unstored = new HashSet<>();

    private final Map<Tenure, List<Held>> toStore = new HashMap<>();
    private List<LocalDelivery> taken = new ArrayList<>();
    private Prefetch.Room room = new Prefetch.Room(0, 0, false);
    private long heldBytes;

    LocalLeases(Consumption consumption, Node node) {
        this.consumption = consumption;
        prefetch = new Prefetch(this, node.clock, node.calls.threads);
    }

    @Override
    public void subscribersChanged() {
        consumption.submit(() -> {
            handBackIfUnwanted();
            consumption.consumersChanged();
        });
    }

    @Override
    public void wanted() {
        consumption.submit(() -> {});
    }

    @Override
    public void settled(LocalDelivery delivery, Outcome outcome) {
        // An ack that frees no key only makes room, which can wait until the consumers run dry and say so.
        if (outcome.kind() == Outcome.Kind.ACK
                && !consumption.entry().settings().getEnableMessageOrdering()
                && prefetch.hasUnstarted()) {
            consumption.defer(() -> settle(delivery, outcome));
        } else {
            consumption.submit(() -> settle(delivery, outcome));
        }
    }

    @Override
    public CompletableFuture<Boolean> claim(LocalDelivery delivery, String key, Duration retention) {
        return CompletableFuture.failedFuture(Failures.unsupported("deduplication", "make the consumer idempotent"));
    }

    void beginDispatch() {
        room = prefetch.room(true);
    }

    @Override
    public boolean hasRoom() {
        return held.size() < room.messages() && heldBytes < room.bytes();
    }

    /** A suspect's lease is its stored attempt, so it is taken only when a consumer will start it. */
    @Override
    public boolean accepts(Tenure from, LogRecord record, boolean suspect) {
        return !suspect || (room.wanted() && consumption.node.consumptions.isolate(consumption));
    }

    @Override
    public void take(Tenure from, Held lease, LogRecord record, long now) {
        LocalDelivery delivery = new LocalDelivery(prefetch, lease.lease, record.message());
        lease.delivery = delivery;
        held.put(delivery, lease);
        heldBytes += lease.size;
        if (from.mustStoreFirst(lease, now)) {
            unstored.add(lease);
            toStore.computeIfAbsent(from, unused -> new ArrayList<>()).add(lease);
        } else {
            taken.add(delivery);
        }
    }

    void endDispatch() {
        if (!taken.isEmpty()) {
            prefetch.handOver(taken);
            taken = new ArrayList<>();
        }
        toStore.forEach((tenure, leases) -> tenure.storeAndThen(() -> handOver(leases)));
        toStore.clear();
    }

    List<Started> started(Partition partition) {
        return prefetch.started(partition.leases().stream()
                .flatMap(lease -> Stream.ofNullable(lease.delivery))
                .toList());
    }

    /** Renews a lease that is due, and tells whether a consumer here still has a right to it. */
    boolean renew(Held lease, long now) {
        LocalDelivery delivery = lease.delivery;
        long until = delivery == null ? now : prefetch.renewOrEnd(delivery, now, lease.partition.ackDeadlineMillis());
        if (until > now) {
            lease.partition.renew(lease, until);
        }
        return until > now;
    }

    /** Extends the strays' leases once half has passed, and returns when to do so again. */
    long renewStrays(long now) {
        long next = Long.MAX_VALUE;
        for (Held stray : List.copyOf(strays)) {
            long half = stray.partition.ackDeadlineMillis() / 2;
            if (stray.deadline - half <= now) {
                long until = prefetch.renewOrEnd(requireNonNull(stray.delivery), now, 2 * half);
                if (until <= now) {
                    forget(stray);
                    continue;
                }
                if (until > stray.deadline) {
                    stray.deadline = until;
                    consumption.route(
                            new Order(stray.partition.slot, Order.Kind.EXTEND, List.of(stray.ticket), until - now, ""));
                }
            }
            next = Math.min(next, stray.deadline - half > now ? stray.deadline - half : stray.deadline);
        }
        return next;
    }

    /** The partition has ended a lease, which its consumer may not have done. */
    void revoke(Held lease) {
        if (lease.delivery != null) {
            prefetch.revoke(lease.delivery);
            forget(lease);
        }
    }

    /** Takes back what has not started of a partition that is going. With {@code handOn}, the rest become strays. */
    void leave(Partition partition, boolean handOn, long now) {
        prefetch.takeBack(
                        delivery -> requireNonNull(held.get(delivery)).partition.equals(partition))
                .forEach(delivery -> settle(delivery, Outcome.TAKEN_BACK));
        for (Held lease : List.copyOf(partition.leases())) {
            if (unstored.contains(lease)) {
                partition.settle(lease, Outcome.TAKEN_BACK);
            } else if (lease.delivery != null && handOn) {
                partition.sendAway(lease, now + partition.ackDeadlineMillis());
                strays.add(lease);
            }
        }
    }

    /** Voids every lease, because the backlog that they were taken from is no more. */
    void reset() {
        prefetch.reset();
        List.copyOf(held.values()).forEach(this::forget);
        taken.clear();
        toStore.clear();
    }

    void handBackIfUnwanted() {
        prefetch.takeBackIfUnwanted().forEach(delivery -> settle(delivery, Outcome.TAKEN_BACK));
    }

    private void handOver(List<Held> stored) {
        prefetch.handOver(stored.stream()
                .filter(unstored::remove)
                .map(lease -> requireNonNull(lease.delivery))
                .toList());
        handBackIfUnwanted();
    }

    private void settle(LocalDelivery delivery, Outcome outcome) {
        Held lease = held.get(delivery);
        if (lease == null) {
            return;
        }
        lease.startedAt = delivery.startedAtMillis();
        forget(lease);
        if (!lease.away) {
            lease.partition.settle(lease, outcome);
            return;
        }
        Order.Kind kind =
                switch (outcome.kind()) {
                    case ACK, DUPLICATE -> Order.Kind.ACK;
                    case RELEASE, TAKEN_BACK -> Order.Kind.RELEASE;
                    case NACK, EXPIRED -> Order.Kind.NACK;
                    case DEAD_LETTER -> Order.Kind.GIVE_UP;
                };
        consumption.route(new Order(lease.partition.slot, kind, List.of(lease.ticket), 0, outcome.reason()));
    }

    private void forget(Held lease) {
        held.remove(lease.delivery);
        lease.delivery = null;
        heldBytes -= lease.size;
        if (!strays.isEmpty() || !unstored.isEmpty()) {
            strays.remove(lease);
            unstored.remove(lease);
        }
        if (lease.lease.isolated()) {
            consumption.node.consumptions.endIsolation();
        }
    }
}
