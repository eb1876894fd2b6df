package dev.serai.kafka;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.common.primitives.ImmutableLongArray;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.rules.Names;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The partitions that a subscription's group gives this node during one membership, and its {@link Tenure}s of them. The
 * group only says who should claim a partition; the ledger says who has. For the {@link Loop}'s thread, but for what
 * the membership calls.
 */
final class Share implements Membership.Listener {

    private static final Logger LOG = LoggerFactory.getLogger(Share.class);

    final Map<Integer, Tenure> tenures = new TreeMap<>();

    private final Consumption consumption;
    private final Node node;
    private final Membership membership;
    private final Set<Integer> assigned = new HashSet<>();
    private final Set<Integer> claiming = new HashSet<>();
    private boolean joined;
    private boolean left;

    Share(Consumption consumption) {
        this.consumption = consumption;
        node = consumption.node;
        SubscriptionEntry entry = consumption.entry();
        String group = node.cluster.address.name(
                Names.project(entry.name()) + "." + Names.id(entry.name()) + "." + entry.id());
        membership = new Membership(node.cluster, group, consumption.topic.log(), this);
    }

    void join() {
        membership.start();
    }

    @Override
    public void assigned(Set<Integer> partitions) {
        consumption.submit(() -> {
            joined = true;
            // An operator may have added partitions, to which nothing is published.
            partitions.stream()
                    .filter(partition -> !left && partition < consumption.topic.partitions())
                    .forEach(assigned::add);
        });
    }

    @Override
    public void revoked(Set<Integer> partitions) {
        CompletableFuture<?> stored = node.loop.begin(() -> {
            assigned.removeAll(partitions);
            consumption.touch();
            return release(partitions, true);
        });
        Unfinished.await(List.of(stored), node.cluster.address.sessionTimeout().dividedBy(2));
    }

    @Override
    public void refused(BrokerException why) {
        // Any other failure concerns the whole node, whose health tells of it.
        if (why.code() == Code.PERMISSION_DENIED || why.code() == Code.FAILED_PRECONDITION) {
            consumption.submit(() -> consumption.evict(why));
        }
    }

    /** Whether it owns all that it was given, and has read each up to these ends. */
    boolean hasCaughtUp(ImmutableLongArray ends) {
        return joined
                && tenures.size() == assigned.size()
                && tenures.entrySet().stream()
                        .allMatch(owned -> owned.getValue().hasCaughtUp(ends.get(owned.getKey())));
    }

    void claimMissing() {
        if (tenures.size() == assigned.size()) {
            return;
        }
        List<Slot> slots = new ArrayList<>();
        for (int partition : assigned) {
            if (!tenures.containsKey(partition) && claiming.add(partition)) {
                slots.add(consumption.entry().slot(partition));
            }
        }
        if (!slots.isEmpty()) {
            var unused = CompletableFuture.supplyAsync(() -> claim(slots), node.calls.threads)
                    .thenAccept(epochs -> consumption.submit(
                            () -> slots.forEach(slot -> claimed(slot, epochs.getOrDefault(slot, NONE)))));
        }
    }

    /** The ledger has a new claim or order for a slot. */
    void ledgerChanged(Slot slot, long now) {
        Tenure tenure = tenures.get(slot.partition());
        if (tenure == null || !tenure.partition.slot.equals(slot)) {
            return;
        }
        // Read first: an order that a successor has already deleted must not be passed over unnoticed.
        NavigableMap<Long, Order> orders = node.ledger.ordersAfter(slot, tenure.partition.folded());
        if (node.ledger.epoch(slot) == tenure.epoch) {
            tenure.partition.fold(orders, now);
            return;
        }
        LOG.info(
                "Another node has taken partition {} of {}.",
                slot.partition(),
                consumption.entry().name());
        tenures.remove(slot.partition());
        consumption.local.leave(tenure.partition, true, now);
        tenure.close();
        holdOff(slot.partition());
    }

    /** Drops its tenures unstored, to claim them afresh. */
    void restart() {
        tenures.values().forEach(Tenure::close);
        tenures.clear();
    }

    /** Stores its progress, and then leaves the group. See {@link LocalLeases#leave} for {@code handOn}. */
    CompletableFuture<Void> leave(boolean handOn) {
        left = true;
        assigned.clear();
        return release(Set.copyOf(tenures.keySet()), handOn).thenCompose(stored -> membership.leave());
    }

    private CompletableFuture<Void> release(Set<Integer> partitions, boolean handOn) {
        List<CompletableFuture<?>> stored = new ArrayList<>();
        for (int partition : partitions) {
            Tenure tenure = tenures.remove(partition);
            if (tenure != null) {
                consumption.local.leave(tenure.partition, handOn, node.clock.elapsedMillis());
                stored.add(tenure.handOver());
            }
        }
        return CompletableFuture.allOf(stored.toArray(CompletableFuture<?>[]::new));
    }

    /** Returns the new epochs, or none. It blocks. */
    private Map<Slot, Long> claim(List<Slot> slots) {
        try {
            Map<Slot, Long> epochs = node.ledger.claim(slots);
            // The rows of a retired slot are deleted, so by an older catalog it would seem that nothing was ever acked.
            node.topology.current();
            return epochs;
        } catch (RuntimeException e) {
            refused(Failures.of(e));
            return Map.of();
        }
    }

    private void claimed(Slot slot, long epoch) {
        claiming.remove(slot.partition());
        if (!assigned.contains(slot.partition())
                || slot.generation() != consumption.entry().generation()) {
            return;
        }
        Ledger.View view = node.ledger.view(consumption.entry(), slot.partition());
        if (epoch != NONE && view.epoch() == epoch) {
            tenures.put(slot.partition(), new Tenure(consumption, slot, view, membership));
        } else {
            holdOff(slot.partition());
        }
    }

    /** Leaves time for two heartbeats, by which the group tells us if the other claim was the rightful one. */
    private void holdOff(int partition) {
        claiming.add(partition);
        CompletableFuture.delayedExecutor(
                        node.cluster.address.sessionTimeout().toMillis() / 5,
                        TimeUnit.MILLISECONDS,
                        consumption::submit)
                .execute(() -> claiming.remove(partition));
    }
}
