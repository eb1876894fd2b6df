package dev.serai.broker.internal.embedded.catalog;

import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Pulls;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.deduplication.ProcessedKeyStore;
import dev.serai.broker.internal.delivery.SubscriptionRuntime;
import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.partition.ClientLease;
import dev.serai.broker.internal.delivery.partition.DeliveryIdIssuer;
import dev.serai.broker.internal.delivery.partition.PartitionRecovery;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.delivery.pull.AckId;
import dev.serai.broker.internal.delivery.pull.AckRequest;
import dev.serai.broker.internal.delivery.pull.FlowControl;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.embedded.log.ChunkHeader;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.retention.RetentionPolicy;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.PushRules;
import dev.serai.broker.internal.rules.ServingRules;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A subscription in the running engine. It has the settings and the one partition, and joins them to the topic's log,
 * the store and the delivery runtime.
 */
public final class LiveSubscription {

    /** The bits of the number of seeks that fit into an ack id. */
    private static final long GENERATION_MASK = (1L << (Long.SIZE - AckId.SHORT_NUMBER_BITS)) - 1;

    private final long id;
    private final LiveTopic topic;
    private final TopicLog log;
    private final Round round;
    private final Filter filter;
    private final SubscriptionRecords records;
    private final ProcessedKeyRecords processedKeys;
    private final DeadLetterAppender deadLetters;
    private final ChunkReader reader;
    private final EmbeddedProgress progress;
    private final SubscriptionRuntime runtime;
    private final List<SeekBacklog> seeks = new ArrayList<>();
    private volatile Subscription settings;
    private SubscriptionPartition partition;
    private MessageExpiry expiry;
    private @Nullable CompletableFuture<Boolean> caughtUp;
    private boolean deleted;

    /** It delivers nothing until {@link #start} or {@link #recover}. */
    LiveSubscription(
            long id,
            Subscription settings,
            LiveTopic topic,
            SubscriptionRecords records,
            SubscriptionRecords.Start start,
            ProcessedKeyRecords processedKeys,
            DeadLetterAppender deadLetters,
            SubscriptionRuntimes runtimes,
            Round round) {
        this.id = id;
        this.settings = settings;
        this.topic = topic;
        this.records = records;
        this.processedKeys = processedKeys;
        this.deadLetters = deadLetters;
        this.round = round;
        log = topic.log();
        filter = Filter.parse(settings.getFilter());
        reader = new ChunkReader(log, round.quota());
        progress = new EmbeddedProgress(this, records, topic, round);
        runtime = runtimes.of(this, round);
        partition = newPartition(start.backlog(), start.totals());
        expiry = new MessageExpiry(partition, log);
    }

    public long id() {
        return id;
    }

    /** Its full name. Safe from any thread. */
    public String name() {
        return settings.getName();
    }

    public LiveTopic topic() {
        return topic;
    }

    /** The log of its topic. */
    public TopicLog log() {
        return log;
    }

    public Filter filter() {
        return filter;
    }

    public SubscriptionRuntime runtime() {
        return runtime;
    }

    public SubscriptionPartition partition() {
        return partition;
    }

    public Backlog backlog() {
        return partition.backlog();
    }

    /** The settings, with the topic's present name. Safe from any thread. */
    public Subscription settings() {
        Subscription current = settings;
        String topicName = topic.settings().getName();
        return current.getTopic().equals(topicName)
                ? current
                : current.toBuilder().setTopic(topicName).build();
    }

    public RetentionPolicy retention() {
        return RetentionPolicy.of(settings, topic.settings());
    }

    /** Refuses if the subscription has been deleted, or detached from its topic. */
    public void checkAttached() {
        if (deleted) {
            throw ServingRules.deleted(settings);
        }
        ServingRules.checkAttached(settings);
    }

    /** Checks that it can serve a consumer that pushes, or one that pulls. That counts as using it. */
    private void checkServes(boolean push) {
        ServingRules.checkServes(settings, push);
        markUsed();
    }

    /** Attaches a subscriber, if the subscription serves that kind. It is passed to {@code onClose} when it closes. */
    public Subscriber subscribe(SubscriberOptions options, Consumer<Subscriber> onClose) {
        checkServes(options.push());
        return runtime.attach(options, onClose);
    }

    /** Opens a pull stream, if the subscription serves pulls. It is passed to {@code onEnd} when it ends. */
    public Pulls.Stream openStream(FlowControl limits, Consumer<Pulls.Stream> onEnd) {
        checkServes(false);
        return runtime.openStream(limits, onEnd);
    }

    /** When an operator paused it; null if it is not paused. */
    public @Nullable Instant pausedSince() {
        return records.pausedSince();
    }

    /** See {@link dev.serai.broker.admin.Admin#pause}. */
    public void pause() {
        checkAttached();
        if (pausedSince() == null) {
            records.savePause();
            markChanged();
            round.sync();
        }
    }

    /** Ends a pause. The time for which it has gone unused counts from now. */
    public void resume() {
        if (pausedSince() != null) {
            records.deletePause();
            markUsed();
            markChanged();
            round.sync();
        }
    }

    /** Appends a redriven message to the topic, for this subscription alone. */
    public void appendRedriven(PubsubMessage message) {
        topic.appendFor(this, message);
    }

    public long backlogBytes() {
        return log.appendedBytes() - records.settledBytes;
    }

    /** How long its oldest message that can expire has left; null if there is none. */
    public @Nullable Duration untilExpiry() {
        return settings.getDetached() ? null : expiry.timeLeft(retention(), round.wall());
    }

    public boolean isInFlight(long offset) {
        return partition.outstandingAt(offset) != null;
    }

    /** The attempts that a message had used at the last write. */
    public int failedAttempts(long offset) {
        return records.failures(offset);
    }

    /** When a message is next tried, as of the last write; null if it is due. */
    public @Nullable Instant nextAttempt(long offset) {
        return partition().nextAttempt(records.retryAtMillis(offset), round.time());
    }

    /** Why the last attempt of a message failed, as of the last write. */
    public @Nullable String lastError(long offset) {
        return records.lastError(offset);
    }

    /** The end of the log when it was created. */
    public long firstOffset() {
        return records.firstOffset;
    }

    /** Whether its backlog can hold a redriven message. */
    public boolean mayHaveRedrivenMessages() {
        return partition.totals().redriven() > 0 || records.seeks > 0 || isSeeking();
    }

    /** What was published after the returned time is kept though acked, if it came after {@link #firstOffset}. */
    public long retainsAckedAfterMillis(long wallMillis) {
        return settings.getRetainAckedMessages() ? wallMillis - retention().ownMillis() : Long.MAX_VALUE;
    }

    /** Whether it keeps a chunk, though acked, for a seek. A seek that has begun may need any chunk. */
    boolean retainsAcked(ChunkHeader chunk, long wallMillis) {
        return isSeeking()
                || (chunk.last() >= firstOffset() && chunk.publishMillis() > retainsAckedAfterMillis(wallMillis));
    }

    /** Applies a command to the partition, as part of this round. */
    public void apply(PartitionCommand command) {
        partition.apply(command, round.now());
    }

    /** Applies a client's request, and returns the ack ids that an exactly-once subscription refuses. */
    public Set<String> apply(AckRequest request) {
        checkServes(false);
        if (isExactlyOnce()) {
            return request.applyExactlyOnce(partition, processedKeys(), round.now());
        }
        request.commands(settings, ackId -> ackId.isShort() && ackId.partition().subscription() == id)
                .forEach(this::apply);
        return Set.of();
    }

    /** Appends the dead letter of a message for an operator, and takes the message out, even if it is in flight. */
    public void deadLetter(long offset) {
        deadLetters.append(settings, offset, failedAttempts(offset), DeadLetterRules.operatorReason(lastError(offset)));
        apply(PartitionCommand.of(
                PartitionCommand.Kind.DEAD_LETTERED_BY_OPERATOR, List.of(DeliveryId.ofMessage(offset))));
    }

    /** Expires some old messages, and returns whether there may be more. */
    public boolean expireSome() {
        try {
            return !settings.getDetached() && !isSeeking() && expiry.step(retention(), round.time(), round.quota());
        } catch (BrokerException unreadable) {
            runtime.cannotRead(unreadable);
            return false;
        }
    }

    /** Whether a seek has been called and has not ended. */
    public boolean isSeeking() {
        return !seeks.isEmpty();
    }

    /**
     * Until {@link #completeSeek} or {@link #endSeek}, no message is leased, no lease ends, nothing expires, and the topic deletes
     * no chunk. The caller must hold back the subscription's commands.
     */
    public SeekBacklog beginSeek() {
        SeekBacklog target = new SeekBacklog(log);
        seeks.add(target);
        return target;
    }

    /** Starts afresh on the seek's backlog, with no leases, attempts, backoff or processed keys. */
    public void completeSeek(SeekBacklog target) {
        records.seeks++;
        topic.sweepAfterLosing(backlog());
        target.backlog.extendTo(log.end());
        restartOn(target.backlog);
        records.saveSeek(target);
        endSeek(target);
    }

    /** Goes on with the backlog that it has. */
    public void endSeek(SeekBacklog target) {
        seeks.remove(target);
        markChanged();
        topic.sweepRetained();
    }

    void start() {
        runtime.add(partition, reader, deadLetters.sinkOf(this, round));
    }

    /**
     * Starts a subscription that was loaded, once the whole catalog is there to take its dead letters.
     *
     * @param afterCrash whether the leases in the store were held by a process that has since ended
     */
    void recover(boolean afterCrash) {
        records.restore(partition, settings.getEnableMessageOrdering());
        if (afterCrash) {
            PartitionRecovery.afterCrash(partition, round.now());
        } else {
            PartitionRecovery.afterReload(partition, round.now());
        }
        start();
    }

    void setSettings(Subscription changed) {
        Subscription before = settings;
        settings = changed;
        expiry = new MessageExpiry(partition, log);
        topic.sweepRetained();
        markUsed();
        if (changed.getEnableExactlyOnceDelivery() != before.getEnableExactlyOnceDelivery()) {
            records.deleteClientLeases();
            ClientLease.allOf(partition, round.now())
                    .forEach(lease -> progress.clientLeaseChanged(lease.id(), lease.deadlineMillis()));
        }
        runtime.settingsChanged(before);
    }

    boolean isExactlyOnce() {
        return settings.getEnableExactlyOnceDelivery();
    }

    PartitionId partitionId() {
        return partition.id();
    }

    /** Applies a command, unless it is for the partition as it was before a seek. */
    private void apply(PartitionId target, PartitionCommand command) {
        if (target.equals(partition.id())) {
            apply(command);
        }
    }

    /** A seek is meant to replay, so the keys that were processed before it no longer count. */
    ProcessedKeyStore processedKeys() {
        return processedKeys.in(id | records.seeks << 40);
    }

    /** Asks for a dispatch and a write at the end of this round. */
    void markChanged() {
        if (!deleted) {
            round.changed(this);
        }
    }

    void markUsed() {
        if (settings.getExpirationPolicy().hasTtl()) {
            records.lastUsedMillis = round.wall();
            markChanged();
        }
    }

    void logGrew() {
        backlog().extendTo(log.end());
        if (runtime.consumers() > 0) {
            markChanged();
        }
    }

    /** The message that is being appended at this offset is not for this subscription. */
    void skip(long offset, int size) {
        backlog().extendTo(offset + 1);
        partition.skip(offset);
        records.settledBytes += size;
        for (SeekBacklog target : seeks) {
            target.skip(offset, size);
        }
    }

    /** Whether it has an expiration policy, and has gone unused for that long without being paused. */
    boolean hasExpired() {
        if (!settings.getExpirationPolicy().hasTtl() || pausedSince() != null) {
            return false;
        }
        // The subscriber that serves a push subscription does not count as use, but its acks do.
        if (runtime.consumers() > 0 && !PushRules.pushes(settings)) {
            markUsed();
        }
        return round.wall() - records.lastUsedMillis
                >= Durations.toMillis(settings.getExpirationPolicy().getTtl());
    }

    /** The time that {@link #endRound} asked for has come. */
    void alarm() {
        if (!isSeeking()) {
            runtime.handleOverdueLeases(round.now());
        }
        markChanged();
    }

    /** Completes after the next dispatch that the quota does not cut short. */
    CompletableFuture<?> whenCaughtUp() {
        if (caughtUp == null) {
            caughtUp = new CompletableFuture<>();
        }
        return caughtUp;
    }

    /**
     * Leases as much as the consumers can take, and puts its changes into the round's write. Returns when it next needs
     * a round.
     *
     * @param shareBytes see {@link ChunkReader}
     */
    long endRound(long shareBytes) {
        reader.beginDispatch(shareBytes);
        long wake = runtime.dispatch(round.now(), !isSeeking());
        reader.endDispatch();
        records.save(partition);
        if (isSeeking()) {
            return Long.MAX_VALUE;
        }
        if (caughtUp != null && !reader.hasRefused()) {
            caughtUp.complete(true);
            caughtUp = null;
        }
        return wake;
    }

    /** Whether the quota cut its last dispatch short. */
    boolean hasMoreToRead() {
        return reader.hasRefused();
    }

    void detach() {
        settings = settings.toBuilder().setDetached(true).build();
        restartOn(records.newBacklog());
        runtime.failConsumers(ServingRules.detached(settings));
    }

    void delete() {
        deleted = true;
        runtime.reset();
        records.deleteDeliveries();
        records.deleteProgress();
        records.deletePause();
        round.forget(this);
    }

    private void restartOn(Backlog backlog) {
        runtime.reset();
        records.deleteDeliveries();
        partition = newPartition(backlog, partition.totals());
        expiry = new MessageExpiry(partition, log);
        start();
        round.sync();
        markChanged();
    }

    private SubscriptionPartition newPartition(Backlog backlog, Totals totals) {
        // Nothing is stored of the numbers that were used before a restart, so these begin at a random one.
        // No earlier id is trusted, since nothing tells whether a backup has been restored since.
        long firstDelivery = ThreadLocalRandom.current().nextLong(1L << (AckId.SHORT_NUMBER_BITS - 1));
        return new SubscriptionPartition(
                new PartitionId(id, records.seeks & GENERATION_MASK, 0),
                log::messageId,
                settings,
                backlog,
                totals,
                new DeliveryIdIssuer(DeliveryId.NO_EPOCH, firstDelivery, 0),
                progress,
                runtime.counters());
    }
}
