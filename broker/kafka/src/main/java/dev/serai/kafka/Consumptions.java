package dev.serai.kafka;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Every {@link Consumption} of this node. For the {@link Loop}'s thread, except where noted. */
final class Consumptions {

    static final Duration TICK = Duration.ofMillis(100);

    private final Node node;
    private final Map<Long, Consumption> bySubscription = new HashMap<>();
    private final Set<Consumption> touched = new LinkedHashSet<>();
    private final Set<Consumption> awaitingIsolation = new HashSet<>();
    private final Unfinished writes = new Unfinished();
    private final Unfinished departures = new Unfinished();
    private CompletableFuture<?> announced = CompletableFuture.completedFuture(true);
    private long earliestWake = Long.MAX_VALUE;
    private long ticksToAnnounce;
    private boolean hasAnnounced;
    private boolean isolating;
    private boolean stopped;

    Consumptions(Node node) {
        this.node = node;
    }

    /** The consumption of a subscription that can serve this kind of consumer. */
    Consumption serving(String name, boolean push) {
        if (stopped) {
            throw Failures.closed();
        }
        Catalog catalog = node.topology.latest();
        SubscriptionEntry entry = catalog.subscriptions.get(name).serving(push);
        Consumption consumption = bySubscription.computeIfAbsent(
                entry.id(), id -> new Consumption(node, entry, catalog.topicById(entry.topicId())));
        consumption.update(entry);
        return consumption;
    }

    Map<Long, Consumption> all() {
        return Map.copyOf(bySubscription);
    }

    void touch(Consumption consumption) {
        touched.add(consumption);
    }

    void touchAll() {
        touched.addAll(bySubscription.values());
    }

    void presenceChanged() {
        ticksToAnnounce = 0;
    }

    void catalogChanged() {
        Catalog catalog = node.topology.latest();
        all().forEach((id, consumption) -> {
            SubscriptionEntry entry = catalog.subscriptionById(id);
            consumption.update(entry);
            if (entry == null) {
                bySubscription.remove(id);
            }
        });
    }

    void ledgerChanged(Slot slot) {
        Consumption consumption = bySubscription.get(slot.subscription());
        if (consumption != null) {
            consumption.ledgerChanged(slot);
        }
    }

    /** Applies an order if this node owns its slot, and otherwise posts it. */
    CompletableFuture<?> route(Order order) {
        Consumption consumption = bySubscription.get(order.slot().subscription());
        if (consumption != null && consumption.apply(order)) {
            return CompletableFuture.completedFuture(true);
        }
        CompletableFuture<?> posted = node.ledger.post(order);
        track(posted);
        return posted;
    }

    /** Takes the node's one place for a crash suspect, or arranges a dispatch for when it is free. */
    boolean isolate(Consumption consumption) {
        if (isolating) {
            awaitingIsolation.add(consumption);
            return false;
        }
        isolating = true;
        return true;
    }

    void endIsolation() {
        isolating = false;
        touched.addAll(awaitingIsolation);
        awaitingIsolation.clear();
    }

    /** Has {@link #settle} wait for this. */
    void track(CompletableFuture<?> write) {
        writes.add(write);
    }

    void trackDeparture(CompletableFuture<?> departure) {
        departures.add(departure);
    }

    /** For any other thread: waits until what consumers have done so far has taken effect, dead letters included. */
    void settle(Duration patience) {
        node.loop.pass();
        // A dead letter's end may lead to an order.
        for (int step = 0; step < 2 && !writes.all().isEmpty(); step++) {
            Unfinished.await(writes.all(), patience);
            node.loop.pass();
        }
    }

    /** Returns when the next round is due. */
    long endRound(long now) {
        if (now >= earliestWake) {
            earliestWake = Long.MAX_VALUE;
            for (Consumption consumption : bySubscription.values()) {
                if (consumption.wakeAt() <= now) {
                    touched.add(consumption);
                } else {
                    earliestWake = Math.min(earliestWake, consumption.wakeAt());
                }
            }
        }
        List<Consumption> due = List.copyOf(touched);
        touched.clear();
        for (Consumption consumption : due) {
            consumption.endRound(now);
            earliestWake = Math.min(earliestWake, consumption.wakeAt());
        }
        return touched.isEmpty() ? earliestWake : now;
    }

    /** Runs every {@link #TICK} of real time, whatever the broker's clock says. */
    void tick() {
        bySubscription.values().forEach(consumption -> consumption.tenures().forEach(Tenure::tick));
        if (--ticksToAnnounce <= 0 && announced.isDone() && !stopped) {
            ticksToAnnounce = node.cluster.address.sessionTimeout().dividedBy(TICK) / 5;
            announce(presences());
        }
    }

    List<Presence> presences() {
        Moment at = Moment.of(node.clock);
        return bySubscription.values().stream()
                .map(consumption -> consumption.presence(at))
                .toList();
    }

    /** Lets go of everything, and returns what a close should wait for. */
    List<CompletableFuture<?>> stop() {
        stopped = true;
        bySubscription.values().forEach(Consumption::stop);
        announce(List.of());
        List<CompletableFuture<?>> last = departures.all();
        last.add(announced);
        return last;
    }

    private void announce(List<Presence> presences) {
        if (hasAnnounced || !presences.isEmpty()) {
            hasAnnounced = !presences.isEmpty();
            announced = node.ledger.announce(presences);
        }
    }
}
