package dev.serai.kafka;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.text.LogThrottle;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes dead letters, in the order in which they are given, to where they will be kept. */
final class DeadLetters {

    private static final Logger LOG = LoggerFactory.getLogger(DeadLetters.class);

    private final Topology topology;
    private final Appender appender;
    private final Batcher<Runnable> inOrder;
    private final LogThrottle movedNotice = new LogThrottle(Duration.ofSeconds(10));

    DeadLetters(Topology topology, Appender appender, Executor threads) {
        this.topology = topology;
        this.appender = appender;
        inOrder = new Batcher<>(threads, tasks -> tasks.forEach(Runnable::run));
    }

    /** Completes once the letter is durable, and only then may the original go. The supplier may block. */
    CompletableFuture<List<String>> publish(
            Subscription source, Slot slot, Supplier<LogRecord> original, int attempts, String reason) {
        return CompletableFuture.completedFuture(original)
                .thenComposeAsync(record -> send(source, slot, record.get(), attempts, reason), inOrder::add);
    }

    private CompletableFuture<List<String>> send(
            Subscription source, Slot slot, LogRecord original, int attempts, String reason) {
        PubsubMessage letter =
                DeadLetterRules.letter(source, original.message().decodeUnderFirstId(), attempts, reason);
        String name = DeadLetterRules.topicOf(source);
        TopicEntry topic = topology.consult(catalog -> catalog.topics.get(name));
        if (!topic.holdsDeadLetters() || !topology.latest().wouldReceive(topic, letter)) {
            Failures.await(topology.change(draft -> draft.keep(name, letter)))
                    .ifPresent(keeper -> LOG.warn(
                            "No subscription would receive a dead letter in {}, so {} was created to keep it.",
                            name,
                            keeper));
            topic = topology.latest().topics.get(name);
        }
        if (movedNotice.allows(BrokerClock.SYSTEM.elapsedMillis())) {
            LOG.info(
                    "Message {} of {} goes to {} after {} attempt(s).",
                    original.message().id(),
                    Names.id(source.getName()),
                    Names.id(name),
                    attempts);
        }
        return appender.append(topic, List.of(letter), new LogRecord.Source(slot, original.offset()).headers());
    }
}
