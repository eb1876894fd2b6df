package dev.serai.kafka.admin;

import com.google.common.primitives.ImmutableLongArray;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.internal.deadletter.DistinctMessages;
import dev.serai.broker.internal.deadletter.RedriveJob;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.kafka.catalog.KafkaCatalog;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.fetch.LogReader;
import dev.serai.kafka.progress.KafkaPartition;
import dev.serai.kafka.publish.LogAppender;
import dev.serai.kafka.record.LogRecord;
import dev.serai.kafka.record.PostedCommand;
import dev.serai.kafka.record.SubscriptionEntry;
import dev.serai.kafka.record.TopicEntry;
import java.util.List;
import org.apache.kafka.clients.admin.OffsetSpec;

/**
 * Runs a {@link RedriveJob}, a page at a time. The messages of a page are published before their letters are removed,
 * so a failure may double some, and loses none. It blocks.
 */
public final class Redriver {

    private final SubscriptionInspector inspector;
    private final KafkaCluster cluster;
    private final TopologyTopic topology;
    private final LogAppender appender;

    public Redriver(
            SubscriptionInspector inspector, KafkaCluster cluster, TopologyTopic topology, LogAppender appender) {
        this.inspector = inspector;
        this.cluster = cluster;
        this.topology = topology;
        this.appender = appender;
    }

    Redrive.Result redrive(Redrive request, LogReader reader) {
        RedriveJob.check(request);
        KafkaCatalog catalog = inspector.currentCatalog();
        SubscriptionView target = inspector.viewAttached(catalog, request.subscription());
        Subscription settings = target.entry().settings();
        List<Subscription> candidates = catalog.attachedTo(DeadLetterRules.topicOf(settings))
                .map(SubscriptionEntry::settings)
                .toList();
        SubscriptionView holder =
                inspector.viewAttached(catalog, DeadLetterRules.holder(settings, request.from(), candidates));
        RedriveJob job = new RedriveJob(
                request, settings, holder.entry().settings(), backlogOf(target, request.dryRun(), reader));
        PartitionId firstOfTarget = target.entry().partitionId(0);
        for (KafkaPartition partition : holder.partitions()) {
            BacklogScan scan = new BacklogScan(reader, holder, partition);
            while (scan.hasMore()) {
                for (LogRecord letter : scan.page()) {
                    job.consider(
                            letter,
                            holder.isInFlight(partition, letter.offset()),
                            originalMayBeLeaving(letter, target));
                }
                job.endBatch((originals, forHolder, forTarget) -> {
                    append(target, originals);
                    if (topology.current().isObsolete(firstOfTarget)) {
                        throw job.aborted(settings.getName() + " was deleted or moved");
                    }
                    inspector.post(List.of(partition.removal(forHolder), new PostedCommand(firstOfTarget, forTarget)));
                });
            }
        }
        return job.result();
    }

    /** A dry run adds no message, and so need not know which were redriven before. */
    private static DistinctMessages backlogOf(SubscriptionView target, boolean dryRun, LogReader reader) {
        RedrivenRecords records = new RedrivenRecords(
                reader,
                target,
                target.partitions().stream().map(KafkaPartition::backlog).toList());
        DistinctMessages distinct = new DistinctMessages(records::published, target.expiredUpToMillis());
        for (int number = 0; number < target.entry().partitions() && !dryRun; number++) {
            records.forEachRedriven(number, record -> {
                if (target.entry().receives(record)) {
                    distinct.add(record.message().decodeUnderFirstId());
                }
            });
        }
        return distinct;
    }

    /**
     * A letter is durable before its message leaves the backlog, so the message that seems to be there may be going.
     */
    private static boolean originalMayBeLeaving(LogRecord letter, SubscriptionView target) {
        LogRecord.Source source = letter.source();
        return source == null
                || target.partitions().stream()
                        .anyMatch(each -> each.id().equals(source.partition()) && each.isUnacked(source.offset()));
    }

    private void append(SubscriptionView target, List<PubsubMessage> originals) {
        if (originals.isEmpty()) {
            return;
        }
        TopicEntry topic = target.topic();
        long targetId = target.entry().id();
        List<String> ids = KafkaFailures.await(appender.append(topic, originals, LogRecord.redrivenTo(targetId)));
        ImmutableLongArray starts = cluster.offsets(topic, OffsetSpec.earliest());
        KafkaFailures.await(topology.edit(draft -> draft.recordRedrive(targetId, ids, starts)));
    }
}
