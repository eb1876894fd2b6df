package dev.serai.kafka;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** The stream of one partition from a {@link Membership}'s thread to its owner, which may be a few megabytes ahead. */
final class Feed {

    private static final long MAX_AHEAD_BYTES = 2 << 20;

    final TopicPartition partition;

    private final TopicEntry topic;
    private final Membership membership;
    private final BiConsumer<Page, LogPosition> owner;
    private final AtomicLong aheadBytes = new AtomicLong();
    private volatile boolean open = true;
    private volatile boolean held;
    private LogPosition position;

    Feed(
            TopicEntry topic,
            int partition,
            LogPosition position,
            Membership membership,
            BiConsumer<Page, LogPosition> owner) {
        this.topic = topic;
        this.partition = topic.partition(partition);
        this.position = position;
        this.membership = membership;
        this.owner = owner;
    }

    LogPosition position() {
        return position;
    }

    boolean isOpen() {
        return open;
    }

    boolean hasRoom() {
        return !held && aheadBytes.get() < MAX_AHEAD_BYTES;
    }

    void deliver(List<ConsumerRecord<byte[], byte[]>> records, LogPosition next) {
        Page page = Page.of(topic, position.offset(), next.offset(), records);
        position = next;
        aheadBytes.addAndGet(page.weight());
        owner.accept(page, next);
    }

    /** The owner is past a record. */
    void consumed(LogRecord record) {
        long ahead = aheadBytes.addAndGet(-record.weight());
        if (ahead < MAX_AHEAD_BYTES / 2 && ahead + record.weight() >= MAX_AHEAD_BYTES / 2) {
            membership.wake();
        }
    }

    void hold(boolean hold) {
        held = hold;
    }

    void close() {
        open = false;
    }
}
