package dev.serai.kafka.group;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.primitives.ImmutableLongArray;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.admin.Activity;
import dev.serai.broker.internal.concurrent.PendingFutures;
import dev.serai.broker.internal.delivery.SubscriptionRuntime;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.local.IsolationSlot;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.internal.time.Alarms;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.kafka.catalog.KafkaCatalog;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.progress.ProgressTopic;
import dev.serai.kafka.publish.DeadLetterPublisher;
import dev.serai.kafka.record.NodeConsumers;
import dev.serai.kafka.record.PartitionProgress;
import dev.serai.kafka.record.PostedCommand;
import dev.serai.kafka.record.SubscriptionEntry;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** All the subscriptions that this node delivers, and the order of their work. For the delivery thread, except where noted. */
public final class ConsumedSubscriptions {

    /** How often progress is stored. */
    public static final Duration TICK = Duration.ofMillis(100);

    /**
     * What this node knows of some subscriptions that the progress topic may not show yet.
     *
     * @param activity by the id of the subscription
     */
    public record LocalState(
            Map<PartitionId, PartitionProgress> progress, NodeConsumers consumers, Map<Long, Activity> activity) {}

    private final DeliveryLoop loop;
    private final KafkaCluster cluster;
    private final TopologyTopic topology;
    private final ProgressTopic progressTopic;
    private final OwnershipCheck ownership;
    private final PartitionClaimer claimer;
    private final DeadLetterPublisher deadLetters;
    private final NodeGroup group;
    private final MemoryBudget budget;
    private final BrokerClock clock;
    private final Executor threads;
    private final IsolationSlot isolation = new IsolationSlot();
    private final Map<Long, ConsumedSubscription> byId = new ConcurrentHashMap<>();
    private final Set<ConsumedSubscription> toDispatch = new LinkedHashSet<>();
    private final Alarms<ConsumedSubscription> alarms = new Alarms<>();
    private final PendingFutures posts = new PendingFutures();

    /** The dead letters that Kafka has yet to confirm, each with its subscription. */
    private final Map<CompletableFuture<?>, SubscriptionEntry> movingLetters = new ConcurrentHashMap<>();

    private final PendingFutures departures = new PendingFutures();
    private CompletableFuture<?> lastReport = CompletableFuture.completedFuture(true);
    private long ticksToReport;
    private boolean hasReported;
    private boolean stopped;

    public ConsumedSubscriptions(
            DeliveryLoop loop,
            KafkaCluster cluster,
            TopologyTopic topology,
            ProgressTopic progressTopic,
            OwnershipCheck ownership,
            PartitionClaimer claimer,
            DeadLetterPublisher deadLetters,
            MemoryBudget budget,
            BrokerClock clock,
            Executor threads) {
        this.loop = loop;
        this.cluster = cluster;
        this.topology = topology;
        this.progressTopic = progressTopic;
        this.ownership = ownership;
        this.claimer = claimer;
        this.deadLetters = deadLetters;
        this.clock = clock;
        this.budget = budget;
        this.threads = threads;
        group = new NodeGroup(cluster, progressTopic, loop);
    }

    /** For any other thread, which it blocks. The subscriber is passed to {@code onAttach} and {@code onClose} in turn. */
    public Subscriber subscribe(
            String name, SubscriberOptions options, Consumer<Subscriber> onAttach, Consumer<Subscriber> onClose) {
        topology.current();
        return KafkaFailures.await(loop.call(() -> {
            Subscriber subscriber = runtimeFor(name, options.push()).attach(options, onClose);
            onAttach.accept(subscriber);
            return new FencedSubscriber(subscriber, ownership);
        }));
    }

    /**
     * For any other thread: waits until what consumers have done so far has taken effect.
     *
     * @param sources the subscriptions whose dead letters to wait for too
     */
    public void awaitWrites(Predicate<SubscriptionEntry> sources, Duration timeout) {
        loop.awaitRound();
        List<CompletableFuture<?>> letters =
                List.copyOf(Maps.filterValues(movingLetters, sources::test).keySet());
        if (!letters.isEmpty()) {
            PendingFutures.await(letters, timeout);
            // The end of a dead letter leads to a command.
            loop.awaitRound();
        }
        PendingFutures.await(posts.all(), timeout);
    }

    /**
     * For any other thread: waits a little for the owned partitions of some subscriptions to be read, and then reports on them.
     *
     * @param ends by the id of each subscription, how far its partitions should have been read
     */
    public LocalState localState(Map<Long, ImmutableLongArray> ends, Duration timeout) {
        List<ConsumedSubscription> wanted = byId.values().stream()
                .filter(subscription -> ends.containsKey(subscription.entry().id()))
                .toList();
        wanted.stream()
                .map(each ->
                        each.whenCaughtUp(requireNonNull(ends.get(each.entry().id())), timeout))
                .toList()
                .forEach(CompletableFuture::join);
        return KafkaFailures.await(loop.call(() -> {
            Map<PartitionId, PartitionProgress> progress = new HashMap<>();
            Map<Long, Activity> activity = new HashMap<>();
            for (ConsumedSubscription subscription : wanted) {
                subscription.owned().forEach(partition -> progress.put(partition.id(), partition.progress(false)));
                activity.put(subscription.entry().id(), subscription.counters().activity());
            }
            return new LocalState(progress, consumers(), activity);
        }));
    }

    /** The node has read the whole progress topic. Delivery was stopped if the last such proof had run out. */
    public void ownershipProven() {
        group.findOlderNodes();
        toDispatch.addAll(byId.values());
    }

    public void catalogChanged() {
        KafkaCatalog catalog = topology.latest();
        byId.forEach((id, subscription) -> {
            SubscriptionEntry entry = catalog.subscriptionById(id);
            if (entry == null) {
                byId.remove(id);
                subscription.deleted();
            } else {
                subscription.update(entry);
            }
        });
    }

    /** The progress topic has a new claim or command for a partition. */
    public void progressChanged(PartitionId partition) {
        ConsumedSubscription subscription = byId.get(partition.subscription());
        if (subscription != null) {
            subscription.progressChanged(partition);
        }
    }

    /** Dispatches what needs it, and returns when the next round is due. */
    public long endRound(long now) {
        alarms.fire(now, toDispatch::add);
        List<ConsumedSubscription> due = List.copyOf(toDispatch);
        toDispatch.clear();
        due.forEach(subscription -> alarms.set(subscription, subscription.endRound(now, ownership.isProven())));
        return toDispatch.isEmpty() ? alarms.nextMillis() : now;
    }

    /** Runs every {@link #TICK} of real time, whatever the broker's clock says. */
    public void tick() {
        giveBackMemory();
        if (--ticksToReport <= 0 && lastReport.isDone() && !stopped) {
            ticksToReport = cluster.sessionTimeout().dividedBy(TICK) / 5;
            report(consumers());
        }
    }

    /** Gives up everything, and returns what a close should wait for. */
    public List<CompletableFuture<?>> stop() {
        stopped = true;
        byId.values().forEach(ConsumedSubscription::stop);
        report(new NodeConsumers(Map.of(), true));
        return List.of(departures.whenAllDone().thenCompose(stored -> group.leave()), lastReport);
    }

    /** For the delivery thread's end: the node is down. It fails every consumer, and lets other nodes take over. */
    public void fail(BrokerException why) {
        try {
            byId.values().forEach(subscription -> subscription.fail(why));
        } finally {
            var unused = group.leave();
        }
    }

    /** The runtime of a subscription that can serve this kind of consumer. */
    SubscriptionRuntime runtimeFor(String name, boolean push) {
        if (stopped) {
            throw KafkaFailures.closed();
        }
        KafkaCatalog catalog = topology.latest();
        SubscriptionEntry entry = catalog.subscription(name).serving(push);
        ConsumedSubscription subscription = byId.computeIfAbsent(
                entry.id(),
                id -> new ConsumedSubscription(
                        entry,
                        catalog.topicById(entry.topicId()),
                        this,
                        loop,
                        cluster,
                        group,
                        claimer,
                        deadLetters,
                        isolation,
                        budget,
                        clock,
                        threads));
        subscription.update(entry);
        return subscription.runtime();
    }

    /** Applies a command if this node owns its partition, and otherwise posts it. Completes once either is done. */
    CompletableFuture<?> route(PostedCommand command) {
        ConsumedSubscription subscription = byId.get(command.partition().subscription());
        OwnedPartition partition = subscription == null ? null : subscription.owned(command.partition());
        if (subscription != null && partition != null) {
            partition.apply(command);
            requestDispatch(subscription);
            return CompletableFuture.completedFuture(true);
        }
        return posts.add(progressTopic.post(command));
    }

    /** Has {@link #awaitWrites} wait for this. */
    @SuppressWarnings("CollectionUndefinedEquality") // A future equals only itself, which is what is wanted.
    void addDeadLetter(SubscriptionEntry source, CompletableFuture<?> moved) {
        movingLetters.put(moved, source);
        var unused = moved.whenComplete((result, failure) -> movingLetters.remove(moved));
    }

    void requestDispatch(ConsumedSubscription subscription) {
        toDispatch.add(subscription);
    }

    void reportConsumersSoon() {
        ticksToReport = 0;
    }

    void awaitAtClose(CompletableFuture<?> departure) {
        departures.add(departure);
    }

    private void giveBackMemory() {
        int waiting = budget.usage(MemoryUse.READS).waiting();
        boolean othersWait = waiting > 0
                && waiting
                        > byId.values().stream()
                                .filter(subscription ->
                                        subscription.readMemory().waitsToReadAhead())
                                .count();
        byId.values().forEach(subscription -> subscription.readMemory().giveBack(subscription.owned(), othersWait));
    }

    private NodeConsumers consumers() {
        ClockReading at = ClockReading.of(clock);
        return new NodeConsumers(
                Map.copyOf(Maps.transformValues(byId, subscription -> subscription.summary(at))), true);
    }

    private void report(NodeConsumers consumers) {
        boolean hasAny = !consumers.bySubscription().isEmpty();
        if (hasReported || hasAny) {
            hasReported = hasAny;
            lastReport = progressTopic.reportConsumers(consumers);
        }
    }
}
