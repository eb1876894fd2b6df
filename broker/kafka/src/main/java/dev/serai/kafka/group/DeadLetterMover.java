package dev.serai.kafka.group;

import dev.serai.broker.internal.deadletter.DeadLetterLog;
import dev.serai.broker.spi.DeadLetterSink;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.publish.DeadLetterPublisher;
import dev.serai.kafka.record.TopicEntry;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Moves the dead letters of one subscription. The result is a command, since the partition may have a new owner by then. */
final class DeadLetterMover implements DeadLetterSink {

    /** With this much of dead letters unconfirmed, nothing more is delivered. */
    private static final long MAX_UNCONFIRMED_BYTES = 4 << 20;

    private static final int OVERHEAD_BYTES = 4 << 10;

    private final ConsumedSubscription subscription;
    private final TopicEntry topic;
    private final DeadLetterPublisher publisher;
    private final Consumer<CompletableFuture<?>> writes;
    private final DeadLetterLog log = new DeadLetterLog();
    private long unconfirmedBytes;

    DeadLetterMover(
            ConsumedSubscription subscription,
            TopicEntry topic,
            DeadLetterPublisher publisher,
            Consumer<CompletableFuture<?>> writes) {
        this.subscription = subscription;
        this.topic = topic;
        this.publisher = publisher;
        this.writes = writes;
    }

    boolean isFull() {
        return unconfirmedBytes >= MAX_UNCONFIRMED_BYTES;
    }

    @Override
    public void move(Request request) {
        long bytes = Math.max(0L, request.size()) + OVERHEAD_BYTES;
        unconfirmedBytes += bytes;
        // The publisher may let go of the message, so the callback must not keep it.
        Request sent = request.withoutMessage();
        writes.accept(publisher
                .publish(subscription.settings(), topic, request)
                .whenComplete((ids, failure) -> subscription.submit(() -> {
                    unconfirmedBytes -= bytes;
                    if (failure != null) {
                        String messageId = topic.messageId(
                                sent.partition().number(), sent.delivery().offset());
                        log.failed(subscription.settings(), messageId, KafkaFailures.of(failure));
                    }
                    subscription.send(sent.partition(), sent.result(failure == null));
                })));
    }
}
