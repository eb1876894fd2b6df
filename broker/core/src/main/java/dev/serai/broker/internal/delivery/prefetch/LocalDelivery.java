package dev.serai.broker.internal.delivery.prefetch;

import static java.util.Objects.requireNonNull;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Delivery;
import dev.serai.broker.internal.delivery.state.Lease;
import dev.serai.broker.internal.message.StoredMessage;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A lease in the hands of a consumer in the broker's JVM. Its {@link Prefetch}'s lock guards who holds it. */
public final class LocalDelivery implements Delivery {

    private final Prefetch prefetch;
    private final Lease lease;
    private final StoredMessage stored;

    /** Two threads may both decode it, to equal and immutable results. */
    private volatile @Nullable PubsubMessage message;

    private volatile long extendedUntilMillis = Long.MIN_VALUE;

    /** Set only from its start to its end. */
    private @Nullable LocalSubscriber holder;

    private int holderEpoch;
    private long startedAtMillis;

    public LocalDelivery(Prefetch prefetch, Lease lease, StoredMessage stored) {
        this.prefetch = prefetch;
        this.lease = lease;
        this.stored = stored;
    }

    /** Milliseconds that can be added to a time without overflow, even from "for ever". */
    public static long boundedMillis(Duration duration) {
        return Math.max(0, Math.min(TimeUnit.MILLISECONDS.convert(duration), Long.MAX_VALUE / 2));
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
        return lease.isolated();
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
    public boolean release() {
        return settle(Outcome.release(now()));
    }

    @Override
    public boolean deadLetter(String reason) {
        return settle(Outcome.deadLetter(requireNonNull(reason), now()));
    }

    @Override
    public synchronized void extend(Duration duration) {
        extendedUntilMillis = Math.max(extendedUntilMillis, now() + boundedMillis(duration));
    }

    @Override
    public CompletableFuture<Boolean> claim(String key, Duration retention) {
        return prefetch.owner.claim(this, key, retention);
    }

    public Lease lease() {
        return lease;
    }

    public long startedAtMillis() {
        return startedAtMillis;
    }

    public int size() {
        return stored.size();
    }

    @Nullable
    LocalSubscriber holder() {
        return holder != null && holder.epoch() == holderEpoch ? holder : null;
    }

    void start(LocalSubscriber subscriber, long now) {
        holder = subscriber;
        holderEpoch = subscriber.epoch();
        startedAtMillis = now;
        subscriber.count(1, size());
    }

    void end(LocalSubscriber subscriber) {
        holder = null;
        subscriber.count(-1, -size());
    }

    /** The time past which the lease is not renewed. There is none while no consumer is working on it. */
    long leaseLimit(long ackDeadlineMillis) {
        return holder == null
                ? Long.MAX_VALUE
                : Math.max(extendedUntilMillis, holder.extendsUntil(startedAtMillis, ackDeadlineMillis));
    }

    private boolean settle(Outcome outcome) {
        if (!prefetch.end(this)) {
            return false;
        }
        prefetch.owner.settled(this, outcome);
        return true;
    }

    private long now() {
        return prefetch.clock.elapsedMillis();
    }
}
