package dev.serai.broker.internal.status;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static java.util.Comparator.comparing;

import com.google.common.collect.Maps;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.admin.Activity;
import dev.serai.broker.admin.SubscriptionReport;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.broker.internal.delivery.ConsumerSummary;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.delivery.state.FailureSummary;
import dev.serai.broker.internal.outage.OutageReport;
import dev.serai.broker.internal.time.ClockReading;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Adds up the partitions and consumers of a subscription into its status, and into the {@link Symptoms} that a
 * {@link Diagnosis} explains.
 */
public final class StatusCollector {

    private final SubscriptionFacts facts;
    private final ClockReading at;
    private final List<ConsumerSummary> consumers;
    private final SubscriptionFacts.BacklogSize backlog;
    private final Totals totals;

    public StatusCollector(SubscriptionFacts facts) {
        this.facts = facts;
        at = facts.at();
        consumers = facts.consumers();
        backlog = facts.backlog();
        totals = facts.totals();
    }

    public SubscriptionStatus status() {
        return new SubscriptionStatus(
                backlog.messages(),
                backlog.bytes(),
                at.since(backlog.oldestMillis()),
                facts.inFlight(),
                (int) sum(ConsumerSummary::consumers),
                totals.deadLettered(),
                totals.expired(),
                totals.duplicates(),
                facts.scheduledMessages(),
                facts.nextScheduled(),
                facts.pausedSince());
    }

    public Symptoms symptoms() {
        Map<PartitionFacts, FailureSummary> failures =
                Maps.toMap(List.<PartitionFacts>copyOf(facts.partitions()), PartitionFacts::failures);
        Activity own = facts.ownActivity();
        long published = facts.published();
        boolean matchedNothing = !facts.settings().getFilter().isEmpty()
                && backlog.messages() == 0
                && totals.skipped() + backlog.skipped() == published;
        return new Symptoms(
                facts.settings(),
                status(),
                own,
                new SubscriptionReport.OtherNodes(
                        sum(ConsumerSummary::acked) - own.acked(),
                        sum(each -> each.nacked() + each.expiredDeadlines()) - own.nacked() - own.expiredDeadlines()),
                facts.untilExpiry(),
                facts.damage(),
                facts.scheduleDamage(),
                pause(),
                consumerSymptoms(),
                backoff(failures),
                blockedKey(failures),
                suspect(failures),
                matchedNothing ? published : 0,
                deadLetters(),
                facts.diskUse());
    }

    private Symptoms.@Nullable Pause pause() {
        Instant since = facts.pausedSince();
        if (since != null) {
            return new Symptoms.Pause(since, at.since(since.toEpochMilli()), null);
        }
        // With no message to probe with, a consumer cannot know whether its outage is over.
        return consumers.stream()
                .flatMap(summary -> Stream.ofNullable(summary.outage()))
                .filter(outage -> backlog.messages() > 0)
                .min(comparing(OutageReport::sinceMillis))
                .map(outage -> new Symptoms.Pause(
                        Instant.ofEpochMilli(outage.sinceMillis()), at.since(outage.sinceMillis()), outage.failure()))
                .orElse(null);
    }

    private Symptoms.Consumers consumerSymptoms() {
        List<ConsumerSummary> active =
                consumers.stream().filter(ConsumerSummary::active).toList();
        return new Symptoms.Consumers(
                active.isEmpty() && sum(ConsumerSummary::consumers) > 0,
                !active.isEmpty() && active.stream().allMatch(ConsumerSummary::full),
                active.stream().anyMatch(ConsumerSummary::waitsForMemory),
                sinceLatest(ConsumerSummary::lastAckMillis),
                sum(ConsumerSummary::expiredDeadlines),
                sinceLatest(ConsumerSummary::lastExpiredDeadlineMillis),
                longestRunning());
    }

    private Symptoms.@Nullable Running longestRunning() {
        return facts.partitions().stream()
                .flatMap(partition -> Stream.ofNullable(partition.oldestRunning())
                        .map(running -> new Symptoms.Running(
                                partition.messageId(running.offset()), at.since(at.toWall(running.startedAtMillis())))))
                .max(comparing(Symptoms.Running::time))
                .orElse(null);
    }

    private Symptoms.@Nullable Backoff backoff(Map<PartitionFacts, FailureSummary> failures) {
        long messages = 0;
        long until = at.elapsed();
        Symptoms.Failing worst = null;
        for (Map.Entry<PartitionFacts, FailureSummary> partition : failures.entrySet()) {
            FailureSummary.Backoff backoff = partition.getValue().backoff();
            if (backoff != null) {
                messages += backoff.messages();
                until = Math.max(until, backoff.untilMillis());
                Symptoms.Failing oldest = partition.getKey().failing(backoff.oldest());
                worst = worst == null || oldest.failedAttempts() > worst.failedAttempts() ? oldest : worst;
            }
        }
        return worst == null
                ? null
                : new Symptoms.Backoff(
                        messages, until > at.elapsed() ? Instant.ofEpochMilli(at.toWall(until)) : null, worst);
    }

    private static Symptoms.@Nullable BlockedKey blockedKey(Map<PartitionFacts, FailureSummary> failures) {
        int keys = 0;
        PartitionFacts worstPartition = null;
        FailureSummary.BlockedKeys worst = null;
        for (Map.Entry<PartitionFacts, FailureSummary> partition : failures.entrySet()) {
            FailureSummary.BlockedKeys blocked = partition.getValue().blockedKeys();
            keys += blocked == null ? 0 : blocked.keys();
            if (blocked != null && (worst == null || blocked.waiting() > worst.waiting())) {
                worstPartition = partition.getKey();
                worst = blocked;
            }
        }
        if (worstPartition == null || worst == null) {
            return null;
        }
        PubsubMessage head = worstPartition.find(worst.oldest());
        return head == null
                ? null
                : new Symptoms.BlockedKey(
                        head.getOrderingKey(), worstPartition.failing(worst.oldest()), worst.waiting(), keys - 1);
    }

    private static Symptoms.@Nullable Failing suspect(Map<PartitionFacts, FailureSummary> failures) {
        return failures.entrySet().stream()
                .filter(partition -> partition.getValue().suspect() != NONE)
                .findFirst()
                .map(partition ->
                        partition.getKey().failing(partition.getValue().suspect()))
                .orElse(null);
    }

    private Symptoms.@Nullable DeadLetters deadLetters() {
        long notReturned = totals.deadLettered() - totals.redriven();
        SubscriptionFacts.DeadLetterHolder holder = notReturned > 0 ? facts.deadLetterHolder() : null;
        return holder == null
                ? null
                : new Symptoms.DeadLetters(
                        Math.min(notReturned, holder.backlog()),
                        holder.subscription(),
                        notReturned != holder.backlog(),
                        holder.subscriptionsOfTopic() > 1);
    }

    private long sum(ToLongFunction<ConsumerSummary> figure) {
        return consumers.stream().mapToLong(figure).sum();
    }

    private @Nullable Duration sinceLatest(ToLongFunction<ConsumerSummary> wallTime) {
        long latest = consumers.stream().mapToLong(wallTime).max().orElse(0);
        return latest == 0 ? null : at.since(latest);
    }
}
