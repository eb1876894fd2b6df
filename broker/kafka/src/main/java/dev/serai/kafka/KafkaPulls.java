package dev.serai.kafka;

import static com.google.common.base.Preconditions.checkArgument;

import dev.serai.broker.BrokerException;
import dev.serai.broker.Pulls;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.ServingRules;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** {@link Pulls} on any node. What concerns a partition that another node owns reaches it through the ledger. */
final class KafkaPulls implements Pulls {

    private final Node node;

    KafkaPulls(Node node) {
        this.node = node;
    }

    @Override
    public CompletableFuture<Pulls.Stream> open(
            String subscription, long maxOutstandingMessages, long maxOutstandingBytes) {
        checkArgument(maxOutstandingMessages > 0 && maxOutstandingBytes > 0, "Flow-control limits must be at least 1");
        return node.calls.supply(() -> {
            Names.checkSubscription(subscription);
            node.topology.consult(
                    catalog -> catalog.subscriptions.get(subscription).serving(false));
            return Failures.await(node.loop.call(() -> node.consumptions
                    .serving(subscription, false)
                    .openStream(maxOutstandingMessages, maxOutstandingBytes)));
        });
    }

    @Override
    public CompletableFuture<Set<String>> acknowledge(String subscription, List<String> ackIds) {
        return node.calls.start(() -> order(subscription, ackIds, Order.Kind.ACK, 0));
    }

    @Override
    public CompletableFuture<Set<String>> modifyAckDeadline(
            String subscription, List<String> ackIds, Duration deadline) {
        return node.calls.start(() -> {
            ServingRules.checkDeadline(deadline);
            return order(
                    subscription, ackIds, deadline.isZero() ? Order.Kind.NACK : Order.Kind.EXTEND, deadline.toMillis());
        });
    }

    @Override
    public CompletableFuture<Set<String>> release(String subscription, List<String> ackIds) {
        return node.calls.start(() -> order(subscription, ackIds, Order.Kind.RELEASE, 0));
    }

    private CompletableFuture<Set<String>> order(String name, List<String> ackIds, Order.Kind kind, long millis) {
        Names.checkSubscription(name);
        String reason = kind == Order.Kind.NACK ? "The client nacked the message." : "";
        Function<Catalog, CompletableFuture<Set<String>>> route = catalog -> {
            List<Order> orders = new ArrayList<>();
            tickets(catalog.subscriptions.get(name).serving(false), ackIds)
                    .forEach((slot, tickets) -> orders.add(new Order(slot, kind, tickets, millis, reason)));
            return node.loop
                    .begin(() -> CompletableFuture.allOf(
                            orders.stream().map(node.consumptions::route).toArray(CompletableFuture<?>[]::new)))
                    .thenApply(posted -> Set.of());
        };
        try {
            return route.apply(node.topology.latest());
        } catch (BrokerException perhapsOutdated) {
            return CompletableFuture.supplyAsync(node.topology::current, node.calls.threads)
                    .thenCompose(route);
        }
    }

    /** Those from before a seek are void. */
    private static Map<Slot, List<Ticket>> tickets(SubscriptionEntry subscription, List<String> ackIds) {
        Map<Slot, List<Ticket>> tickets = new HashMap<>();
        for (String text : ackIds) {
            AckId id = AckId.parse(text);
            if (id == null || !id.isOf(subscription)) {
                throw ServingRules.notIssued(subscription.settings(), text);
            }
            if (id.slot().generation() == subscription.generation()) {
                tickets.computeIfAbsent(id.slot(), unused -> new ArrayList<>()).add(id.ticket());
            }
        }
        return tickets;
    }
}
