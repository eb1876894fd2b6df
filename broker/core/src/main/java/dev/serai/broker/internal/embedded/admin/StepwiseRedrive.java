package dev.serai.broker.internal.embedded.admin;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.internal.deadletter.DistinctMessages;
import dev.serai.broker.internal.deadletter.RedriveJob;
import dev.serai.broker.internal.embedded.catalog.EmbeddedCatalog;
import dev.serai.broker.internal.embedded.catalog.LiveSubscription;
import dev.serai.broker.internal.embedded.catalog.LiveTopic;
import dev.serai.broker.internal.embedded.log.Chunk;
import dev.serai.broker.internal.embedded.log.ChunkHeader;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.rules.DeadLetterRules;
import java.util.List;
import java.util.stream.LongStream;

/** Runs a {@link RedriveJob} in steps of bounded size. A step is part of one round, and so of one atomic write. */
public final class StepwiseRedrive {

    private static final int MESSAGES_PER_STEP = 4096;
    private static final int HEADERS_PER_STEP = 1024;
    private static final long BYTES_PER_STEP = 8 << 20;

    private final LiveSubscription target;
    private final LiveSubscription holder;
    private final TopicLog targetLog;
    private final TopicLog holderLog;
    private final DistinctMessages targetBacklog;
    private final RedriveJob job;

    /** Letters that arrive after the start stay, so that a redrive ends even if its messages fail again. */
    private final long end;

    /** How far the target's backlog has been searched for messages that were redriven before. */
    private long searched;

    private long position;

    public StepwiseRedrive(EmbeddedCatalog catalog, Redrive request, long wallMillis) {
        target = catalog.subscription(request.subscription());
        LiveTopic topic = catalog.findTopic(DeadLetterRules.topicOf(target.settings()));
        List<Subscription> candidates = topic == null
                ? List.of()
                : topic.subscriptions().stream().map(LiveSubscription::settings).toList();
        holder = catalog.subscription(DeadLetterRules.holder(target.settings(), request.from(), candidates));
        targetLog = target.log();
        holderLog = holder.log();
        end = holderLog.end();
        targetBacklog = new DistinctMessages(
                id -> targetLog.find(id, offset -> target.backlog().contains(offset)),
                target.retention().expiredUpToMillis(wallMillis));
        job = new RedriveJob(request, target.settings(), holder.settings(), targetBacklog);
        searched = !request.dryRun() && target.mayHaveRedrivenMessages() ? 0 : NONE;
        checkBothLive(catalog);
    }

    public boolean isDone() {
        return position >= end;
    }

    public Redrive.Result result() {
        return job.result();
    }

    /** Does the next step. The caller repeats this, in later rounds, until {@link #isDone}. */
    public StepwiseRedrive step(EmbeddedCatalog catalog) {
        checkBothLive(catalog);
        if (searched != NONE) {
            searchTarget();
            return this;
        }
        try {
            considerLetters();
        } finally {
            // The letters before a damaged chunk still go back.
            job.endBatch((originals, forHolder, forTarget) -> {
                originals.forEach(target::appendRedriven);
                holder.apply(forHolder);
                target.apply(forTarget);
            });
        }
        return this;
    }

    private void searchTarget() {
        long from = target.backlog().next(searched);
        List<ChunkHeader> headers = from == NONE ? List.of() : targetLog.writtenHeaders(from, HEADERS_PER_STEP);
        searched = NONE;
        long bytes = 0;
        for (int i = 0; i < headers.size() && bytes < BYTES_PER_STEP; i++) {
            ChunkHeader header = headers.get(i);
            if (header.recipients().isRedriven() && target.backlog().needsAny(header.first(), header.last())) {
                noteUnacked(header);
                bytes += header.bytes();
            }
            searched = header.last() + 1;
        }
    }

    private void noteUnacked(ChunkHeader header) {
        try {
            Chunk chunk = targetLog.chunkAt(header.first());
            LongStream.rangeClosed(header.first(), header.last())
                    .filter(target.backlog()::contains)
                    .forEach(offset -> targetBacklog.add(chunk.copyOf(offset).decodeUnderFirstId()));
        } catch (BrokerException unreadable) {
            // What cannot be delivered does not take the place of a letter.
        }
    }

    private void considerLetters() {
        long bytes = 0;
        long lastChunk = NONE;
        for (int read = 0; read < MESSAGES_PER_STEP && bytes < BYTES_PER_STEP; read++) {
            long offset = holder.backlog().next(position);
            if (offset == NONE || offset >= end) {
                position = end;
                break;
            }
            Chunk chunk = holderLog.chunkAt(offset);
            ChunkHeader header = chunk.header();
            bytes += header.first() == lastChunk ? 0 : header.bytes();
            lastChunk = header.first();
            // A client that publishes a letter itself acks the original only later. The engine does both at once.
            job.consider(
                    chunk.entryAt(offset),
                    holder.isInFlight(offset),
                    !header.recipients().deadLetters());
            position = offset + 1;
        }
    }

    private void checkBothLive(EmbeddedCatalog catalog) {
        for (LiveSubscription subscription : List.of(target, holder)) {
            if (!subscription.equals(catalog.subscriptionById(subscription.id()))) {
                throw job.aborted(subscription.settings().getName() + " was deleted or the store was reopened");
            }
            subscription.checkAttached();
        }
    }
}
