package dev.serai.kafka.group;

import com.google.common.collect.Sets;
import com.google.common.primitives.ImmutableLongArray;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.SubscriptionRuntime;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.spi.DeadLetterSink;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.record.PartitionShares;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The partitions of one subscription that the {@link NodeGroup} gives this node, from when it asks for a share until it
 * leaves. The group only says who should claim a partition; the progress topic says who has. For the delivery thread, except
 * where noted.
 */
final class GroupAssignment {

    private static final Logger LOG = LoggerFactory.getLogger(GroupAssignment.class);

    private final ConsumedSubscription subscription;
    private final SubscriptionRuntime runtime;
    private final DeadLetterSink deadLetters;
    private final PartitionClaimer claimer;
    private final NodeGroup group;
    private final Map<Integer, OwnedPartition> owned = new TreeMap<>();
    private final Set<Integer> claiming = new HashSet<>();
    private volatile Set<Integer> assigned = Set.of();
    private boolean joined;
    private boolean left;

    GroupAssignment(
            ConsumedSubscription subscription,
            SubscriptionRuntime runtime,
            DeadLetterSink deadLetters,
            PartitionClaimer claimer,
            NodeGroup group) {
        this.subscription = subscription;
        this.runtime = runtime;
        this.deadLetters = deadLetters;
        this.claimer = claimer;
        this.group = group;
    }

    void join() {
        group.add(subscription.entry().id(), this);
    }

    /** Safe from any thread. After {@link #leave} it stays as it was, so that no other node starts too early. */
    PartitionShares.Share share() {
        return new PartitionShares.Share(subscription.topic().partitions(), assigned);
    }

    /** A rebalance has ended. The result completes once the progress of the partitions that it took away is stored. */
    CompletableFuture<Void> assign(Set<Integer> partitions) {
        if (!left && !(joined && partitions.equals(assigned))) {
            joined = true;
            assigned = partitions;
            subscription.requestDispatch();
        }
        return release(Set.copyOf(Sets.difference(owned.keySet(), partitions)), true);
    }

    /** Safe from any thread. */
    void refused(BrokerException why) {
        subscription.refused(why);
    }

    Collection<OwnedPartition> owned() {
        return owned.values();
    }

    @Nullable
    OwnedPartition find(PartitionId id) {
        OwnedPartition partition = owned.get(id.number());
        return partition != null && partition.id().equals(id) ? partition : null;
    }

    /** Whether it owns all that it was given, and has read each up to these ends. */
    boolean hasCaughtUp(ImmutableLongArray ends) {
        return joined
                && (owned.size() == assigned.size() || !mayClaim())
                && owned.entrySet().stream()
                        .allMatch(each -> each.getValue().reader().hasCaughtUp(ends.get(each.getKey())));
    }

    void claimMissing() {
        if (owned.size() == assigned.size() || !mayClaim()) {
            return;
        }
        List<PartitionId> missing = new ArrayList<>();
        for (int number : assigned) {
            if (!owned.containsKey(number) && claiming.add(number)) {
                missing.add(subscription.entry().partitionId(number));
            }
        }
        if (!missing.isEmpty()) {
            var unused = claimer.claim(missing)
                    .exceptionally(failure -> {
                        refused(KafkaFailures.of(failure));
                        return Map.of();
                    })
                    .thenAccept(
                            epochs -> subscription.submit(() -> missing.forEach(id -> claimed(id, epochs.get(id)))));
        }
    }

    /** The progress topic has a new claim or command for a partition. */
    void progressChanged(PartitionId id) {
        OwnedPartition partition = find(id);
        if (partition != null && !partition.applyPosted()) {
            LOG.info(
                    "Another node has taken partition {} of {}.",
                    id.number(),
                    subscription.entry().name());
            owned.remove(id.number());
            stopDelivering(partition, true);
            partition.close();
            delayClaim(id.number());
        }
    }

    /** Closes its partitions without storing them, to claim them afresh. The runtime must have been reset. */
    void restart() {
        owned.values().forEach(OwnedPartition::close);
        owned.clear();
    }

    /** Stores its progress, and then gives up its share. With {@code handOver}, running handlers keep their leases. */
    CompletableFuture<Void> leave(boolean handOver) {
        left = true;
        return release(Set.copyOf(owned.keySet()), handOver)
                .thenRun(() -> group.remove(subscription.entry().id(), this));
    }

    private boolean mayClaim() {
        return !group.isConsumedOutside(subscription.entry().id());
    }

    private CompletableFuture<Void> release(Set<Integer> partitions, boolean handOver) {
        List<CompletableFuture<?>> stored = new ArrayList<>();
        for (int number : partitions) {
            OwnedPartition partition = owned.remove(number);
            if (partition != null) {
                stopDelivering(partition, handOver);
                stored.add(partition.storeAndClose());
            }
        }
        return CompletableFuture.allOf(stored.toArray(CompletableFuture<?>[]::new));
    }

    private void stopDelivering(OwnedPartition partition, boolean handOver) {
        PartitionId id = partition.id();
        runtime.remove(partition.leases(), handOver ? command -> subscription.send(id, command) : null);
    }

    /** With no epoch, the claim has failed. */
    private void claimed(PartitionId id, @Nullable Long epoch) {
        claiming.remove(id.number());
        if (left
                || !assigned.contains(id.number())
                || id.generation() != subscription.entry().generation()) {
            return;
        }
        OwnedPartition partition = epoch == null ? null : claimer.load(subscription, id.number(), epoch);
        if (partition == null) {
            delayClaim(id.number());
        } else {
            owned.put(id.number(), partition);
            runtime.add(partition.leases(), partition.reader(), deadLetters);
        }
    }

    /** Leaves time for two heartbeats, by which the group tells us if the other claim was the right one. */
    private void delayClaim(int number) {
        claiming.add(number);
        CompletableFuture.delayedExecutor(
                        group.sessionTimeout().toMillis() / 5, TimeUnit.MILLISECONDS, subscription::submit)
                .execute(() -> claiming.remove(number));
    }
}
