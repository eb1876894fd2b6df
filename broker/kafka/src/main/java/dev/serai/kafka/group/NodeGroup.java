package dev.serai.kafka.group;

import com.google.common.collect.Maps;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.PendingFutures;
import dev.serai.kafka.client.GroupMember;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.progress.ProgressTopic;
import dev.serai.kafka.record.PartitionShares;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * This node's place in the one consumer group of its namespace, which shares the partitions of all subscriptions. The node
 * joins with its first subscription, and stays until it closes. For the delivery thread, but for what the member calls.
 */
final class NodeGroup implements GroupMember.Listener {

    private final KafkaCluster cluster;
    private final ProgressTopic progressTopic;
    private final DeliveryLoop loop;

    /** By the id of the subscription. One that is leaving stays until its progress is stored. */
    private final Map<Long, GroupAssignment> assignments = new ConcurrentHashMap<>();

    private volatile @Nullable GroupMember member;
    private volatile boolean changed;
    private Set<Long> consumedOutside = Set.of();

    NodeGroup(KafkaCluster cluster, ProgressTopic progressTopic, DeliveryLoop loop) {
        this.progressTopic = progressTopic;
        this.cluster = cluster;
        this.loop = loop;
    }

    Duration sessionTimeout() {
        return cluster.sessionTimeout();
    }

    /** Takes note of the nodes that are outside the group. */
    void findOlderNodes() {
        consumedOutside = progressTopic.consumedByOlderNodes();
    }

    /**
     * Whether a node of release 0.1.0 consumes a subscription. It has a group of its own for that, and claims every
     * partition. Each claim that took one back would count as a crash.
     */
    boolean isConsumedOutside(long subscription) {
        return consumedOutside.contains(subscription);
    }

    /** Asks for a share of a subscription. */
    void add(long subscription, GroupAssignment assignment) {
        assignments.put(subscription, assignment);
        if (member == null) {
            GroupMember joining = new GroupMember(
                    cluster,
                    cluster.name("nodes"),
                    cluster.progressTopic(),
                    this,
                    SubscriptionAssignor.class,
                    Map.of(SubscriptionAssignor.GROUP, this));
            member = joining;
            joining.start();
        }
        rebalance();
    }

    /** Gives a subscription's partitions to the other nodes. Safe from any thread. */
    void remove(long subscription, GroupAssignment assignment) {
        if (assignments.remove(subscription, assignment)) {
            rebalance();
        }
    }

    /** Safe from any thread. The result completes once the node has left the group. */
    CompletableFuture<?> leave() {
        GroupMember leaving = member;
        return leaving == null ? CompletableFuture.completedFuture(true) : leaving.leave();
    }

    /** For the member's thread: what this node tells the group as it joins. */
    PartitionShares joining() {
        changed = false;
        return new PartitionShares(Map.copyOf(Maps.transformValues(assignments, GroupAssignment::share)));
    }

    /** For the member's thread: takes up a new assignment. It lacks the subscriptions that were added since the join. */
    void follow(PartitionShares shares) {
        assign(id -> {
            PartitionShares.Share share = shares.bySubscription().get(id);
            return share == null ? null : share.numbers();
        });
    }

    @Override
    public boolean needsRebalance() {
        return changed;
    }

    /** Kafka's own partition only stands for the membership. */
    @Override
    public void assigned(Set<Integer> partitions) {}

    /** The group has gone on without this node. */
    @Override
    public void revoked(Set<Integer> partitions) {
        assign(id -> Set.of());
    }

    @Override
    public void refused(BrokerException why) {
        assignments.values().forEach(assignment -> assignment.refused(why));
    }

    /** Waits until the progress of what was taken away is stored, since the next join lets another node have that. */
    private void assign(Function<Long, @Nullable Set<Integer>> numbers) {
        CompletableFuture<?> stored = loop.begin(() -> {
            findOlderNodes();
            PendingFutures releases = new PendingFutures();
            assignments.forEach((id, assignment) -> {
                Set<Integer> next = numbers.apply(id);
                if (next != null) {
                    if (!next.containsAll(assignment.share().numbers())) {
                        changed = true;
                    }
                    releases.add(assignment.assign(next));
                }
            });
            return releases.whenAllDone().thenAccept(unused -> {});
        });
        PendingFutures.await(List.of(stored), cluster.sessionTimeout().dividedBy(2));
    }

    private void rebalance() {
        changed = true;
        GroupMember joined = member;
        if (joined != null) {
            joined.wake();
        }
    }
}
