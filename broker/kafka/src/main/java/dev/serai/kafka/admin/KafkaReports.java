package dev.serai.kafka.admin;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

import com.google.common.primitives.ImmutableLongArray;
import dev.serai.broker.admin.Overview;
import dev.serai.broker.admin.TopicStatus;
import dev.serai.broker.internal.status.StatusCollector;
import dev.serai.broker.internal.status.SubscriptionFacts;
import dev.serai.broker.internal.status.Symptoms;
import dev.serai.kafka.catalog.KafkaCatalog;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.fetch.LogReader;
import dev.serai.kafka.publish.KafkaPublisher;
import dev.serai.kafka.record.LogRecord;
import dev.serai.kafka.record.SubscriptionEntry;
import dev.serai.kafka.record.TopicEntry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.jspecify.annotations.Nullable;

/**
 * Reports on any number of the subscriptions and topics of one catalog, and looks at each only once. Every call blocks.
 */
public final class KafkaReports {

    private final SubscriptionInspector inspector;
    private final KafkaCluster cluster;
    private final LogReader reader;
    private final KafkaPublisher publisher;
    private final KafkaCatalog catalog;
    private final Map<Long, KafkaFacts> facts = new HashMap<>();

    /** Reads the catalog. */
    public KafkaReports(
            SubscriptionInspector inspector, KafkaCluster cluster, LogReader reader, KafkaPublisher publisher) {
        this.inspector = inspector;
        this.cluster = cluster;
        this.reader = reader;
        this.publisher = publisher;
        catalog = inspector.currentCatalog();
    }

    /** Reports on the subscription with this full name. */
    public StatusCollector on(String subscription) {
        return new StatusCollector(factsOf(catalog.subscription(subscription)));
    }

    public TopicStatus topicStatus(String topic) {
        return topics(List.of(catalog.topic(topic))).get(0).status();
    }

    List<Overview.TopicReport> topicsIn(String project) {
        return topics(catalog.topicsIn(project).toList());
    }

    List<Symptoms> subscriptionsIn(String project) {
        List<SubscriptionEntry> entries = catalog.subscriptionsIn(project).toList();
        inspect(entries);
        return entries.stream()
                .map(entry -> new StatusCollector(factsOf(entry)).symptoms())
                .toList();
    }

    SubscriptionFacts.@Nullable DeadLetterHolder deadLetterHolder(String topic) {
        List<SubscriptionEntry> holders = catalog.attachedTo(topic).toList();
        return holders.stream()
                .map(holder -> new SubscriptionFacts.DeadLetterHolder(
                        holder.name(), factsOf(holder).backlog().messages(), holders.size()))
                .filter(holder -> holder.backlog() > 0)
                .max(comparingLong(SubscriptionFacts.DeadLetterHolder::backlog))
                .orElse(null);
    }

    private KafkaFacts factsOf(SubscriptionEntry entry) {
        inspect(List.of(entry));
        return requireNonNull(facts.get(entry.id()));
    }

    /** Gathers the facts of several subscriptions at once, which takes fewer calls to Kafka. */
    private void inspect(List<SubscriptionEntry> entries) {
        List<SubscriptionEntry> missing =
                entries.stream().filter(entry -> !facts.containsKey(entry.id())).toList();
        if (!missing.isEmpty()) {
            for (SubscriptionView view : inspector.view(catalog, missing)) {
                facts.put(
                        view.entry().id(),
                        new KafkaFacts(
                                view, BacklogEstimate.of(reader, view), KafkaPartitionFacts.allOf(view, reader), this));
            }
        }
    }

    private List<Overview.TopicReport> topics(List<TopicEntry> topics) {
        inspector.awaitPendingCalls(topics);
        Map<Long, ImmutableLongArray> starts = cluster.offsets(topics, OffsetSpec.earliest());
        Map<Long, ImmutableLongArray> ends = cluster.offsets(topics, OffsetSpec.latest());
        return topics.stream()
                .map(topic -> {
                    ImmutableLongArray end = requireNonNull(ends.get(topic.id()));
                    return new Overview.TopicReport(
                            topic.settings(),
                            new TopicStatus(
                                    (int) catalog.attachedTo(topic).count(),
                                    end.stream().sum(),
                                    publisher.unreceived(topic),
                                    storedBytes(topic, requireNonNull(starts.get(topic.id())), end),
                                    0,
                                    0));
                })
                .toList();
    }

    /** An estimate, from the size of the topic's oldest messages. */
    private long storedBytes(TopicEntry topic, ImmutableLongArray starts, ImmutableLongArray ends) {
        double average = IntStream.range(0, topic.partitions())
                .filter(p -> starts.get(p) < ends.get(p))
                .limit(1)
                .mapToDouble(p -> reader.read(topic, p, starts.get(p)).records().stream()
                        .mapToInt(LogRecord::size)
                        .average()
                        .orElse(0))
                .sum();
        return Math.round(
                average * (double) (ends.stream().sum() - starts.stream().sum()));
    }
}
