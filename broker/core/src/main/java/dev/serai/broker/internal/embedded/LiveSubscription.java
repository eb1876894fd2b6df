package dev.serai.broker.internal.embedded;

import static com.google.common.base.Preconditions.checkState;
import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static dev.serai.broker.internal.delivery.state.SubscriptionState.NO_KEY;

import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.broker.internal.delivery.DeliveryCounters;
import dev.serai.broker.internal.delivery.prefetch.Outcome;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.Lease;
import dev.serai.broker.internal.delivery.state.SubscriptionState;
import dev.serai.broker.internal.embedded.log.Chunk;
import dev.serai.broker.internal.embedded.log.ChunkHeader;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.message.StoredMessage;
import dev.serai.broker.internal.rules.DeliveryPolicy;
import dev.serai.broker.internal.rules.PushRules;
import dev.serai.broker.internal.rules.ServingRules;
import dev.serai.broker.internal.text.LogThrottle;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A subscription in the running engine: its settings and its {@link SubscriptionState}, joined to the topic's log, the
 * store, and the two kinds of lease holder.
 */
final class LiveSubscription {

    private static final Logger LOG = LoggerFactory.getLogger(LiveSubscription.class);

    private final long id;
    private final LiveTopic topic;
    private final TopicLog log;
    private final Services services;
    private final Round round;
    private final Filter filter;
    private final SubscriptionRecords records;
    private final DeadLetters deadLetters;
    private final LocalLeases local;
    private final PulledLeases pulled;
    private final Set<PullStream> streams = new LinkedHashSet<>();
    private final Dispatcher dispatcher = new Dispatcher(this);
    private final LogThrottle damageReport = new LogThrottle(Duration.ofMinutes(1));
    private final DeliveryCounters tally = new DeliveryCounters();
    private volatile Subscription settings;
    private SubscriptionState state;
    private Retention retention;
    private @Nullable String damage;

    /** Creates a subscription or, if it is {@code stored}, loads it; then it needs its {@link Recovery}. */
    LiveSubscription(
            long id, Subscription settings, LiveTopic topic, Catalog catalog, Services services, boolean stored) {
        this.id = id;
        this.settings = settings;
        this.topic = topic;
        this.services = services;
        log = topic.log();
        round = services.round();
        filter = Filter.parse(settings.getFilter());
        records = new SubscriptionRecords(id, services.store(), round);
        Backlog backlog = stored ? records.loadBacklog(log) : records.newBacklog(log);
        state = new SubscriptionState(backlog, DeliveryPolicy.of(settings));
        retention = new Retention(settings, topic, backlog);
        deadLetters = new DeadLetters(catalog, round);
        local = new LocalLeases(this, services);
        pulled = new PulledLeases(this, services);
    }

    long id() {
        return id;
    }

    LiveTopic topic() {
        return topic;
    }

    Filter filter() {
        return filter;
    }

    SubscriptionState state() {
        return state;
    }

    Backlog backlog() {
        return state.backlog();
    }

    SubscriptionRecords records() {
        return records;
    }

    DeadLetters deadLetters() {
        return deadLetters;
    }

    DeliveryCounters tally() {
        return tally;
    }

    /** Why its messages could not be read, if none has been acked since. */
    @Nullable
    String damage() {
        return damage;
    }

    LocalLeases local() {
        return local;
    }

    PulledLeases pulled() {
        return pulled;
    }

    Set<PullStream> streams() {
        return streams;
    }

    /** The settings, with the topic's present name. Safe from any thread. */
    Subscription settings() {
        Subscription current = settings;
        String topicName = topic.settings().getName();
        return current.getTopic().equals(topicName)
                ? current
                : current.toBuilder().setTopic(topicName).build();
    }

    void setSettings(Subscription changed) {
        boolean wasPush = isPush();
        boolean wasExactlyOnce = isExactlyOnce();
        settings = changed;
        state.setPolicy(DeliveryPolicy.of(changed));
        retention = new Retention(changed, topic, backlog());
        topic.sweep();
        markUsed();
        if (isExactlyOnce() != wasExactlyOnce) {
            pulled.storeOrUnstoreAll();
        }
        if (isPush() != wasPush) {
            evict(ServingRules.wrongKind(settings));
        }
    }

    boolean isExactlyOnce() {
        return settings.getEnableExactlyOnceDelivery();
    }

    void checkAttached() {
        if (settings.getDetached()) {
            throw ServingRules.detached(settings);
        }
    }

    /** Checks that it can serve a consumer that pushes, or one that pulls; which counts as using it. */
    void checkServes(boolean push) {
        checkAttached();
        if (push != isPush()) {
            throw ServingRules.wrongKind(settings);
        }
        markUsed();
    }

    SubscriptionStatus status() {
        long oldest = settings.getDetached() ? NONE : backlog().next(0);
        long age = oldest == NONE ? 0 : round.wall() - log.headerAt(oldest).publishMillis();
        return new SubscriptionStatus(
                oldest == NONE ? 0 : backlog().size(),
                oldest == NONE ? 0 : backlogBytes(),
                Duration.ofMillis(Math.max(0, age)),
                local.count() + pulled.count(),
                consumers(),
                records.deadLettered,
                records.expired,
                records.duplicates);
    }

    long backlogBytes() {
        return log.appendedBytes() - records.settledBytes;
    }

    @Nullable
    Duration untilExpiry() {
        return settings.getDetached() ? null : retention.left(round.wall());
    }

    long expiredUpToMillis() {
        return retention.expiredUpTo(round.wall());
    }

    boolean isInFlight(long offset) {
        return state.isInFlight(offset) || pulled.holds(offset);
    }

    /** Asks for a dispatch and a write at the end of this round. */
    void touch() {
        round.subscriptions.add(this);
    }

    void logGrew() {
        backlog().extendTo(log.end());
        if (consumers() > 0) {
            touch();
        }
    }

    /** The message that is being appended at this offset is not for this subscription. */
    void skip(long offset, int size) {
        backlog().extendTo(offset + 1);
        state.drop(offset, NO_KEY);
        records.skipped++;
        records.settledBytes += size;
        touch();
    }

    /** The end of the log when it was created. */
    long firstOffset() {
        return records.firstOffset;
    }

    /** Whether it keeps a chunk, though acked, for a seek. */
    boolean retainsAcked(ChunkHeader chunk, long wallMillis) {
        return settings.getRetainAckedMessages()
                && chunk.last() >= firstOffset()
                && retention.covers(chunk, wallMillis);
    }

    /** Whether it has an expiration policy, and has gone unused for that long. */
    boolean hasExpired() {
        if (!settings.getExpirationPolicy().hasTtl()) {
            return false;
        }
        // A push subscription's own pusher is not a sign of life, but its acks are.
        if (consumers() > 0 && !isPush()) {
            markUsed();
        }
        return round.wall() - records.lastUsedMillis
                >= Durations.toMillis(settings.getExpirationPolicy().getTtl());
    }

    /** Expires some old messages, and tells whether there may be more. */
    boolean expireSome() {
        try {
            return !settings.getDetached() && retention.step(round.wall(), this::expire);
        } catch (BrokerException unreadable) {
            cannotRead(unreadable);
            return false;
        }
    }

    private boolean expire(Chunk chunk, long offset) {
        if (isInFlight(offset)) {
            return false;
        }
        records.expired++;
        drop(chunk, offset);
        return true;
    }

    /** Takes a message that has no lease out of the backlog. */
    void drop(Chunk chunk, long offset) {
        checkState(state.drop(offset, orderingKey(chunk, offset)), "Offset %s is in flight", offset);
        gone(offset, chunk.sizeOf(offset));
    }

    /** Damage is never skipped. Once the consumers have finished what came before it, they are told. */
    void cannotRead(BrokerException damage) {
        this.damage = damage.getMessage();
        if (damageReport.allows(round.now())) {
            LOG.error("{} is held up. {}", settings.getName(), damage.getMessage());
        }
        if (local.count() + pulled.count() == 0) {
            evict(damage);
        }
    }

    /** An alarm has rung: renews or ends the leases that are due. */
    void wake() {
        for (Lease lease = state.overdue(round.now()); lease != null; lease = state.overdue(round.now())) {
            if (!local.handleOverdue(lease)) {
                pulled.expire(lease);
            }
        }
        touch();
    }

    /** Leases what there is room for, and puts its changes into the round's write. */
    void endRound() {
        services.alarms().set(this, dispatcher.dispatch(round.now()));
        records.save(state);
    }

    void settle(Lease lease, int size, long startedAtMillis, Outcome outcome) {
        switch (outcome.kind()) {
            case ACK -> {
                tally.acked(startedAtMillis, round.now());
                damage = null;
                ack(lease, size);
                markUsed();
            }
            case DUPLICATE -> {
                records.duplicates++;
                ack(lease, size);
            }
            case RELEASE -> state.release(lease, outcome.atMillis());
            case TAKEN_BACK -> state.takeBack(lease);
            case NACK, DEAD_LETTER -> {
                tally.nacked();
                fail(lease, outcome);
            }
            case EXPIRED -> {
                tally.expired(round.now());
                fail(lease, outcome);
            }
        }
        touch();
    }

    /** Tells whether the message moved. If not, its lease is still open. */
    boolean moveToDeadLetters(Lease lease, String reason) {
        StoredMessage message;
        try {
            message = log.chunkAt(lease.offset()).copyOf(lease.offset());
        } catch (BrokerException unreadable) {
            // The next dispatch of it reports the damage.
            return false;
        }
        if (!deadLetters.publish(settings, message.decodeUnderFirstId(), lease.attempt(), reason)) {
            return false;
        }
        records.deadLettered++;
        ack(lease, message.size());
        return true;
    }

    /** Names its processed keys, so that a seek, which is meant to replay, leaves them behind. */
    long keySpace() {
        return id | records.seeks << 40;
    }

    /** Starts afresh on another backlog, with no leases, attempts, backoff or processed keys. */
    void seek(Replay replay) {
        records.seeks++;
        restartOn(replay.backlog());
        records.settledBytes = log.appendedBytes() - replay.bytes();
        topic.sweep();
    }

    void detach() {
        settings = settings.toBuilder().setDetached(true).build();
        restartOn(records.newBacklog(log));
        evict(ServingRules.detached(settings));
    }

    void delete() {
        restartOn(records.newBacklog(log));
        evict(ServingRules.deleted(settings));
        records.deleteProgress();
        services.prefetches().deleted(id);
        services.alarms().set(this, Long.MAX_VALUE);
        round.subscriptions.remove(this);
    }

    void failStreams(BrokerException why) {
        streams.forEach(stream -> stream.fail(why));
        streams.clear();
    }

    long orderingKey(Chunk chunk, long offset) {
        return settings.getEnableMessageOrdering() ? chunk.orderingKeyOf(offset) : NO_KEY;
    }

    private int consumers() {
        return local.prefetch().subscriberCount() + streams.size();
    }

    private boolean isPush() {
        return PushRules.pushes(settings);
    }

    private void markUsed() {
        if (settings.getExpirationPolicy().hasTtl()) {
            records.lastUsedMillis = round.wall();
            touch();
        }
    }

    private void evict(BrokerException why) {
        failStreams(why);
        local.prefetch().fail(why);
        local.subscribersChanged();
    }

    private void restartOn(Backlog backlog) {
        local.forget();
        pulled.forget();
        records.deleteDeliveries();
        damage = null;
        backlog.markAllChanged();
        state = new SubscriptionState(backlog, state.policy());
        retention = new Retention(settings, topic, backlog);
        round.sync();
        touch();
    }

    private void fail(Lease lease, Outcome outcome) {
        boolean givesUp = outcome.kind() == Outcome.Kind.DEAD_LETTER
                ? settings.hasDeadLetterPolicy()
                : state.policy().isLastAttempt(lease.attempt());
        if (!givesUp || !moveToDeadLetters(lease, outcome.reason())) {
            state.fail(lease, outcome.atMillis());
            records.saveError(lease.offset(), outcome.reason());
        }
    }

    private void ack(Lease lease, int size) {
        state.ack(lease);
        gone(lease.offset(), size);
        if (isExactlyOnce()) {
            round.sync();
        }
    }

    private void gone(long offset, int size) {
        records.settledBytes += size;
        topic.released(offset);
        touch();
    }
}
