package dev.serai.broker.internal.delivery.local;

import static java.util.Objects.requireNonNull;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Delivery;
import dev.serai.broker.internal.deduplication.DeduplicationKey;
import dev.serai.broker.internal.delivery.dispatch.DispatchMemory;
import dev.serai.broker.internal.delivery.partition.LeaseHolder;
import dev.serai.broker.internal.delivery.partition.Outcome;
import dev.serai.broker.internal.delivery.partition.OutstandingMessage;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.delivery.state.Lease;
import dev.serai.broker.internal.message.StoredMessage;
import dev.serai.broker.internal.outage.ConsumerPause;
import dev.serai.broker.internal.rules.ServingRules;
import dev.serai.broker.internal.time.Millis;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A leased message that a consumer in the broker's JVM has, or will get from the {@link Prefetch} queue. The lock of that queue
 * guards which subscriber has started it.
 */
final class LocalDelivery implements Delivery, LeaseHolder {

    /** How far a delivery has come, as the delivery thread sees it. */
    enum Stage {
        /** It waits until the backend has stored its lease. */
        LEASED,
        /** It is in the prefetch queue, or has started. */
        QUEUED,
        /** It has started, and its partition has another owner now. */
        HANDED_OVER,
        ENDED
    }

    /** How often its {@link LocalLeases} had been reset when it was leased. */
    final int resets;

    /** What it holds of the memory budget. */
    final long memoryBytes;

    /** Where it holds that. For the delivery thread. */
    final DispatchMemory memory;

    /** The depth at which it holds that. A subscriber of a lesser depth may not start it, for that one may wait at this depth. */
    final int depth;

    /** Its depth if it has the overdraft there, and otherwise 0. */
    private final int overdraftDepth;

    /** For the delivery thread. */
    Stage stage = Stage.LEASED;

    private final LocalLeases leases;
    private final Prefetch prefetch;
    private final OutstandingMessage outstanding;
    private final Lease lease;
    private final StoredMessage stored;

    /** Two threads may both decode it, to equal and immutable results. */
    private volatile @Nullable PubsubMessage message;

    private volatile long extendedUntilMillis = Long.MIN_VALUE;

    private volatile boolean ended;
    private volatile @Nullable Runnable onEnd;

    /** Set only from its start to its end. */
    private @Nullable LocalSubscriber runningIn;

    private int subscriberResets;
    private long pausePeriod;
    private boolean runsAlone;
    private long startedAtMillis;

    LocalDelivery(
            LocalLeases leases,
            Prefetch prefetch,
            OutstandingMessage outstanding,
            StoredMessage stored,
            DispatchMemory memory,
            long memoryBytes,
            int depth,
            int resets) {
        this.memoryBytes = memoryBytes;
        this.memory = memory;
        this.depth = depth;
        overdraftDepth = memory.isOverdrawn() ? depth : 0;
        this.leases = leases;
        this.prefetch = prefetch;
        this.outstanding = outstanding;
        this.stored = stored;
        this.resets = resets;
        lease = outstanding.lease();
    }

    @Override
    public PubsubMessage message() {
        PubsubMessage decoded = message;
        if (decoded == null) {
            decoded = stored.decode();
            message = decoded;
        }
        return decoded;
    }

    @Override
    public String messageId() {
        return stored.id();
    }

    @Override
    public byte[] data() {
        return stored.data();
    }

    @Override
    public int attempt() {
        return lease.attempt();
    }

    @Override
    public boolean isolated() {
        return lease.isolated() || runsAlone;
    }

    @Override
    public boolean ack() {
        return settle(Outcome.ACK);
    }

    @Override
    public boolean nack(String reason) {
        return settle(Outcome.nack(requireNonNull(reason), now()));
    }

    @Override
    public boolean nack(String reason, Duration delay) {
        return settle(Outcome.nack(requireNonNull(reason), ServingRules.retryDelayMillis(delay), now()));
    }

    @Override
    public boolean release() {
        return settle(Outcome.release(now()));
    }

    @Override
    public boolean releaseAndPause(String reason) {
        return settle(Outcome.release(ServingRules.pauseReason(reason), now()));
    }

    @Override
    public boolean deadLetter(String reason) {
        return settle(Outcome.deadLetter(requireNonNull(reason), now()));
    }

    @Override
    public synchronized void extend(Duration duration) {
        extendedUntilMillis = Math.max(extendedUntilMillis, now() + Millis.bounded(duration));
    }

    @Override
    public CompletableFuture<Boolean> claim(String key, Duration retention) {
        return leases.claim(this, DeduplicationKey.of(key, retention));
    }

    @Override
    public void leaseEnded(OutstandingMessage message, boolean acked) {
        leases.leaseEnded(this, acked);
    }

    @Override
    public long renew(long now, long ackDeadlineMillis) {
        return prefetch.renewOrEnd(this, now, ackDeadlineMillis);
    }

    @Override
    public OptionalLong workingSince(long leasedAtMillis) {
        return prefetch.startedAt(this);
    }

    /** See {@link LocalLeases#whenEnded}. */
    synchronized void whenEnded(Runnable listener) {
        Runnable earlier = onEnd;
        onEnd = earlier == null
                ? listener
                : () -> {
                    earlier.run();
                    listener.run();
                };
        if (ended) {
            listener.run();
        }
    }

    /** It takes no lock, since every ack comes here. */
    void reportEnd() {
        ended = true;
        Runnable listener = onEnd;
        if (listener != null) {
            listener.run();
        }
    }

    OutstandingMessage outstanding() {
        return outstanding;
    }

    SubscriptionPartition partition() {
        return outstanding.partition();
    }

    LocalLeases leases() {
        return leases;
    }

    boolean isCrashSuspect() {
        return lease.isolated();
    }

    boolean belongsTo(LocalLeases others) {
        return leases.equals(others);
    }

    long startedAtMillis() {
        return startedAtMillis;
    }

    int size() {
        return stored.size();
    }

    @Nullable
    LocalSubscriber runningIn() {
        return runningIn != null && runningIn.resets() == subscriberResets ? runningIn : null;
    }

    void start(LocalSubscriber subscriber, long now) {
        runningIn = subscriber;
        subscriberResets = subscriber.resets();
        startedAtMillis = now;
        runsAlone = subscriber.consumerPause().runsAlone(this);
        pausePeriod = subscriber.consumerPause().started();
        subscriber.count(1, size());
        subscriber.holdAt(overdraftDepth);
    }

    /** Ends it, and returns the outcome for its partition. */
    Outcome end(LocalSubscriber subscriber, Outcome outcome) {
        runningIn = null;
        subscriber.count(-1, -size());
        ConsumerPause pause = subscriber.consumerPause();
        if (outcome.isOutage()) {
            return pause.failed(this, pausePeriod, outcome.reason()) ? outcome : Outcome.release(outcome.atMillis());
        }
        switch (outcome.kind()) {
            case ACK, NACK, DEAD_LETTER -> pause.completed(this, pausePeriod);
            default -> pause.abandoned(pausePeriod);
        }
        return outcome;
    }

    /** The time past which the lease is not renewed. There is none while no consumer is working on it. */
    long leaseLimit(long ackDeadlineMillis) {
        return runningIn == null
                ? Long.MAX_VALUE
                : Math.max(extendedUntilMillis, runningIn.extendsUntil(startedAtMillis, ackDeadlineMillis));
    }

    private boolean settle(Outcome outcome) {
        Outcome settled = prefetch.end(this, outcome);
        if (settled == null) {
            return false;
        }
        leases.settled(this, settled);
        return true;
    }

    private long now() {
        return prefetch.now();
    }
}
