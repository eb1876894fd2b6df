package dev.serai.kafka;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

import com.google.common.primitives.ImmutableLongArray;
import dev.serai.broker.admin.Activity;
import dev.serai.broker.admin.BridgeReport;
import dev.serai.broker.admin.Overview;
import dev.serai.broker.admin.SubscriptionReport;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.broker.admin.TopicStatus;
import dev.serai.broker.internal.admin.Diagnosis;
import dev.serai.broker.internal.admin.Symptoms;
import dev.serai.broker.internal.delivery.state.FailureSummary;
import dev.serai.broker.internal.rules.DeadLetterRules;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.jspecify.annotations.Nullable;

/** Gathers the figures and {@link Symptoms} of any number of subscriptions and topics of one catalog. It blocks. */
final class Examination {

    private record Sample(Standing standing, Census census) {}

    private record Place(Partition partition, long offset) {}

    private final Node node;
    private final Inspector inspector;
    private final Catalog catalog;
    private final Map<Long, Sample> samples = new HashMap<>();

    Examination(Node node) {
        this.node = node;
        inspector = new Inspector(node);
        catalog = inspector.settledCatalog();
    }

    Catalog catalog() {
        return catalog;
    }

    /** Looks at several at once, which is quicker. */
    void include(List<SubscriptionEntry> entries) {
        List<SubscriptionEntry> missing = entries.stream()
                .filter(entry -> !samples.containsKey(entry.id()))
                .toList();
        if (!missing.isEmpty()) {
            inspector
                    .look(catalog, missing)
                    .forEach(standing -> samples.put(
                            standing.entry().id(), new Sample(standing, Census.of(node.readers, standing))));
        }
    }

    SubscriptionStatus status(SubscriptionEntry entry) {
        Sample sample = sample(entry);
        return sample.census().status(sample.standing());
    }

    /** The stored bytes are worked out from the size of each topic's oldest messages. */
    List<Overview.TopicReport> topics(List<TopicEntry> topics) {
        Map<Long, ImmutableLongArray> starts = node.cluster.offsets(topics, OffsetSpec.earliest());
        Map<Long, ImmutableLongArray> ends = node.cluster.offsets(topics, OffsetSpec.latest());
        return topics.stream()
                .map(topic -> {
                    ImmutableLongArray end = requireNonNull(ends.get(topic.id()));
                    return new Overview.TopicReport(
                            topic.settings(),
                            new TopicStatus(
                                    (int) catalog.attachedTo(topic).count(),
                                    end.stream().sum(),
                                    node.publisher.unreceived(topic),
                                    storedBytes(topic, requireNonNull(starts.get(topic.id())), end)));
                })
                .toList();
    }

    /** The findings go by all nodes. The activity is this node's, so that the metrics of several nodes add up. */
    SubscriptionReport report(SubscriptionEntry entry, List<BridgeReport> bridges) {
        SubscriptionReport found = Diagnosis.of(symptoms(sample(entry)), node.pulse.health(), bridges);
        Activity all = found.activity();
        Activity own = sample(entry).standing().activity();
        return new SubscriptionReport(
                found.settings(),
                found.status(),
                own,
                new SubscriptionReport.OtherNodes(
                        all.acked() - own.acked(),
                        all.nacked() + all.expiredDeadlines() - own.nacked() - own.expiredDeadlines()),
                found.untilExpiry(),
                found.findings());
    }

    private Sample sample(SubscriptionEntry entry) {
        include(List.of(entry));
        return requireNonNull(samples.get(entry.id()));
    }

    private long storedBytes(TopicEntry topic, ImmutableLongArray starts, ImmutableLongArray ends) {
        double average = IntStream.range(0, topic.partitions())
                .filter(p -> starts.get(p) < ends.get(p))
                .limit(1)
                .mapToDouble(p -> node.readers.read(topic, p, starts.get(p)).records().stream()
                        .mapToInt(record -> record.message().size())
                        .average()
                        .orElse(0))
                .sum();
        return Math.round(
                average * (double) (ends.stream().sum() - starts.stream().sum()));
    }

    private Symptoms symptoms(Sample sample) {
        Standing standing = sample.standing();
        SubscriptionEntry entry = standing.entry();
        SubscriptionStatus status = sample.census().status(standing);
        List<Presence> presences = standing.presences();
        Activity all = new Activity(
                presences.stream().mapToLong(Presence::acked).sum(),
                presences.stream().mapToLong(Presence::nacked).sum(),
                presences.stream().mapToLong(Presence::expiredDeadlines).sum(),
                standing.activity().ackLatencyMillis(),
                standing.activity().acksWithin());
        long published = standing.partitions().stream()
                .mapToLong(each -> each.end().offset() - entry.firstOffsets().get(each.slot.partition()))
                .sum();
        boolean matchedNothing = !entry.filter().passesEverything()
                && standing.totals().skipped() + sample.census().skipped() == published;
        Duration untilExpiry = entry.expiry(standing.topic())
                .filter(period -> status.backlogMessages() > 0)
                .map(period -> Duration.ofMillis(
                        Math.max(0, period.minus(status.oldestUnackedAge()).toMillis())))
                .orElse(null);
        Symptoms.Failing suspect = standing.partitions().stream()
                .map(partition -> new Place(partition, partition.troubles().suspect()))
                .filter(place -> place.offset() != NONE)
                .findFirst()
                .map(place -> failing(standing, place))
                .orElse(null);
        return new Symptoms(
                entry.settings(),
                status,
                all,
                untilExpiry,
                null,
                consumers(standing, status),
                backoff(standing),
                blockedKey(standing),
                suspect,
                matchedNothing ? published : 0,
                deadLetters(standing),
                null);
    }

    private static Symptoms.Consumers consumers(Standing standing, SubscriptionStatus status) {
        List<Presence> taking =
                standing.presences().stream().filter(Presence::taking).toList();
        Symptoms.Running longest = standing.partitions().stream()
                .filter(partition ->
                        standing.isInFlight(partition, partition.storedHints().running()))
                .min(comparingLong(partition -> partition.storedHints().runningSince()))
                .map(partition -> new Symptoms.Running(
                        standing.topic()
                                .messageId(
                                        partition.slot.partition(),
                                        partition.storedHints().running()),
                        ago(standing, partition.storedHints().runningSince())))
                .orElse(null);
        return new Symptoms.Consumers(
                taking.isEmpty() && status.subscribers() > 0,
                !taking.isEmpty() && taking.stream().allMatch(Presence::full),
                sinceLast(standing, Presence::lastAck),
                sinceLast(standing, Presence::lastExpiry),
                longest);
    }

    private static @Nullable Duration sinceLast(Standing standing, Function<Presence, Long> time) {
        return standing.presences().stream()
                .map(time)
                .filter(wall -> wall > 0)
                .max(Long::compare)
                .map(wall -> ago(standing, wall))
                .orElse(null);
    }

    private static Duration ago(Standing standing, long wallMillis) {
        return Duration.ofMillis(Math.max(0, standing.at().wall() - wallMillis));
    }

    private static Symptoms.@Nullable Backoff backoff(Standing standing) {
        Moment at = standing.at();
        long messages = 0;
        long until = at.now();
        Symptoms.Failing worst = null;
        for (Partition partition : standing.partitions()) {
            FailureSummary.Backoff backoff = partition.troubles().backoff();
            if (backoff != null) {
                messages += backoff.messages();
                until = Math.max(until, backoff.untilMillis());
                Symptoms.Failing oldest = failing(standing, new Place(partition, backoff.oldest()));
                worst = worst == null || oldest.failedAttempts() > worst.failedAttempts() ? oldest : worst;
            }
        }
        return worst == null
                ? null
                : new Symptoms.Backoff(
                        messages, until > at.now() ? Instant.ofEpochMilli(at.toWall(until)) : null, worst);
    }

    private Symptoms.@Nullable BlockedKey blockedKey(Standing standing) {
        Map<Partition, FailureSummary.BlockedKeys> blocked = new LinkedHashMap<>();
        for (Partition partition : standing.partitions()) {
            FailureSummary.BlockedKeys keys = partition.storedHints().blocked();
            if (keys != null && partition.owes(keys.oldest())) {
                blocked.put(partition, keys);
            }
        }
        int others = blocked.values().stream()
                        .mapToInt(FailureSummary.BlockedKeys::keys)
                        .sum()
                - 1;
        return blocked.entrySet().stream()
                .max(comparingLong(each -> each.getValue().waiting()))
                .flatMap(worst -> node.readers
                        .find(
                                standing.topic(),
                                worst.getKey().slot.partition(),
                                worst.getValue().oldest())
                        .map(head -> new Symptoms.BlockedKey(
                                head.message().decode().getOrderingKey(),
                                failing(standing, new Place(worst.getKey(), head.offset())),
                                worst.getValue().waiting(),
                                others)))
                .orElse(null);
    }

    private Symptoms.@Nullable DeadLetters deadLetters(Standing standing) {
        long away = standing.totals().deadLettered() - standing.totals().redriven();
        TopicEntry topic = away <= 0
                ? null
                : catalog.topics.find(DeadLetterRules.topicOf(standing.entry().settings()));
        List<SubscriptionEntry> holders =
                Stream.ofNullable(topic).flatMap(catalog::attachedTo).toList();
        return holders.stream()
                .map(holder -> Symptoms.DeadLetters.of(
                        away, holder.name(), sample(holder).census().messages(), holders.size()))
                .filter(letters -> letters.messages() > 0)
                .max(comparingLong(Symptoms.DeadLetters::messages))
                .orElse(null);
    }

    private static Symptoms.Failing failing(Standing standing, Place place) {
        return place.partition().failing(standing.topic(), place.offset(), standing.at());
    }
}
