package dev.serai.kafka.group;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import com.google.protobuf.ByteString;
import dev.serai.kafka.record.PartitionShares;
import dev.serai.kafka.record.PartitionShares.Share;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Configurable;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Shares each subscription's partitions among the nodes that consume it, for the {@link NodeGroup}. Several subscriptions can
 * read one Kafka partition, so the shares travel as user data, as the tasks of Kafka Streams do. It is public because Kafka's
 * consumer makes it.
 *
 * <p>As in Kafka's cooperative protocol, a partition that moves is first given to nobody. Its node stores the progress and
 * joins again, and only that second rebalance gives the partition to its next node.
 */
public final class SubscriptionAssignor implements ConsumerPartitionAssignor, Configurable {

    /** The setting whose value is the {@link NodeGroup}. */
    static final String GROUP = "serai.node.group";

    private @Nullable NodeGroup group;

    @Override
    public void configure(Map<String, ?> settings) {
        group = (NodeGroup) settings.get(GROUP);
    }

    @Override
    public String name() {
        return "serai";
    }

    @Override
    public List<RebalanceProtocol> supportedProtocols() {
        return List.of(RebalanceProtocol.COOPERATIVE);
    }

    @Override
    public ByteBuffer subscriptionUserData(Set<String> topics) {
        return encode(requireNonNull(group).joining());
    }

    /** Every member also gets the one partition of the group's topic, since Kafka tells it when it has lost that. */
    @Override
    public GroupAssignment assign(Cluster metadata, GroupSubscription subscriptions) {
        Map<String, Subscription> members = subscriptions.groupSubscription();
        Map<String, Assignment> assignments = new HashMap<>();
        share(Maps.transformValues(members, member -> decode(member.userData())))
                .forEach((member, shares) -> {
                    String topic = requireNonNull(members.get(member)).topics().get(0);
                    assignments.put(member, new Assignment(List.of(new TopicPartition(topic, 0)), encode(shares)));
                });
        return new GroupAssignment(assignments);
    }

    @Override
    public void onAssignment(Assignment assignment, ConsumerGroupMetadata metadata) {
        requireNonNull(group).follow(decode(assignment.userData()));
    }

    /** What each member is to have, from what it has. */
    static Map<String, PartitionShares> share(Map<String, PartitionShares> present) {
        Map<Long, Map<String, Share>> bySubscription = new TreeMap<>();
        Map<String, Map<Long, Share>> next = new HashMap<>();
        present.forEach((member, shares) -> {
            next.put(member, new HashMap<>());
            shares.bySubscription().forEach((id, share) -> bySubscription
                    .computeIfAbsent(id, unused -> new TreeMap<>())
                    .put(member, share));
        });
        Multiset<String> load = HashMultiset.create();
        bySubscription.forEach((id, shares) -> shareOne(shares, load)
                .forEach((member, share) -> requireNonNull(next.get(member)).put(id, share)));
        return Map.copyOf(Maps.transformValues(next, PartitionShares::new));
    }

    /** Shares differ by one at most. The larger ones stay where they are, or go to the members with the least load. */
    private static Map<String, Share> shareOne(Map<String, Share> present, Multiset<String> load) {
        int partitions = present.values().iterator().next().partitions();
        int least = partitions / present.size();
        Queue<Integer> free = new ArrayDeque<>();
        IntStream.range(0, partitions)
                .filter(number -> present.values().stream()
                        .noneMatch(share -> share.numbers().contains(number)))
                .forEach(free::add);
        List<Map.Entry<String, Share>> members = present.entrySet().stream()
                .sorted(comparing((Map.Entry<String, Share> member) ->
                                member.getValue().numbers().size() <= least)
                        .thenComparingInt(member -> load.count(member.getKey())))
                .toList();
        Set<Integer> kept = new TreeSet<>();
        Map<String, Share> next = new HashMap<>();
        for (Map.Entry<String, Share> member : members) {
            int size = least + (next.size() < partitions % present.size() ? 1 : 0);
            Set<Integer> numbers = new TreeSet<>();
            for (int number : new TreeSet<>(member.getValue().numbers())) {
                if (numbers.size() < size && kept.add(number)) {
                    numbers.add(number);
                }
            }
            while (numbers.size() < size && !free.isEmpty()) {
                numbers.add(free.remove());
            }
            load.add(member.getKey(), size);
            next.put(member.getKey(), new Share(partitions, numbers));
        }
        return next;
    }

    private static ByteBuffer encode(PartitionShares shares) {
        return ByteBuffer.wrap(shares.encode().toByteArray());
    }

    private static PartitionShares decode(ByteBuffer userData) {
        return PartitionShares.decode(ByteString.copyFrom(userData.duplicate()));
    }
}
