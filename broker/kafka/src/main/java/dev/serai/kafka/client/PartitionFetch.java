package dev.serai.kafka.client;

import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.LogRecord;
import dev.serai.kafka.record.TopicEntry;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Passes one partition's records from a {@link GroupMember}'s thread to its owner, and stays a few megabytes ahead at
 * most.
 */
public final class PartitionFetch {

    private static final long MAX_AHEAD_BYTES = 2 << 20;

    final TopicPartition partition;

    private final TopicEntry topic;
    private final GroupMember member;
    private final BiConsumer<RecordPage, LogPosition> owner;
    private final AtomicLong aheadBytes = new AtomicLong();
    private volatile boolean open = true;
    private volatile boolean paused;
    private LogPosition position;

    public PartitionFetch(
            TopicEntry topic,
            int partition,
            LogPosition position,
            GroupMember member,
            BiConsumer<RecordPage, LogPosition> owner) {
        this.topic = topic;
        this.partition = topic.partition(partition);
        this.position = position;
        this.member = member;
        this.owner = owner;
    }

    LogPosition position() {
        return position;
    }

    boolean isOpen() {
        return open;
    }

    /** Whether the member should fetch more: it is not paused, and not too far ahead of the owner. */
    public boolean hasRoom() {
        return !paused && aheadBytes.get() < MAX_AHEAD_BYTES;
    }

    void deliver(List<ConsumerRecord<byte[], byte[]>> records, LogPosition next) {
        RecordPage page = RecordPage.of(topic, position.offset(), next.offset(), records);
        position = next;
        aheadBytes.addAndGet(page.weight());
        owner.accept(page, next);
    }

    /** The owner has finished with a record, which no longer counts as fetched ahead. */
    public void consumed(LogRecord record) {
        long ahead = aheadBytes.addAndGet(-LogRecord.weightOf(record));
        if (ahead < MAX_AHEAD_BYTES / 2 && ahead + LogRecord.weightOf(record) >= MAX_AHEAD_BYTES / 2) {
            member.wake();
        }
    }

    public void setPaused(boolean paused) {
        this.paused = paused;
    }

    public void close() {
        open = false;
    }
}
