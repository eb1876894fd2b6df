package dev.serai.kafka.admin;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.message.MessageIds;
import dev.serai.broker.internal.rules.AdminRules;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.status.Symptoms;
import dev.serai.broker.spi.DeadLetterSink;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.fetch.LogReader;
import dev.serai.kafka.progress.KafkaPartition;
import dev.serai.kafka.publish.DeadLetterPublisher;
import dev.serai.kafka.record.LogRecord;
import dev.serai.kafka.record.TopicEntry;
import java.util.List;
import java.util.Optional;

/** Dead-letters one message because an operator asks for it. It blocks. */
public final class OperatorDeadLetters {

    private final SubscriptionInspector inspector;
    private final TopologyTopic topology;
    private final DeadLetterPublisher publisher;

    public OperatorDeadLetters(SubscriptionInspector inspector, TopologyTopic topology, DeadLetterPublisher publisher) {
        this.inspector = inspector;
        this.topology = topology;
        this.publisher = publisher;
    }

    void deadLetter(String subscription, String messageId, LogReader reader) {
        SubscriptionView view = inspector.viewAttached(inspector.currentCatalog(), subscription);
        TopicEntry topic = view.topic();
        Integer number = topic.partitionOf(messageId);
        if (number == null) {
            throw AdminRules.noSuchMessage(subscription);
        }
        KafkaPartition partition = view.partitions().get(number);
        long offset = MessageIds.offsetOf(topic.idPrefix(number), messageId);
        LogRecord record = Optional.of(offset)
                .filter(partition::isUnacked)
                .flatMap(unacked -> reader.find(topic, number, unacked))
                .filter(view.entry()::receives)
                .orElseThrow(() -> AdminRules.noSuchMessage(subscription));
        // The letter takes memory of its own, which it may have to wait for.
        reader.close();
        Subscription source = view.entry().settings();
        if (!source.hasDeadLetterPolicy()) {
            createIfMissing(DeadLetterRules.topicOf(source));
        }
        Symptoms.Failing history = partition.failing(offset, view.at());
        DeliveryId message = DeliveryId.ofMessage(offset);
        KafkaFailures.await(publisher.publish(
                source,
                topic,
                new DeadLetterSink.Request(
                        partition.id(),
                        message,
                        history.failedAttempts(),
                        DeadLetterRules.operatorReason(history.lastError()),
                        record.size(),
                        record.message())));
        inspector.post(List.of(partition.removal(
                PartitionCommand.of(PartitionCommand.Kind.DEAD_LETTERED_BY_OPERATOR, List.of(message)))));
    }

    private void createIfMissing(String topic) {
        KafkaFailures.await(topology.edit(draft -> draft.createTopicIfMissing(topic)));
    }
}
