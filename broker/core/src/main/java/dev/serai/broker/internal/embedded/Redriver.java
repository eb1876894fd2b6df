package dev.serai.broker.internal.embedded;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.internal.embedded.log.Chunk;
import dev.serai.broker.internal.embedded.log.ChunkHeader;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.DistinctMessages;
import java.util.List;
import java.util.stream.LongStream;

/** One redrive, in steps of bounded size. A step is part of one round, and so of one atomic write. */
final class Redriver {

    private static final int MESSAGES_PER_STEP = 4096;
    private static final int HEADERS_PER_STEP = 1024;
    private static final long BYTES_PER_STEP = 8 << 20;

    private final LiveSubscription target;
    private final LiveSubscription holder;
    private final Filter filter;
    private final boolean dryRun;
    private final long end;
    private final DistinctMessages distinct;

    /** How far the target's backlog has been searched for messages that were redriven before. */
    private long searched;

    private long position;
    private long returned;
    private long inFlight;

    Redriver(Catalog catalog, Redrive request, Filter filter) {
        target = catalog.subscription(request.subscription());
        LiveTopic topic = catalog.findTopic(DeadLetterRules.topicOf(target.settings()));
        List<Subscription> candidates = topic == null
                ? List.of()
                : topic.subscriptions().stream().map(LiveSubscription::settings).toList();
        holder = catalog.subscription(DeadLetterRules.holder(target.settings(), request.from(), candidates));
        this.filter = filter;
        dryRun = request.dryRun();
        end = holder.topic().log().end();
        distinct = new DistinctMessages(
                id -> target.topic().log().find(id, offset -> target.backlog().contains(offset)),
                target.expiredUpToMillis());
        searched = dryRun || target.records().redriven + target.records().seeks == 0 ? NONE : 0;
        checkBothLive(catalog);
    }

    boolean isDone() {
        return position >= end;
    }

    Redrive.Result result() {
        return new Redrive.Result(holder.settings().getName(), returned, inFlight);
    }

    Redriver step(Catalog catalog) {
        checkBothLive(catalog);
        if (searched != NONE) {
            searchTarget();
        } else {
            returnLetters();
        }
        return this;
    }

    private void searchTarget() {
        TopicLog log = target.topic().log();
        long from = target.backlog().next(searched);
        List<ChunkHeader> headers = from == NONE ? List.of() : log.writtenHeaders(from, HEADERS_PER_STEP);
        searched = NONE;
        long bytes = 0;
        for (int i = 0; i < headers.size() && bytes < BYTES_PER_STEP; i++) {
            ChunkHeader header = headers.get(i);
            if (header.audience().isRedriven() && target.backlog().needsAny(header.first(), header.last())) {
                noteOwed(log, header);
                bytes += header.bytes();
            }
            searched = header.last() + 1;
        }
    }

    private void noteOwed(TopicLog log, ChunkHeader header) {
        try {
            Chunk chunk = log.chunkAt(header.first());
            LongStream.rangeClosed(header.first(), header.last())
                    .filter(target.backlog()::contains)
                    .forEach(offset -> distinct.add(chunk.copyOf(offset).decodeUnderFirstId()));
        } catch (BrokerException unreadable) {
            // What cannot be delivered does not take the place of a letter.
        }
    }

    private void returnLetters() {
        long bytes = 0;
        long lastChunk = NONE;
        for (int read = 0; read < MESSAGES_PER_STEP && bytes < BYTES_PER_STEP; read++) {
            long offset = holder.backlog().next(position);
            if (offset == NONE || offset >= end) {
                position = end;
                break;
            }
            Chunk chunk = holder.topic().log().chunkAt(offset);
            bytes += chunk.header().first() == lastChunk ? 0 : chunk.header().bytes();
            lastChunk = chunk.header().first();
            consider(chunk, offset);
            position = offset + 1;
        }
    }

    private void consider(Chunk chunk, long offset) {
        PubsubMessage letter = chunk.copyOf(offset).decode();
        if (!DeadLetterRules.returnsTo(target.settings(), holder.settings(), letter)
                || !filter.matches(letter.getAttributesMap())) {
            return;
        }
        if (holder.isInFlight(offset)) {
            inFlight++;
            return;
        }
        returned++;
        if (!dryRun) {
            PubsubMessage original = DeadLetterRules.original(target.settings(), letter);
            // A client that publishes a letter itself acks the message later, so the one that is there may be going.
            if (distinct.add(original) || !chunk.header().audience().deadLetters()) {
                target.topic().appendFor(target, original);
            }
            target.records().redriven++;
            target.touch();
            holder.drop(chunk, offset);
        }
    }

    private void checkBothLive(Catalog catalog) {
        for (LiveSubscription subscription : List.of(target, holder)) {
            if (!subscription.equals(catalog.subscriptionById(subscription.id()))) {
                throw new BrokerException(
                        Code.ABORTED,
                        "The redrive stopped after " + returned + " message(s), because "
                                + subscription.settings().getName() + " was deleted or the store was reopened.");
            }
            subscription.checkAttached();
        }
    }
}
