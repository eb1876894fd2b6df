package dev.serai.kafka.group;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.spi.LogEntry;
import dev.serai.broker.spi.MessageSource;
import dev.serai.kafka.fetch.LogCursor;
import dev.serai.kafka.fetch.LogReaders;
import dev.serai.kafka.fetch.RecordPage;
import dev.serai.kafka.fetch.ReservedPage;
import dev.serai.kafka.progress.KafkaPartition;
import dev.serai.kafka.progress.LogTruncations;
import dev.serai.kafka.record.LogRecord;
import dev.serai.kafka.record.SubscriptionEntry;
import dev.serai.kafka.record.TopicEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Reads the messages of one owned partition. One cursor fetches them in order. A message that has left the cache, in a long
 * backoff or behind a blocked key, is read again by another when its turn comes. For the delivery thread.
 */
final class PartitionReader implements MessageSource, LogCursor.Listener {

    /** With this much fetched ahead, it stops until half is left. */
    private static final long MAX_AHEAD_BYTES = 2 << 20;

    private static final long ROOM_UNKNOWN = -1;

    private final ConsumedSubscription subscription;
    private final TopicEntry topic;
    private final KafkaPartition partition;
    private final SubscriptionPartition leases;
    private final PartitionTasks tasks;
    private final LogReaders readers;
    private final LogTruncations truncations;
    private final Executor threads;
    private final ReadMemory memory;
    private final RecordCache cache;
    private final LogCursor cursor;
    private @Nullable LogCursor readingAgain;

    /** Where the cursor's next page begins. */
    private long fetchedUpTo;

    /** What the cursor was last told. */
    private long room = ROOM_UNKNOWN;

    private boolean full;
    private boolean paused;
    private boolean truncated;

    /** From the first {@link #adjustFetches} on, it fetches from the end that the partition knows now. */
    PartitionReader(
            ConsumedSubscription subscription,
            KafkaPartition partition,
            PartitionTasks tasks,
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
        memory = subscription.readMemory();
        cache = new RecordCache(memory.account().newReservation());
        fetchedUpTo = partition.end().offset();
        cursor = readers.follow(topic, partition.number(), partition.end(), memory.account(), this);
    }

    @Override
    public @Nullable LogEntry read(long offset) {
        LogEntry entry = cache.find(offset);
        boolean isComing = offset >= fetchedUpTo && !paused;
        if (entry == null && !isComing && readingAgain == null && !truncated && !memory.isSuspended()) {
            cache.makeRoomToReadAgain();
            readingAgain = readers.readPage(topic, partition.number(), offset, memory.account(), this);
        }
        return entry;
    }

    @Override
    public @Nullable LogEntry readWaiting(long offset) {
        return cache.findPassed(offset);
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

    @Override
    public void fetched() {
        tasks.submit(this::takePages);
    }

    @Override
    public void failed(BrokerException why) {
        subscription.refused(why);
        tasks.submit(() -> tasks.warnOfRetry("its messages cannot be read. " + why.getMessage()));
    }

    /** Whether it has seen all below this offset, or as much as it has room for. */
    boolean hasCaughtUp(long end) {
        return memory.waitsToReadAhead() || (readingAgain == null && !truncated && (fetchedUpTo >= end || room == 0));
    }

    /** Gives back the memory of what was delivered, and lets the cursors fetch what there is room for. */
    void adjustFetches() {
        cache.trim(partition::isUnacked);
        // Nothing that is ahead is delivered before the message that is read again, which may be waiting for that
        // memory.
        boolean givesWay = readingAgain != null && memory.isShort();
        if (givesWay) {
            dropAheadIf((age, fractionDone) -> true);
        }
        full = cache.aheadBytes() >= (full ? MAX_AHEAD_BYTES / 2 : MAX_AHEAD_BYTES);
        long next = full || paused || givesWay || memory.isSuspended() ? 0 : MAX_AHEAD_BYTES - cache.aheadBytes();
        if (next != room) {
            room = next;
            cursor.setRoom(room);
        }
        if (memory.isSuspended()) {
            stopReadingAgain();
        }
    }

    /** Drops what it merely keeps, and the pages that have expired. Returns whether any had. */
    boolean dropRecords(RecordCache.PageExpiry expiry) {
        cache.dropKept();
        boolean dropped = dropAheadIf(expiry);
        return cache.dropAgainIf(expiry) || dropped;
    }

    void setPaused(boolean paused) {
        if (this.paused != paused) {
            this.paused = paused;
            subscription.requestDispatch();
        }
    }

    void close() {
        cursor.close();
        stopReadingAgain();
        cache.clear();
    }

    @CanIgnoreReturnValue
    private boolean dropAheadIf(RecordCache.PageExpiry expiry) {
        OptionalLong first = cache.dropAheadIf(expiry);
        if (first.isPresent()) {
            fetchedUpTo = first.getAsLong();
            cursor.rewind(partition.end().at(fetchedUpTo));
            room = 0;
        }
        return first.isPresent();
    }

    private void takePages() {
        for (ReservedPage page = cursor.poll(); page != null; page = cursor.poll()) {
            room = ROOM_UNKNOWN;
            take(page, true);
        }
        ReservedPage page = readingAgain == null ? null : readingAgain.poll();
        if (page != null) {
            stopReadingAgain();
            take(page, false);
        }
    }

    private void take(ReservedPage reserved, boolean inOrder) {
        RecordPage page = reserved.page();
        boolean cached = false;
        try {
            if (continuesTheLog(page)) {
                if (inOrder) {
                    fetchedUpTo = page.to();
                    partition.extendTo(page.next());
                    cache.addAhead(reserved, wantedOf(page));
                } else {
                    cache.addAgain(reserved, wantedOf(page));
                }
                cached = true;
            }
        } finally {
            if (!cached) {
                reserved.memory().close();
            }
        }
    }

    private void stopReadingAgain() {
        if (readingAgain != null) {
            readingAgain.close();
            readingAgain = null;
        }
    }

    /** If a record has taken the place of a lost one, nothing more is read until the next generation. */
    private boolean continuesTheLog(RecordPage page) {
        for (LogRecord record : page.records()) {
            if (!truncated && (record.offset() < page.from() || partition.end().isContradictedBy(record))) {
                truncated = true;
                cursor.close();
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

    /** Removes what a page shows to be missing or not for this subscription, and returns the records to deliver. */
    private List<LogRecord> wantedOf(RecordPage page) {
        List<LogRecord> wanted = new ArrayList<>(page.records().size());
        long expected = page.from();
        for (LogRecord record : page.records()) {
            expireMissing(expected, record.offset());
            expected = record.offset() + 1;
            if (!partition.isUnacked(record.offset())) {
                continue;
            }
            if (subscription.entry().receives(record)) {
                wanted.add(record);
            } else {
                leases.skip(record.offset());
            }
        }
        expireMissing(expected, page.to());
        return wanted;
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
