package dev.serai.kafka.record;

import com.google.common.collect.ImmutableMap;
import com.google.protobuf.ByteString;
import java.util.BitSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The partitions that one node has of each subscription that it consumes, by the subscription's id. A node sends this when it
 * joins the group of all nodes, and gets a new one as its assignment.
 */
public record PartitionShares(Map<Long, Share> bySubscription) {

    /**
     * A node's part of one subscription.
     *
     * @param partitions how many the subscription has
     * @param numbers those of the node, which may be none
     */
    public record Share(int partitions, Set<Integer> numbers) {}

    public static PartitionShares decode(ByteString record) {
        return new PartitionShares(ImmutableMap.copyOf(new RecordFormat.In(record)
                .list(in -> Map.entry(
                        in.number(),
                        new Share(
                                in.count(),
                                BitSet.valueOf(in.bytes().toByteArray()).stream()
                                        .boxed()
                                        .collect(Collectors.toUnmodifiableSet()))))));
    }

    public ByteString encode() {
        return new RecordFormat.Out()
                .list(bySubscription.entrySet(), (entry, out) -> {
                    BitSet numbers = new BitSet();
                    entry.getValue().numbers().forEach(numbers::set);
                    out.number(entry.getKey())
                            .number(entry.getValue().partitions())
                            .bytes(ByteString.copyFrom(numbers.toByteArray()));
                })
                .done();
    }
}
