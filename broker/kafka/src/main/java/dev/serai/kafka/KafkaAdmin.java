package dev.serai.kafka;

import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.admin.Admin;
import dev.serai.broker.admin.AttachedBridge;
import dev.serai.broker.admin.BridgeReport;
import dev.serai.broker.admin.Overview;
import dev.serai.broker.admin.PeekedMessage;
import dev.serai.broker.admin.QuarantinedRecord;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.admin.SubscriptionReport;
import dev.serai.broker.internal.admin.AttachedBridges;
import dev.serai.broker.internal.admin.Symptoms;
import dev.serai.broker.internal.message.MessageIds;
import dev.serai.broker.internal.rules.AdminRules;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.Names;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** {@link Admin} for the whole cluster, from any node. It reads the ledger and the topics, and changes things by {@link Order}. */
final class KafkaAdmin implements Admin {

    private static final long MAX_PEEK_BYTES = 4 << 20;

    private final Node node;
    private final Inspector inspector;
    private final AttachedBridges bridges = new AttachedBridges();

    KafkaAdmin(Node node) {
        this.node = node;
        inspector = new Inspector(node);
    }

    @Override
    public CompletableFuture<Overview> overview(String project) {
        return node.calls.supply(() -> {
            Names.checkProject(project);
            Examination examination = new Examination(node);
            List<SubscriptionEntry> subscriptions =
                    examination.catalog().subscriptions.in(project).toList();
            examination.include(subscriptions);
            List<BridgeReport> reports = bridges.reports();
            return new Overview(
                    node.pulse.health(),
                    null,
                    examination.topics(examination.catalog().topics.in(project).toList()),
                    subscriptions.stream()
                            .map(entry -> examination.report(entry, reports))
                            .toList(),
                    reports.stream()
                            .filter(bridge -> AdminRules.isIn(project, bridge))
                            .toList());
        });
    }

    @Override
    public CompletableFuture<SubscriptionReport> why(String subscription) {
        return node.calls.supply(() -> {
            Names.checkSubscription(subscription);
            Examination examination = new Examination(node);
            return examination.report(examination.catalog().subscriptions.get(subscription), bridges.reports());
        });
    }

    @Override
    public CompletableFuture<List<PeekedMessage>> peek(String subscription, int max) {
        return node.calls.supply(() -> {
            AdminRules.checkPage(max);
            Standing standing = look(subscription);
            List<PeekedMessage> oldest = new ArrayList<>();
            for (Partition partition : standing.partitions()) {
                oldest.addAll(front(standing, partition, max));
                oldest.sort(Comparator.comparing(peeked -> peeked.message().getPublishTime(), Timestamps.comparator()));
                oldest.subList(fitting(oldest, max), oldest.size()).clear();
            }
            return oldest;
        });
    }

    @Override
    public CompletableFuture<Redrive.Result> redrive(Redrive request) {
        return node.calls.supply(() -> new Redriver(node, request).run());
    }

    @Override
    public CompletableFuture<Void> deadLetter(String subscription, String messageId) {
        return node.calls.run(() -> {
            Standing standing = look(subscription);
            for (Partition partition : standing.partitions()) {
                long offset = MessageIds.offsetOf(standing.topic().idPrefix(partition.slot.partition()), messageId);
                Optional<LogRecord> found = offset >= 0 && partition.owes(offset)
                        ? node.readers
                                .find(standing.topic(), partition.slot.partition(), offset)
                                .filter(standing.entry()::receives)
                        : Optional.empty();
                if (found.isPresent()) {
                    setAside(standing, partition, found.get());
                    return;
                }
            }
            throw AdminRules.noSuchMessage(subscription);
        });
    }

    @Override
    public CompletableFuture<Void> backup(String directory) {
        return CompletableFuture.failedFuture(
                Failures.unsupported("backup", "it has no data directory, so rely on Kafka's replication"));
    }

    @Override
    public CompletableFuture<List<QuarantinedRecord>> quarantine(String bridge, String after, int max) {
        return node.calls.supply(() -> {
            AdminRules.checkPage(max);
            return bridges.named(bridge).quarantine(after, max);
        });
    }

    @Override
    public List<BridgeReport> attachedBridges() {
        return bridges.reports();
    }

    @Override
    public Attachment attach(AttachedBridge bridge) {
        return bridges.attach(bridge);
    }

    private Standing look(String subscription) {
        Names.checkSubscription(subscription);
        Standing standing = inspector.look(inspector.settledCatalog(), subscription);
        standing.entry().checkAttached();
        return standing;
    }

    private List<PeekedMessage> front(Standing standing, Partition partition, int max) {
        List<PeekedMessage> front = new ArrayList<>();
        Scan scan = new Scan(node.readers, standing, partition);
        while (scan.hasMore() && front.size() < max && fitting(front, max) == front.size()) {
            scan.page().stream().limit(max).forEach(record -> {
                Symptoms.Failing failing = partition.failing(standing.topic(), record.offset(), standing.at());
                front.add(new PeekedMessage(
                        record.message().decode(),
                        standing.isInFlight(partition, record.offset()),
                        failing.failedAttempts(),
                        failing.lastError()));
            });
        }
        return front;
    }

    /** How many of the first messages one answer may hold. */
    private static int fitting(List<PeekedMessage> messages, int max) {
        long bytes = 0;
        for (int count = 0; count < messages.size(); count++) {
            bytes += messages.get(count).message().getSerializedSize();
            if (count == max || (count > 0 && bytes > MAX_PEEK_BYTES)) {
                return count;
            }
        }
        return messages.size();
    }

    private void setAside(Standing standing, Partition partition, LogRecord record) {
        Subscription source = standing.entry().settings();
        if (!source.hasDeadLetterPolicy()) {
            Topic topic =
                    Topic.newBuilder().setName(DeadLetterRules.topicOf(source)).build();
            Failures.await(node.topology.edit(draft -> {
                if (!draft.catalog.topics.contains(topic.getName())) {
                    draft.createTopic(topic);
                }
            }));
        }
        Symptoms.Failing failing = partition.failing(standing.topic(), record.offset(), standing.at());
        Failures.await(node.deadLetters.publish(
                source,
                partition.slot,
                () -> record,
                failing.failedAttempts(),
                DeadLetterRules.setAside(failing.lastError())));
        inspector.post(List.of(Order.removing(partition, Order.Kind.SET_ASIDE, List.of(Ticket.of(record.offset())))));
    }
}
