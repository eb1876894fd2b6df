package dev.serai.broker.internal.embedded.admin;

import com.google.pubsub.v1.SeekRequest;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.deadletter.DistinctMessages;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.embedded.catalog.EmbeddedCatalog;
import dev.serai.broker.internal.embedded.catalog.LiveSnapshot;
import dev.serai.broker.internal.embedded.catalog.LiveSubscription;
import dev.serai.broker.internal.embedded.catalog.SeekBacklog;
import dev.serai.broker.internal.embedded.log.Chunk;
import dev.serai.broker.internal.embedded.log.ChunkHeader;
import dev.serai.broker.internal.embedded.log.ReadQuota;
import dev.serai.broker.internal.embedded.log.Recipients;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.rules.SnapshotRules;
import java.time.Instant;
import java.util.Collections;
import java.util.Iterator;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;

/**
 * Works out the backlog that a seek gives a subscription, and then moves it there in one write. Chunk headers are enough,
 * except where a filter has to see the messages, or a chunk is only partly wanted or holds redriven messages.
 *
 * <p>The result is the same as if it had been done at the call. It goes by the time, the settings and the end of the log
 * of that moment, and {@link LiveSubscription#beginSeek} keeps the old backlog and the chunks as they are.
 */
public final class StepwiseSeek implements StepwiseJob {

    private static final int HEADERS_PER_READ = 64;

    /** To test an offset and add it to the backlog takes about as long as to read this many bytes. */
    private static final int OFFSET_BYTES = 32;

    private final LiveSubscription subscription;
    private final TopicLog log;
    private final Filter filter;
    private final Function<ChunkHeader, LongPredicate> wanted;
    private final SeekBacklog target;
    private final DistinctMessages distinct;
    private final long end;
    private long position;

    public StepwiseSeek(EmbeddedCatalog catalog, SeekRequest request, long wallMillis) {
        subscription = catalog.subscription(request.getSubscription());
        subscription.checkAttached();
        wanted = request.hasTime()
                ? fromTime(request, subscription, wallMillis)
                : fromSnapshot(request, subscription, catalog);
        log = subscription.log();
        filter = subscription.filter();
        end = log.end();
        target = subscription.beginSeek();
        distinct = new DistinctMessages(
                id -> log.find(id, target::contains), subscription.retention().expiredUpToMillis(wallMillis));
    }

    @Override
    public String heldSubscription() {
        return subscription.name();
    }

    @Override
    public boolean step(ReadQuota quota) {
        try {
            subscription.checkAttached();
            scan(quota);
        } catch (BrokerException failure) {
            subscription.endSeek(target);
            throw failure;
        }
        target.encodeChanges();
        if (position < end) {
            return false;
        }
        subscription.completeSeek(target);
        return true;
    }

    /** From this time on: what is unacked, and what was acked but is retained. */
    private static Function<ChunkHeader, LongPredicate> fromTime(
            SeekRequest request, LiveSubscription subscription, long wallMillis) {
        Instant time = Instant.ofEpochSecond(
                request.getTime().getSeconds(), request.getTime().getNanos());
        long topicRetainsAfter = subscription.topic().retainsAfterMillis(wallMillis);
        long subscriptionRetainsAfter = subscription.retainsAckedAfterMillis(wallMillis);
        return chunk -> {
            if (Instant.ofEpochMilli(chunk.publishMillis()).isBefore(time)) {
                return offset -> false;
            }
            if (!chunk.recipients().includes(subscription.id())) {
                // A snapshot may have given it what was redriven to another.
                return subscription.backlog()::contains;
            }
            if (chunk.publishMillis() > topicRetainsAfter) {
                return offset -> true;
            }
            boolean retained = chunk.publishMillis() > subscriptionRetainsAfter;
            return offset -> (retained && offset >= subscription.firstOffset())
                    || subscription.backlog().contains(offset);
        };
    }

    /** What a snapshot's subscription had not acked, and what has come since for that one or for the one that seeks. */
    private static Function<ChunkHeader, LongPredicate> fromSnapshot(
            SeekRequest request, LiveSubscription subscription, EmbeddedCatalog catalog) {
        LiveSnapshot snapshot = catalog.snapshots().get(request.getSnapshot());
        if (!snapshot.topic().equals(subscription.topic())) {
            throw SnapshotRules.ofAnotherTopic(request);
        }
        Backlog backlog = snapshot.backlog();
        return chunk -> {
            Recipients recipients = chunk.recipients();
            boolean isForEither =
                    recipients.includes(subscription.id()) || snapshot.isOf(recipients.onlySubscription(), catalog);
            // What was redriven to another subscription before the snapshot lies below its cursor, as if acked.
            return offset -> backlog.needsAny(offset, offset) && (isForEither || offset < backlog.cursor());
        };
    }

    private void scan(ReadQuota quota) {
        Iterator<ChunkHeader> headers = Collections.emptyIterator();
        while (position < end && !quota.isUsedUp()) {
            if (!headers.hasNext()) {
                headers = log.writtenHeaders(position, HEADERS_PER_READ).iterator();
            }
            if (headers.hasNext()) {
                ChunkHeader header = headers.next();
                add(header, quota);
                position = header.last() + 1;
            } else {
                position = end;
            }
        }
    }

    private void add(ChunkHeader header, ReadQuota quota) {
        quota.count(OFFSET_BYTES * (header.last() - header.first()));
        long[] offsets = LongStream.rangeClosed(header.first(), Math.min(header.last(), end - 1))
                .filter(wanted.apply(header))
                .toArray();
        if (offsets.length == 0) {
            return;
        }
        boolean redriven = header.recipients().isRedriven();
        boolean decodes = redriven || !filter.passesEverything();
        if (!decodes && header.isFull() && offsets.length == header.messages()) {
            target.add(header.messageBytes(), offsets);
            return;
        }
        Chunk chunk;
        try {
            chunk = log.read(header);
        } catch (BrokerException unreadable) {
            keepUnacked(header, offsets, unreadable);
            return;
        }
        if (decodes) {
            quota.count(header.messages(), header.messageBytes());
        }
        for (long offset : offsets) {
            if (chunk.sizeOf(offset) > 0
                    && passes(chunk, offset)
                    && (!redriven || distinct.add(chunk.copyOf(offset).decodeUnderFirstId()))) {
                target.add(chunk.sizeOf(offset), offset);
            }
        }
    }

    /** Damage that lies ahead does not prevent a seek, so long as the subscription will still stop at it. */
    private void keepUnacked(ChunkHeader header, long[] offsets, BrokerException unreadable) {
        long[] stillUnacked =
                LongStream.of(offsets).filter(subscription.backlog()::contains).toArray();
        if (stillUnacked.length == 0) {
            throw unreadable;
        }
        target.add((long) header.messageBytes() * stillUnacked.length / header.messages(), stillUnacked);
    }

    private boolean passes(Chunk chunk, long offset) {
        return filter.passesEverything()
                || filter.matches(chunk.copyOf(offset).decode().getAttributesMap());
    }
}
