package dev.serai.kafka;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.filter.Filter;
import dev.serai.broker.rules.DeadLetterRules;
import dev.serai.broker.rules.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** One redrive. Each page of letters is returned before it is dropped, so a failure may double some, and loses none. */
final class Redriver {

    private final Node node;
    private final Inspector inspector;
    private final Filter filter;
    private final boolean dryRun;
    private final SubscriptionEntry target;
    private final TopicEntry targetTopic;
    private final Standing holder;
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
        target = catalog.subscriptions.get(request.subscription());
        target.checkAttached();
        targetTopic = catalog.topicById(target.topicId());
        List<Subscription> candidates = Stream.ofNullable(
                        catalog.topics.find(DeadLetterRules.topicOf(target.settings())))
                .flatMap(catalog::attachedTo)
                .map(SubscriptionEntry::settings)
                .toList();
        holder = inspector.look(catalog, DeadLetterRules.holder(target.settings(), request.from(), candidates));
        holder.entry().checkAttached();
    }

    Redrive.Result run() {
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
                originals.add(DeadLetterRules.original(target.settings(), letter));
                letters.add(Ticket.of(record.offset()));
            }
        }
        if (!dryRun && !letters.isEmpty()) {
            Failures.await(node.appender.append(targetTopic, originals, target.id()));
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
}
