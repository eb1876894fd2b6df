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
import dev.serai.broker.internal.embedded.log.ReadQuota;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.rules.DeadLetterRules;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Runs a {@link RedriveJob} in steps. A step is part of one round, and so of one atomic write. */
public final class StepwiseRedrive implements StepwiseJob {

    private static final int HEADERS_PER_READ = 64;

    /** How many times a message counts against the quota, since it is decoded, hashed, encoded and written. */
    private static final int MESSAGE_WEIGHT = 8;

    private final EmbeddedCatalog catalog;
    private final Runnable checkOpen;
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

    /** {@code checkOpen} throws once the caller has closed the broker, which stops the redrive. */
    public StepwiseRedrive(EmbeddedCatalog catalog, Redrive request, long wallMillis, Runnable checkOpen) {
        this.catalog = catalog;
        this.checkOpen = checkOpen;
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
    }

    @Override
    public @Nullable String heldSubscription() {
        return null;
    }

    public Redrive.Result result() {
        return job.result();
    }

    @Override
    public boolean step(ReadQuota quota) {
        checkOpen.run();
        checkBothLive();
        if (target.isSeeking() || holder.isSeeking()) {
            return false;
        }
        while (searched != NONE && !quota.isUsedUp()) {
            searchTarget(quota);
        }
        try {
            considerLetters(quota);
        } finally {
            // The letters before a damaged chunk still go back.
            job.endBatch((originals, forHolder, forTarget) -> {
                originals.forEach(target::appendRedriven);
                holder.apply(forHolder);
                target.apply(forTarget);
            });
        }
        return position >= end;
    }

    private void searchTarget(ReadQuota quota) {
        long from = target.backlog().next(searched);
        List<ChunkHeader> headers = from == NONE ? List.of() : targetLog.writtenHeaders(from, HEADERS_PER_READ);
        searched = headers.isEmpty() ? NONE : from;
        for (int i = 0; i < headers.size() && !quota.isUsedUp(); i++) {
            ChunkHeader header = headers.get(i);
            if (header.recipients().isRedriven() && target.backlog().needsAny(header.first(), header.last())) {
                noteUnacked(header);
                quota.count(MESSAGE_WEIGHT * header.messages(), (long) MESSAGE_WEIGHT * header.messageBytes());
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

    private void considerLetters(ReadQuota quota) {
        while (!quota.isUsedUp()) {
            long offset = holder.backlog().next(position);
            if (offset == NONE || offset >= end) {
                position = end;
                break;
            }
            Chunk chunk = holderLog.chunkAt(offset);
            ChunkHeader header = chunk.header();
            quota.count(MESSAGE_WEIGHT, (long) MESSAGE_WEIGHT * chunk.sizeOf(offset));
            // A client that publishes a letter itself acks the original only later. The engine does both at once.
            job.consider(
                    chunk.entryAt(offset),
                    holder.isInFlight(offset),
                    !header.recipients().deadLetters());
            position = offset + 1;
        }
    }

    private void checkBothLive() {
        for (LiveSubscription subscription : List.of(target, holder)) {
            if (!subscription.equals(catalog.subscriptionById(subscription.id()))) {
                throw job.aborted(subscription.name() + " was deleted");
            }
            subscription.checkAttached();
        }
    }
}
