package dev.serai.broker.internal.delivery.local;

import static java.util.Objects.requireNonNull;

import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.delivery.partition.Outcome;
import dev.serai.broker.spi.SubscriptionHost;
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

    private final SubscriptionHost host;
    private final Prefetch prefetch;
    private final Consumer<LocalDelivery> onExpiry;
    private final Map<LocalDelivery, Long> deadlines = new LinkedHashMap<>();

    HandedOverDeliveries(SubscriptionHost host, Prefetch prefetch, Consumer<LocalDelivery> onExpiry) {
        this.host = host;
        this.prefetch = prefetch;
        this.onExpiry = onExpiry;
    }

    void add(LocalDelivery delivery, long now) {
        long deadline = now + delivery.partition().ackDeadlineMillis();
        delivery.stage = LocalDelivery.Stage.HANDED_OVER;
        delivery.partition().setClientDeadline(delivery.outstanding(), deadline);
        deadlines.put(delivery, deadline);
    }

    void settle(LocalDelivery delivery, Outcome outcome) {
        deadlines.remove(delivery);
        PartitionCommand.Kind kind =
                switch (outcome.kind()) {
                    case ACK, DUPLICATE, REMOVED -> PartitionCommand.Kind.ACK;
                    case RELEASE, TAKEN_BACK -> PartitionCommand.Kind.RELEASE;
                    case NACK, EXPIRED -> PartitionCommand.Kind.NACK;
                    case DEAD_LETTER -> PartitionCommand.Kind.DEAD_LETTER;
                };
        send(delivery, kind, 0, outcome.reason());
    }

    /** Extends each lease of which half has passed, and returns when to do so again. */
    long renew(long now) {
        long next = Long.MAX_VALUE;
        for (LocalDelivery delivery : List.copyOf(deadlines.keySet())) {
            next = Math.min(next, renew(delivery, requireNonNull(deadlines.get(delivery)), now));
        }
        return next;
    }

    void clear() {
        deadlines.clear();
    }

    private long renew(LocalDelivery delivery, long deadline, long now) {
        long half = delivery.partition().ackDeadlineMillis() / 2;
        if (deadline - half > now) {
            return deadline - half;
        }
        long renewed = prefetch.renewOrEnd(delivery, now, 2 * half);
        if (renewed <= now) {
            deadlines.remove(delivery);
            onExpiry.accept(delivery);
            return Long.MAX_VALUE;
        }
        if (renewed <= deadline) {
            return deadline;
        }
        deadlines.put(delivery, renewed);
        send(delivery, PartitionCommand.Kind.EXTEND, renewed - now, "");
        return renewed - half > now ? renewed - half : renewed;
    }

    private void send(LocalDelivery delivery, PartitionCommand.Kind kind, long millis, String reason) {
        host.forward(
                delivery.partition().id(),
                new PartitionCommand(kind, List.of(delivery.outstanding().id()), millis, reason));
    }
}
