package dev.serai.kafka.group;

import dev.serai.broker.BrokerException;
import dev.serai.broker.Pulls;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.pull.AbstractPulls;
import dev.serai.broker.internal.delivery.pull.AckId;
import dev.serai.broker.internal.delivery.pull.AckRequest;
import dev.serai.broker.internal.delivery.pull.FlowControl;
import dev.serai.broker.internal.rules.Names;
import dev.serai.kafka.catalog.KafkaCatalog;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.concurrent.OpenCalls;
import dev.serai.kafka.record.PostedCommand;
import dev.serai.kafka.record.SubscriptionEntry;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** {@link Pulls} on any node. What concerns a partition that another node owns reaches it through the progress topic. */
public final class KafkaPulls extends AbstractPulls {

    private final OpenCalls calls;
    private final TopologyTopic topology;
    private final DeliveryLoop loop;
    private final ConsumedSubscriptions subscriptions;

    public KafkaPulls(OpenCalls calls, TopologyTopic topology, DeliveryLoop loop, ConsumedSubscriptions subscriptions) {
        this.calls = calls;
        this.topology = topology;
        this.loop = loop;
        this.subscriptions = subscriptions;
    }

    @Override
    protected CompletableFuture<Stream> open(String subscription, FlowControl limits) {
        return calls.supply(() -> {
            topology.consult(catalog -> catalog.subscription(subscription).serving(false));
            return KafkaFailures.await(loop.call(
                    () -> subscriptions.runtimeFor(subscription, false).openStream(limits, stream -> {})));
        });
    }

    @Override
    protected CompletableFuture<Set<String>> apply(String subscription, AckRequest request) {
        return calls.start(() -> {
            try {
                return route(topology.latest(), subscription, request);
            } catch (BrokerException perhapsOutdated) {
                return calls.supply(topology::current).thenCompose(catalog -> route(catalog, subscription, request));
            }
        });
    }

    @Override
    public CompletableFuture<Boolean> isPaused(String subscription) {
        return calls.supply(() -> {
            Names.checkSubscription(subscription);
            return topology.consult(
                    catalog -> catalog.subscription(subscription).pausedSince() != null);
        });
    }

    private CompletableFuture<Set<String>> route(KafkaCatalog catalog, String name, AckRequest request) {
        SubscriptionEntry entry = catalog.subscription(name).serving(false);
        List<PostedCommand> commands =
                request.commands(entry.settings(), id -> mayHaveIssued(entry, id)).entrySet().stream()
                        .filter(each -> each.getKey().generation() == entry.generation())
                        .map(each -> new PostedCommand(each.getKey(), each.getValue()))
                        .toList();
        return loop.begin(() -> CompletableFuture.allOf(
                        commands.stream().map(subscriptions::route).toArray(CompletableFuture<?>[]::new)))
                .thenApply(routed -> Set.of());
    }

    private static boolean mayHaveIssued(SubscriptionEntry entry, AckId id) {
        PartitionId partition = id.partition();
        return !id.isShort()
                && partition.subscription() == entry.id()
                && partition.generation() <= entry.generation()
                && partition.number() < entry.partitions();
    }
}
