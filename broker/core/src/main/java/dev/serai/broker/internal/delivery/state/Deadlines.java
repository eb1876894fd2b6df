package dev.serai.broker.internal.delivery.state;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Comparator.comparingLong;

import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Leases by deadline. Nearly every new deadline is the latest, so those are linked to one another in a list, at
 * constant cost. The others go into a tree.
 */
final class Deadlines {

    private final NavigableSet<Lease> outOfOrder =
            new TreeSet<>(comparingLong((Lease lease) -> lease.deadlineMillis).thenComparingLong(Lease::offset));
    private @Nullable Lease head;
    private @Nullable Lease tail;

    void add(Lease lease) {
        if (tail == null) {
            head = lease;
        } else if (tail.deadlineMillis <= lease.deadlineMillis) {
            tail.later = lease;
            lease.earlier = tail;
        } else {
            outOfOrder.add(lease);
            return;
        }
        tail = lease;
    }

    void remove(Lease lease) {
        Lease earlier = lease.earlier;
        Lease later = lease.later;
        if (earlier == null && !lease.equals(head)) {
            checkState(outOfOrder.remove(lease), "The lease of offset %s has ended", lease.offset);
            return;
        }
        if (earlier == null) {
            head = later;
        } else {
            earlier.later = later;
        }
        if (later == null) {
            tail = earlier;
        } else {
            later.earlier = earlier;
        }
        lease.earlier = null;
        lease.later = null;
    }

    /** The lease that is due first. */
    @Nullable
    Lease first() {
        Lease other = outOfOrder.isEmpty() ? null : outOfOrder.first();
        return head == null || (other != null && other.deadlineMillis < head.deadlineMillis) ? other : head;
    }

    Stream<Lease> stream() {
        return Stream.concat(Stream.iterate(head, Objects::nonNull, lease -> lease.later), outOfOrder.stream());
    }
}
