package dev.serai.kafka.publish;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.deadletter.DeadLetterLog;
import dev.serai.broker.internal.memory.MemoryAccount;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.internal.memory.Reservation;
import dev.serai.broker.internal.message.StoredMessage;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.spi.DeadLetterSink;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.concurrent.Batcher;
import dev.serai.kafka.fetch.LogReader;
import dev.serai.kafka.fetch.LogReaders;
import dev.serai.kafka.record.LogRecord;
import dev.serai.kafka.record.TopicEntry;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Publishes dead letters, and creates a subscription if none would receive one. Each dead-letter topic gets its letters
 * in the order in which they are given, and a slow one holds up no other.
 */
public final class DeadLetterPublisher {

    private final TopologyTopic topology;
    private final LogAppender appender;
    private final LogReaders readers;
    private final MemoryAccount waiting;
    private final MemoryAccount sending;

    /** By the name of each dead-letter topic. Its thread keeps a queue from being collected while it has work. */
    private final LoadingCache<String, Batcher<Runnable>> queues;

    private final DeadLetterLog log = new DeadLetterLog();

    public DeadLetterPublisher(
            TopologyTopic topology, LogAppender appender, LogReaders readers, MemoryBudget budget, Executor threads) {
        this.topology = topology;
        this.appender = appender;
        this.readers = readers;
        waiting = budget.newAccount(MemoryUse.READS);
        // A consumer at any depth may be waiting for the message that comes after a dead letter.
        sending = budget.newAccountOutsideDepths(MemoryUse.DELIVERY);
        queues = CacheBuilder.newBuilder()
                .weakValues()
                .build(CacheLoader.from(() -> new Batcher<>(threads, tasks -> tasks.forEach(Runnable::run))));
    }

    /** Completes once the letter is durable, and only then may the original go. It does not block. */
    public CompletableFuture<List<String>> publish(
            Subscription source, TopicEntry sourceTopic, DeadLetterSink.Request request) {
        Reservation memory = waiting.newReservation();
        // With no memory to wait in, the message is read again when its turn comes.
        DeadLetterSink.Request queued =
                request.message() == null || memory.tryGrow(request.size()) ? request : request.withoutMessage();
        return CompletableFuture.completedFuture(queued)
                .thenComposeAsync(
                        each -> readAndSend(source, sourceTopic, each),
                        queues.getUnchecked(DeadLetterRules.topicOf(source))::add)
                .whenComplete((ids, failure) -> memory.close());
    }

    private CompletableFuture<List<String>> readAndSend(
            Subscription source, TopicEntry topic, DeadLetterSink.Request request) {
        try (LogReader reader = readers.newReader();
                Reservation letter = sending.newReservation()) {
            StoredMessage original = original(reader, topic, request);
            letter.awaitGrowth(original.size());
            return send(source, original, request);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BrokerException(Code.CANCELLED, "Interrupted while waiting for memory.", e);
        }
    }

    private static StoredMessage original(LogReader reader, TopicEntry topic, DeadLetterSink.Request request) {
        return request.message() != null
                ? request.message()
                : reader.find(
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
        log.moved(source, original.id(), request.attempts());
        return appender.append(
                topic,
                List.of(letter),
                new LogRecord.Source(request.partition(), request.delivery().offset()).headers());
    }
}
