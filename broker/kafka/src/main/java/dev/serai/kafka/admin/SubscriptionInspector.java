package dev.serai.kafka.admin;

import static java.util.Objects.requireNonNull;

import dev.serai.broker.BrokerClock;
import dev.serai.broker.internal.delivery.partition.DeliveryCounters;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.ServingRules;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.kafka.catalog.KafkaCatalog;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.group.ConsumedSubscriptions;
import dev.serai.kafka.group.DeliveryLoop;
import dev.serai.kafka.progress.KafkaPartition;
import dev.serai.kafka.progress.LogTruncations;
import dev.serai.kafka.progress.ProgressTopic;
import dev.serai.kafka.publish.LogAppender;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.NodeConsumers;
import dev.serai.kafka.record.PartitionProgress;
import dev.serai.kafka.record.PostedCommand;
import dev.serai.kafka.record.SubscriptionEntry;
import dev.serai.kafka.record.TopicEntry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Builds {@link SubscriptionView}s on any node, whether or not a node owns the partitions. Every call blocks. */
public final class SubscriptionInspector {

    private static final Duration CATCH_UP = Duration.ofSeconds(2);

    private final KafkaCluster cluster;
    private final TopologyTopic topology;
    private final ProgressTopic progressTopic;
    private final LogAppender appender;
    private final ConsumedSubscriptions consumed;
    private final DeliveryLoop loop;
    private final LogTruncations truncations;
    private final BrokerClock clock;

    public SubscriptionInspector(
            KafkaCluster cluster,
            TopologyTopic topology,
            ProgressTopic progressTopic,
            LogAppender appender,
            ConsumedSubscriptions consumed,
            DeliveryLoop loop,
            LogTruncations truncations,
            BrokerClock clock) {
        this.cluster = cluster;
        this.topology = topology;
        this.progressTopic = progressTopic;
        this.appender = appender;
        this.consumed = consumed;
        this.loop = loop;
        this.truncations = truncations;
        this.clock = clock;
    }

    KafkaCatalog currentCatalog() {
        return topology.current();
    }

    /** Waits until this node's calls have taken effect on these topics. A topic that Kafka is slow to take holds up no other. */
    void awaitPendingCalls(List<TopicEntry> topics) {
        Set<Long> ids = topics.stream().map(TopicEntry::id).collect(Collectors.toSet());
        Set<String> names =
                topics.stream().map(topic -> topic.settings().getName()).collect(Collectors.toSet());
        appender.awaitAnswers(topics);
        consumed.awaitWrites(
                source -> ids.contains(source.topicId()) || names.contains(DeadLetterRules.topicOf(source.settings())),
                cluster.timeout());
    }

    /** Looks at a subscription, and refuses if it is detached. */
    SubscriptionView viewAttached(KafkaCatalog catalog, String subscription) {
        SubscriptionView view = view(catalog, subscription);
        ServingRules.checkAttached(view.entry().settings());
        return view;
    }

    List<SubscriptionView> view(KafkaCatalog catalog, List<SubscriptionEntry> entries) {
        List<TopicEntry> topics = entries.stream()
                .map(SubscriptionEntry::topicId)
                .distinct()
                .map(catalog::topicById)
                .toList();
        awaitPendingCalls(topics);
        progressTopic.catchUp();
        Map<Long, List<LogPosition>> endsByTopic = cluster.endPositions(topics);
        Function<SubscriptionEntry, List<LogPosition>> ends = entry -> requireNonNull(endsByTopic.get(entry.topicId()));
        ConsumedSubscriptions.LocalState local = consumed.localState(
                entries.stream().collect(Collectors.toMap(SubscriptionEntry::id, ends.andThen(LogPosition::offsets))),
                CATCH_UP);
        Map<String, NodeConsumers> otherNodes = progressTopic.otherLiveNodes();
        ClockReading at = ClockReading.of(clock);
        return entries.stream()
                .map(entry -> view(entry, catalog.topicById(entry.topicId()), ends.apply(entry), local, otherNodes, at))
                .toList();
    }

    /** Posts commands, and waits until they are durable and this node has acted on them. */
    void post(List<PostedCommand> commands) {
        commands.stream().map(progressTopic::post).toList().forEach(KafkaFailures::await);
        progressTopic.catchUp();
        loop.awaitRound();
    }

    private SubscriptionView view(KafkaCatalog catalog, String subscription) {
        return view(catalog, List.of(catalog.subscription(subscription))).get(0);
    }

    private SubscriptionView view(
            SubscriptionEntry entry,
            TopicEntry topic,
            List<LogPosition> ends,
            ConsumedSubscriptions.LocalState local,
            Map<String, NodeConsumers> otherNodes,
            ClockReading at) {
        List<KafkaPartition> partitions = new ArrayList<>();
        Set<Integer> withLiveOwner = new HashSet<>();
        for (int number = 0; number < entry.partitions(); number++) {
            ProgressTopic.View view = progressTopic.view(entry, number);

            PartitionProgress live = local.progress().get(entry.partitionId(number));
            PartitionProgress progress = live != null ? live : PartitionProgress.decode(view.progress());
            KafkaPartition partition = KafkaPartition.copy(entry, number, progress, at);
            partition.applyNew(view.commands(), at.elapsed());
            partitions.add(partition);
            if (live != null || (!progress.clean() && otherNodes.containsKey(view.owner()))) {
                withLiveOwner.add(number);
            }
        }
        if (truncations.repairIfNeeded(entry, topic, partitions, ends, at)) {
            return view(currentCatalog(), entry.name());
        }
        partitions.forEach(partition -> partition.extendTo(ends.get(partition.number())));
        return new SubscriptionView(
                entry,
                topic,
                partitions,
                withLiveOwner,
                Stream.concat(Stream.of(local.consumers()), otherNodes.values().stream())
                        .flatMap(node -> Stream.ofNullable(node.bySubscription().get(entry.id())))
                        .toList(),
                local.activity().getOrDefault(entry.id(), new DeliveryCounters().activity()),
                at);
    }
}
