package dev.serai.kafka;

import dev.serai.broker.admin.Activity;
import java.util.List;
import java.util.Set;

/**
 * One subscription across the cluster at one moment, as copies that reports may read at leisure.
 *
 * @param partitions each with its pending orders applied, and extended to the end of its log
 * @param attended the numbers of those whose owner is alive and at work
 * @param activity this node's own
 */
record Standing(
        SubscriptionEntry entry,
        TopicEntry topic,
        List<Partition> partitions,
        Set<Integer> attended,
        List<Presence> presences,
        Activity activity,
        Moment at) {

    /** A dead node's own leases are in flight no longer. */
    boolean isInFlight(Partition partition, long offset) {
        Held held = partition.leaseOn(offset);
        return held != null && (held.away ? held.deadline > at.now() : attended.contains(partition.slot.partition()));
    }

    int inFlight() {
        return (int) partitions.stream()
                .flatMap(partition -> partition.leases().stream())
                .filter(held -> isInFlight(held.partition, held.ticket.offset()))
                .count();
    }

    Totals totals() {
        return partitions.stream().map(Partition::totals).reduce(Totals.ZERO, Totals::plus);
    }
}
