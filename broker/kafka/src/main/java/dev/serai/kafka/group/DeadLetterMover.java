package dev.serai.kafka.group;

import dev.serai.broker.internal.deadletter.DeadLetterLog;
import dev.serai.broker.spi.DeadLetterSink;
import dev.serai.broker.spi.SubscriptionHost;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.concurrent.PendingFutures;
import dev.serai.kafka.publish.DeadLetterPublisher;
import dev.serai.kafka.record.TopicEntry;

/** Moves the dead letters of one subscription. The result is a command, since the partition may have a new owner by then. */
final class DeadLetterMover implements DeadLetterSink {

    /** With this much of dead letters unconfirmed, nothing more is delivered. */
    private static final long MAX_UNCONFIRMED_BYTES = 32 << 20;

    private static final int OVERHEAD_BYTES = 4 << 10;

    private final SubscriptionHost host;
    private final TopicEntry topic;
    private final DeadLetterPublisher publisher;
    private final PendingFutures writes;
    private final DeadLetterLog log = new DeadLetterLog();
    private long unconfirmedBytes;

    DeadLetterMover(SubscriptionHost host, TopicEntry topic, DeadLetterPublisher publisher, PendingFutures writes) {
        this.host = host;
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
        writes.add(publisher
                .publish(host.settings(), topic, request)
                .whenComplete((ids, failure) -> host.submit(() -> {
                    unconfirmedBytes -= bytes;
                    if (failure != null) {
                        String messageId = topic.messageId(
                                request.partition().number(), request.delivery().offset());
                        log.failed(host.settings(), messageId, KafkaFailures.of(failure), host.now());
                    }
                    host.forward(request.partition(), request.result(failure == null));
                })));
    }
}
