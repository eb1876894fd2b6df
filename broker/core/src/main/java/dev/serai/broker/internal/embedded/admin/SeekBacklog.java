package dev.serai.broker.internal.embedded.admin;

import com.google.pubsub.v1.SeekRequest;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.deadletter.DistinctMessages;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.embedded.catalog.EmbeddedCatalog;
import dev.serai.broker.internal.embedded.catalog.LiveSnapshot;
import dev.serai.broker.internal.embedded.catalog.LiveSubscription;
import dev.serai.broker.internal.embedded.log.Chunk;
import dev.serai.broker.internal.embedded.log.ChunkHeader;
import dev.serai.broker.internal.embedded.log.Recipients;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.rules.SnapshotRules;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;

/**
 * The backlog that a seek gives a subscription, worked out from the stored chunks. Their headers are enough, except
 * where a filter has to see the messages, or a chunk is only partly wanted or holds redriven messages.
 */
public final class SeekBacklog {

    private static final int HEADERS_PER_READ = 1024;

    private final TopicLog log;
    private final Filter filter;
    private final Backlog before;
    private final OffsetSet unacked = new OffsetSet();
    private final DistinctMessages distinct;
    private long bytes;

    private SeekBacklog(LiveSubscription subscription, long wallMillis, Function<ChunkHeader, LongPredicate> wanted) {
        log = subscription.log();
        filter = subscription.filter();
        before = subscription.backlog();
        distinct = new DistinctMessages(
                id -> log.find(id, unacked::contains), subscription.retention().expiredUpToMillis(wallMillis));
        List<ChunkHeader> headers = log.writtenHeaders(0, HEADERS_PER_READ);
        while (!headers.isEmpty()) {
            headers.forEach(header -> add(header, wanted.apply(header)));
            headers = log.writtenHeaders(headers.get(headers.size() - 1).last() + 1, HEADERS_PER_READ);
        }
    }

    /** Moves a subscription. All that has changed so far must be in the store. */
    public static void seek(EmbeddedCatalog catalog, SeekRequest request, long wallMillis) {
        LiveSubscription subscription = catalog.subscription(request.getSubscription());
        subscription.checkAttached();
        SeekBacklog target;
        if (request.hasTime()) {
            Instant time = Instant.ofEpochSecond(
                    request.getTime().getSeconds(), request.getTime().getNanos());
            target = fromTime(time, subscription, wallMillis);
        } else {
            LiveSnapshot snapshot = catalog.snapshots().get(request.getSnapshot());
            if (!snapshot.topic().equals(subscription.topic())) {
                throw SnapshotRules.ofAnotherTopic(request);
            }
            target = fromSnapshot(snapshot, subscription, catalog, wallMillis);
        }
        subscription.seek(new Backlog(target.log.end(), target.unacked, target.log.end()), target.bytes);
    }

    /** From this time on: what is unacked, and what was acked but is retained. */
    private static SeekBacklog fromTime(Instant time, LiveSubscription subscription, long wallMillis) {
        return new SeekBacklog(subscription, wallMillis, chunk -> {
            if (Instant.ofEpochMilli(chunk.publishMillis()).isBefore(time)) {
                return offset -> false;
            }
            if (!chunk.recipients().includes(subscription.id())) {
                // A snapshot may have given it what was redriven to another.
                return subscription.backlog()::contains;
            }
            if (subscription.topic().retainsByItself(chunk, wallMillis)) {
                return offset -> true;
            }
            boolean retained = subscription.retainsAcked(chunk, wallMillis);
            return offset -> (retained && offset >= subscription.firstOffset())
                    || subscription.backlog().contains(offset);
        });
    }

    /** What a snapshot's subscription had not acked, and what has come since for that one or for the one that seeks. */
    private static SeekBacklog fromSnapshot(
            LiveSnapshot snapshot, LiveSubscription subscription, EmbeddedCatalog catalog, long wallMillis) {
        Backlog backlog = snapshot.backlog();
        return new SeekBacklog(subscription, wallMillis, chunk -> {
            Recipients recipients = chunk.recipients();
            boolean isForEither =
                    recipients.includes(subscription.id()) || snapshot.isOf(recipients.onlySubscription(), catalog);
            // What was redriven to another subscription before the snapshot lies below its cursor, as if acked.
            return offset -> backlog.needsAny(offset, offset) && (isForEither || offset < backlog.cursor());
        });
    }

    private void add(ChunkHeader header, LongPredicate wanted) {
        long[] offsets = LongStream.rangeClosed(header.first(), header.last())
                .filter(wanted)
                .toArray();
        if (offsets.length == 0) {
            return;
        }
        boolean redriven = header.recipients().isRedriven();
        if (!redriven && filter.passesEverything() && header.isFull() && offsets.length == header.messages()) {
            LongStream.of(offsets).forEach(unacked::add);
            bytes += header.messageBytes();
            return;
        }
        Chunk chunk;
        try {
            chunk = log.chunkAt(header.first());
        } catch (BrokerException unreadable) {
            keepUnacked(header, offsets, unreadable);
            return;
        }
        for (long offset : offsets) {
            if (chunk.sizeOf(offset) > 0
                    && passes(chunk, offset)
                    && (!redriven || distinct.add(chunk.copyOf(offset).decodeUnderFirstId()))) {
                unacked.add(offset);
                bytes += chunk.sizeOf(offset);
            }
        }
    }

    /** Damage that lies ahead does not prevent a seek, so long as the subscription will still stop at it. */
    private void keepUnacked(ChunkHeader header, long[] wanted, BrokerException unreadable) {
        long[] stillUnacked = LongStream.of(wanted).filter(before::contains).toArray();
        if (stillUnacked.length == 0) {
            throw unreadable;
        }
        LongStream.of(stillUnacked).forEach(unacked::add);
        bytes += (long) header.messageBytes() * stillUnacked.length / header.messages();
    }

    private boolean passes(Chunk chunk, long offset) {
        return filter.passesEverything()
                || filter.matches(chunk.copyOf(offset).decode().getAttributesMap());
    }
}
