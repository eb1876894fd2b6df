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

    boolean isInFlight(Partition partition, long offset) {
        Loan loan = partition.loanOf(offset);
        return loan != null && isInFlight(loan);
    }

    int inFlight() {
        return (int) partitions.stream()
                .flatMap(Partition::loans)
                .filter(this::isInFlight)
                .count();
    }

    List<LogPosition> ends() {
        return partitions.stream().map(Partition::end).toList();
    }

    /** The latest publish time that has outlived the retention. */
    long expiredUpToMillis() {
        return entry.expiry(topic).map(period -> at.wall() - period.toMillis()).orElse(Long.MIN_VALUE);
    }

    Totals totals() {
        return partitions.stream().map(Partition::totals).reduce(Totals.ZERO, Totals::plus);
    }

    /** A dead node's own leases are in flight no longer. */
    private boolean isInFlight(Loan loan) {
        return loan.away ? loan.deadline > at.now() : attended.contains(loan.partition.slot.partition());
    }
}
