package dev.serai.broker.internal.delivery.local;

import static java.util.Objects.requireNonNull;

import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.delivery.partition.Outcome;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The deliveries that had started in this JVM when their partition moved to another owner. Each became a client lease, which
 * the new owner honours. This class extends and settles them by command, as a client would. So a rebalance neither waits for
 * a handler, nor delivers its message a second time.
 */
final class HandedOverDeliveries {

    private record HandedOverLease(Consumer<PartitionCommand> nextOwner, long deadlineMillis) {}

    private final Prefetch prefetch;
    private final Consumer<LocalDelivery> onExpiry;
    private final Map<LocalDelivery, HandedOverLease> leases = new LinkedHashMap<>();

    HandedOverDeliveries(Prefetch prefetch, Consumer<LocalDelivery> onExpiry) {
        this.prefetch = prefetch;
        this.onExpiry = onExpiry;
    }

    void add(LocalDelivery delivery, Consumer<PartitionCommand> nextOwner, long now) {
        long deadline = now + delivery.partition().ackDeadlineMillis();
        delivery.stage = LocalDelivery.Stage.HANDED_OVER;
        delivery.partition().setClientDeadline(delivery.outstanding(), deadline);
        leases.put(delivery, new HandedOverLease(nextOwner, deadline));
    }

    void settle(LocalDelivery delivery, Outcome outcome) {
        HandedOverLease lease = requireNonNull(leases.remove(delivery));
        PartitionCommand command =
                switch (outcome.kind()) {
                    case ACK, DUPLICATE, REMOVED -> PartitionCommand.of(PartitionCommand.Kind.ACK, 0);
                    case RELEASE, TAKEN_BACK -> PartitionCommand.of(PartitionCommand.Kind.RELEASE, outcome.reason());
                    case NACK, EXPIRED -> PartitionCommand.nack(outcome.reason(), outcome.delayMillis());
                    case DEAD_LETTER -> PartitionCommand.of(PartitionCommand.Kind.DEAD_LETTER, outcome.reason());
                };
        send(delivery, lease, command);
    }

    /** Extends each lease of which half has passed, and returns when to do so again. */
    long renew(long now) {
        long next = Long.MAX_VALUE;
        for (LocalDelivery delivery : List.copyOf(leases.keySet())) {
            next = Math.min(next, renew(delivery, requireNonNull(leases.get(delivery)), now));
        }
        return next;
    }

    void clear() {
        leases.clear();
    }

    private long renew(LocalDelivery delivery, HandedOverLease lease, long now) {
        long deadline = lease.deadlineMillis();
        long half = delivery.partition().ackDeadlineMillis() / 2;
        if (deadline - half > now) {
            return deadline - half;
        }
        long renewed = prefetch.renewOrEnd(delivery, now, 2 * half);
        if (renewed <= now) {
            leases.remove(delivery);
            onExpiry.accept(delivery);
            return Long.MAX_VALUE;
        }
        if (renewed <= deadline) {
            return deadline;
        }
        leases.put(delivery, new HandedOverLease(lease.nextOwner(), renewed));
        send(delivery, lease, PartitionCommand.of(PartitionCommand.Kind.EXTEND, renewed - now));
        return renewed - half > now ? renewed - half : renewed;
    }

    private static void send(LocalDelivery delivery, HandedOverLease lease, PartitionCommand command) {
        lease.nextOwner()
                .accept(command.forDeliveries(List.of(delivery.outstanding().id())));
    }
}
