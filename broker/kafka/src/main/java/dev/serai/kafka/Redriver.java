package dev.serai.kafka;

import com.google.common.primitives.ImmutableLongArray;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.DistinctMessages;
import dev.serai.broker.internal.rules.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.OffsetSpec;

/** One redrive. Each page of letters is returned before it is dropped, so a failure may double some, and loses none. */
final class Redriver {

    private final Node node;
    private final Inspector inspector;
    private final Filter filter;
    private final boolean dryRun;
    private final SubscriptionEntry target;
    private final Standing targetStanding;
    private final DistinctMessages distinct;
    private final Standing holder;
    private final BacklogReader backlog;
    private long returned;
    private long inFlight;

    Redriver(Node node, Redrive request) {
        Names.checkSubscription(request.subscription());
        if (request.from() != null) {
            Names.checkSubscription(request.from());
        }
        this.node = node;
        filter = Filter.parse(request.filter());
        dryRun = request.dryRun();
        inspector = new Inspector(node);
        Catalog catalog = inspector.settledCatalog();
        targetStanding = inspector.look(catalog, request.subscription());
        target = targetStanding.entry();
        target.checkAttached();
        List<Subscription> candidates = Stream.ofNullable(
                        catalog.topics.find(DeadLetterRules.topicOf(target.settings())))
                .flatMap(catalog::attachedTo)
                .map(SubscriptionEntry::settings)
                .toList();
        holder = inspector.look(catalog, DeadLetterRules.holder(target.settings(), request.from(), candidates));
        holder.entry().checkAttached();
        backlog = new BacklogReader(
                node.readers,
                targetStanding,
                targetStanding.partitions().stream().map(Partition::backlog).toList());
        distinct = new DistinctMessages(backlog::published, targetStanding.expiredUpToMillis());
    }

    Redrive.Result run() {
        for (int p = 0; p < target.partitions() && !dryRun; p++) {
            backlog.forEachRedriven(p, record -> {
                if (target.receives(record)) {
                    distinct.add(record.message().decodeUnderFirstId());
                }
            });
        }
        for (Partition partition : holder.partitions()) {
            Scan scan = new Scan(node.readers, holder, partition);
            while (scan.hasMore()) {
                redrive(partition, scan.page());
            }
        }
        return new Redrive.Result(holder.entry().name(), returned, inFlight);
    }

    private void redrive(Partition partition, List<LogRecord> page) {
        List<PubsubMessage> originals = new ArrayList<>();
        List<Ticket> letters = new ArrayList<>();
        for (LogRecord record : page) {
            PubsubMessage letter = record.message().decode();
            if (!DeadLetterRules.returnsTo(target.settings(), holder.entry().settings(), letter)
                    || !filter.matches(letter.getAttributesMap())) {
                continue;
            }
            if (holder.isInFlight(partition, record.offset())) {
                inFlight++;
            } else {
                PubsubMessage original = DeadLetterRules.original(target.settings(), letter);
                if (!dryRun && (distinct.add(original) || mayStillRemoveItsSource(record))) {
                    originals.add(original);
                }
                letters.add(Ticket.of(record.offset()));
            }
        }
        if (!dryRun && !letters.isEmpty()) {
            if (!originals.isEmpty()) {
                append(originals);
            }
            if (node.topology.current().hasRetired(target.slot(0))) {
                throw new BrokerException(
                        Code.ABORTED,
                        "The redrive stopped after " + returned + " message(s), because " + target.name()
                                + " was deleted or moved.");
            }
            inspector.post(List.of(
                    Order.removing(partition, Order.Kind.DROP, letters),
                    Order.of(target.slot(0), Order.Kind.REDRIVEN, letters.size())));
        }
        returned += letters.size();
    }

    /** A letter is durable before its message leaves the backlog, so the message that seems to be there may be going. */
    private boolean mayStillRemoveItsSource(LogRecord letter) {
        LogRecord.Source source = letter.source();
        return source == null
                || targetStanding.partitions().stream()
                        .anyMatch(each -> each.slot.equals(source.slot()) && each.owes(source.offset()));
    }

    private void append(List<PubsubMessage> originals) {
        TopicEntry topic = targetStanding.topic();
        List<String> ids = Failures.await(node.appender.append(topic, originals, LogRecord.redrivenTo(target.id())));
        ImmutableLongArray starts = node.cluster.offsets(topic, OffsetSpec.earliest());
        Failures.await(node.topology.edit(draft -> {
            if (draft.catalog.subscriptionById(target.id()) != null) {
                draft.catalog.put(draft.catalog.topicById(topic.id()).withRedriven(ids, starts));
            }
        }));
    }
}
