package dev.serai.kafka.publish;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.deadletter.DeadLetterLog;
import dev.serai.broker.internal.message.StoredMessage;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.spi.DeadLetterSink;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.client.LogReaders;
import dev.serai.kafka.concurrent.Batcher;
import dev.serai.kafka.record.LogRecord;
import dev.serai.kafka.record.TopicEntry;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Publishes dead letters, in the order in which they are given, and creates a subscription if none would receive one.
 */
public final class DeadLetterPublisher {

    private final TopologyTopic topology;
    private final LogAppender appender;
    private final LogReaders readers;
    private final Batcher<Runnable> inOrder;
    private final DeadLetterLog log = new DeadLetterLog();

    public DeadLetterPublisher(TopologyTopic topology, LogAppender appender, LogReaders readers, Executor threads) {
        this.topology = topology;
        this.appender = appender;
        this.readers = readers;
        inOrder = new Batcher<>(threads, tasks -> tasks.forEach(Runnable::run));
    }

    /** Completes once the letter is durable, and only then may the original go. It does not block. */
    public CompletableFuture<List<String>> publish(
            Subscription source, TopicEntry sourceTopic, DeadLetterSink.Request request) {
        return CompletableFuture.completedFuture(request)
                .thenComposeAsync(each -> send(source, original(sourceTopic, each), each), inOrder::add);
    }

    private StoredMessage original(TopicEntry topic, DeadLetterSink.Request request) {
        return request.message() != null
                ? request.message()
                : readers.find(
                                topic,
                                request.partition().number(),
                                request.delivery().offset())
                        .orElseThrow(() -> new BrokerException(Code.NOT_FOUND, "Kafka no longer has the message."))
                        .message();
    }

    private CompletableFuture<List<String>> send(
            Subscription source, StoredMessage original, DeadLetterSink.Request request) {
        PubsubMessage letter =
                DeadLetterRules.letter(source, original.decodeUnderFirstId(), request.attempts(), request.reason());
        String name = DeadLetterRules.topicOf(source);
        TopicEntry topic = topology.consult(catalog -> catalog.topic(name));
        if (!topic.holdsDeadLetters() || !topology.latest().wouldReceive(topic, letter)) {
            KafkaFailures.await(topology.change(draft -> draft.keepDeadLetter(name, letter)))
                    .ifPresent(created -> DeadLetterLog.keepingSubscriptionCreated(name, created));
            topic = topology.latest().topic(name);
        }
        log.moved(source, original.id(), request.attempts(), BrokerClock.SYSTEM.elapsedMillis());
        return appender.append(
                topic,
                List.of(letter),
                new LogRecord.Source(request.partition(), request.delivery().offset()).headers());
    }
}
