package dev.serai.kafka;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.serai.broker.admin.Activity;
import dev.serai.broker.internal.delivery.DeliveryCounters;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Looks at subscriptions from any node, whether or not anyone owns their partitions. Every call blocks. */
final class Inspector {

    private static final Duration CATCHING_UP = Duration.ofSeconds(2);

    /** What this node knows better than the ledger. */
    private record Own(Map<Slot, Progress> progress, List<Presence> presences, Map<Long, Activity> activity) {}

    private final Node node;

    Inspector(Node node) {
        this.node = node;
    }

    /** The catalog, once every call that was made on this node has taken effect. */
    Catalog settledCatalog() {
        Catalog catalog = node.topology.current();
        node.appender.flush();
        node.consumptions.settle(node.cluster.address.timeout());
        return catalog;
    }

    Standing look(Catalog catalog, String subscription) {
        return look(catalog, List.of(catalog.subscriptions.get(subscription))).get(0);
    }

    List<Standing> look(Catalog catalog, List<SubscriptionEntry> entries) {
        node.ledger.catchUp();
        Map<Long, List<LogPosition>> ends = node.cluster.endPositions(entries.stream()
                .map(SubscriptionEntry::topicId)
                .distinct()
                .map(catalog::topicById)
                .toList());
        Map<Long, Consumption> consumptions = Maps.filterKeys(
                Failures.await(node.loop.call(node.consumptions::all)),
                entries.stream().map(SubscriptionEntry::id).collect(Collectors.toSet())::contains);
        consumptions.values().stream()
                .map(consumption -> consumption.whenCaughtUp(
                        LogPosition.offsets(requireNonNull(ends.get(consumption.topic.id()))), CATCHING_UP))
                .toList()
                .forEach(CompletableFuture::join);
        Own own = Failures.await(node.loop.call(() -> own(consumptions)));
        Map<String, List<Presence>> neighbours = node.ledger.neighbours();
        Map<Long, List<Presence>> presences = Stream.concat(
                        own.presences().stream(), neighbours.values().stream().flatMap(List::stream))
                .collect(Collectors.groupingBy(Presence::subscription));
        Moment at = Moment.of(node.clock);
        List<Standing> standings = new ArrayList<>();
        for (SubscriptionEntry entry : entries) {
            List<Partition> partitions = new ArrayList<>();
            Set<Integer> attended = new HashSet<>();
            for (int p = 0; p < entry.partitions(); p++) {
                Ledger.View view = node.ledger.view(entry, p);
                Progress stored = Progress.decode(view.progress());
                Progress live = own.progress().get(entry.slot(p));
                Partition partition = new Partition(
                        entry.slot(p), entry.settings(), live != null ? live : stored, at, Partition.Observer.NOBODY);
                partition.fold(view.orders(), at.now());
                partitions.add(partition);
                if (live != null || (!stored.clean() && neighbours.containsKey(view.owner()))) {
                    attended.add(p);
                }
            }
            TopicEntry topic = catalog.topicById(entry.topicId());
            List<LogPosition> logEnds = requireNonNull(ends.get(topic.id()));
            if (node.truncations.repairIfNeeded(entry, topic, partitions, logEnds, at)) {
                standings.add(look(settledCatalog(), entry.name()));
                continue;
            }
            partitions.forEach(partition -> partition.extendTo(logEnds.get(partition.slot.partition())));
            standings.add(new Standing(
                    entry,
                    topic,
                    partitions,
                    attended,
                    presences.getOrDefault(entry.id(), List.of()),
                    own.activity().getOrDefault(entry.id(), new DeliveryCounters().activity()),
                    at));
        }
        return standings;
    }

    /** Posts orders, and waits until they are durable. */
    void post(List<Order> orders) {
        orders.stream().map(node.ledger::post).toList().forEach(Failures::await);
        node.ledger.catchUp();
        node.loop.pass();
    }

    private Own own(Map<Long, Consumption> consumptions) {
        Map<Slot, Progress> progress = new HashMap<>();
        Map<Long, Activity> activity = new HashMap<>();
        consumptions.forEach((id, consumption) -> {
            consumption.tenures().forEach(tenure -> progress.put(tenure.partition.slot, tenure.progress(false)));
            activity.put(id, consumption.tally.activity());
        });
        return new Own(progress, node.consumptions.presences(), activity);
    }
}
