package dev.serai.kafka.group;

import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.spi.LogEntry;
import dev.serai.broker.spi.MessageSource;
import dev.serai.kafka.client.GroupMember;
import dev.serai.kafka.client.LogReaders;
import dev.serai.kafka.client.PartitionFetch;
import dev.serai.kafka.client.RecordPage;
import dev.serai.kafka.progress.KafkaPartition;
import dev.serai.kafka.progress.LogTruncations;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.LogRecord;
import dev.serai.kafka.record.SubscriptionEntry;
import dev.serai.kafka.record.TopicEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads the messages of one owned partition. The group's consumer fetches them in order. One that has left the cache, in a long
 * backoff or behind a blocked key, is read again when its turn comes. For the delivery thread.
 */
final class PartitionReader implements MessageSource {

    private final ConsumedSubscription subscription;
    private final TopicEntry topic;
    private final KafkaPartition partition;
    private final SubscriptionPartition leases;
    private final PartitionTasks tasks;
    private final LogReaders readers;
    private final LogTruncations truncations;
    private final Executor threads;
    private final PartitionFetch fetch;
    private final RecordCache cache;
    private boolean readingAgain;
    private boolean truncated;

    /** It starts to fetch at once, from the end that the partition knows. */
    PartitionReader(
            ConsumedSubscription subscription,
            KafkaPartition partition,
            PartitionTasks tasks,
            GroupMember member,
            LogReaders readers,
            LogTruncations truncations,
            Executor threads) {
        this.subscription = subscription;
        this.partition = partition;
        this.tasks = tasks;
        this.readers = readers;
        this.truncations = truncations;
        this.threads = threads;
        topic = subscription.topic();
        leases = partition.leases();
        fetch = new PartitionFetch(
                topic,
                partition.number(),
                partition.end(),
                member,
                (page, next) -> tasks.submit(() -> fetched(page, next)));
        cache = new RecordCache(fetch);
        member.open(fetch);
    }

    @Override
    public @Nullable LogEntry read(long offset) {
        LogEntry entry = cache.find(offset);
        if (entry == null) {
            readAgain(offset);
        }
        return entry;
    }

    @Override
    public @Nullable LogEntry readWaiting(long offset) {
        return cache.kept(offset);
    }

    @Override
    public void taken(long offset) {
        cache.remove(offset);
    }

    @Override
    public void keep(LogEntry entry) {
        cache.keep(entry);
    }

    @Override
    public void forget(long offset) {
        cache.forget(offset);
    }

    /** Whether it has seen all below this offset, or as much as it has room for. */
    boolean hasCaughtUp(long end) {
        return !readingAgain && (partition.end().offset() >= end || !fetch.hasRoom());
    }

    /** Lets the fetch go on past messages that have left the backlog unread. */
    void skipRemoved() {
        cache.skipUnless(partition::isUnacked);
    }

    void setPaused(boolean paused) {
        fetch.setPaused(paused);
    }

    void close() {
        fetch.close();
    }

    private void fetched(RecordPage page, LogPosition next) {
        if (continuesTheLog(page)) {
            partition.extendTo(next);
            classify(page, cache::add, fetch::consumed);
        }
    }

    private void readAgain(long offset) {
        if (!readingAgain) {
            readingAgain = true;
            var unused = CompletableFuture.supplyAsync(() -> readers.read(topic, partition.number(), offset), threads)
                    .whenComplete((page, failure) -> {
                        if (failure == null) {
                            tasks.submit(() -> keepAll(page));
                        } else {
                            tasks.retryLater("a message cannot be read.", failure, () -> readingAgain = false);
                        }
                    });
        }
    }

    private void keepAll(RecordPage page) {
        if (continuesTheLog(page)) {
            readingAgain = false;
            List<LogRecord> wanted = new ArrayList<>();
            classify(page, wanted::add, unwanted -> {});
            cache.keepAll(wanted);
        }
    }

    /** If a record has taken the place of a lost one, nothing more is read until the next generation. */
    private boolean continuesTheLog(RecordPage page) {
        for (LogRecord record : page.records()) {
            if (!truncated && (record.offset() < page.from() || partition.end().isContradictedBy(record))) {
                truncated = true;
                fetch.close();
                repair(record.offset());
            }
        }
        return !truncated;
    }

    private void repair(long offset) {
        SubscriptionEntry entry = subscription.entry();
        var unused = CompletableFuture.runAsync(
                        () -> truncations.repair(entry, topic, partition.number(), offset), threads)
                .whenComplete((done, failure) -> {
                    if (failure != null) {
                        tasks.retryLater(
                                "Kafka has lost messages, and it cannot go back yet.", failure, () -> repair(offset));
                    }
                });
    }

    /** Removes what a page shows to be missing or not for this subscription, and passes on each record as wanted or not. */
    private void classify(RecordPage page, Consumer<LogRecord> wanted, Consumer<LogRecord> unwanted) {
        long expected = page.from();
        for (LogRecord record : page.records()) {
            expireMissing(expected, record.offset());
            expected = record.offset() + 1;
            if (!partition.isUnacked(record.offset())) {
                unwanted.accept(record);
            } else if (subscription.entry().receives(record)) {
                wanted.accept(record);
            } else {
                leases.skip(record.offset());
                unwanted.accept(record);
            }
        }
        expireMissing(expected, page.to());
    }

    private void expireMissing(long from, long to) {
        // A page that was read again can reach past what the partition knows of the log.
        long end = Math.min(to, partition.end().offset());
        long gone = from < end ? leases.expireLost(from, end, subscription.now()) : 0;
        if (gone > 0) {
            tasks.warn("Kafka has no record at " + gone + " unacked offset(s) from " + from
                    + " on, which count as expired. Let only Serai write or delete there.");
        }
    }
}
