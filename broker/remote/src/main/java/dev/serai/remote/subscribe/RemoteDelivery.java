package dev.serai.remote.subscribe;

import static java.util.Objects.requireNonNull;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Delivery;
import dev.serai.broker.internal.time.Millis;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One delivery of a {@link LeasedMessage} to a subscriber. After a release or a local retry, the same message starts
 * again as a new delivery.
 */
final class RemoteDelivery implements Delivery {

    final LeasedMessage leased;

    private final RemoteSubscriber subscriber;
    private final RemoteSubscription subscription;
    private final long startedAt;
    private final AtomicLong extendedUntil = new AtomicLong(Long.MIN_VALUE);

    RemoteDelivery(RemoteSubscription subscription, LeasedMessage leased, RemoteSubscriber subscriber) {
        this.subscription = subscription;
        this.leased = leased;
        this.subscriber = subscriber;
        startedAt = subscription.now();
    }

    @Override
    public PubsubMessage message() {
        return leased.message;
    }

    @Override
    public int attempt() {
        return leased.attempt;
    }

    @Override
    public boolean isolated() {
        return false;
    }

    @Override
    public boolean ack() {
        return subscription.ack(this);
    }

    @Override
    public boolean nack(String reason) {
        return subscription.nack(this, requireNonNull(reason));
    }

    @Override
    public boolean release() {
        return subscription.release(this);
    }

    @Override
    public boolean deadLetter(String reason) {
        return subscription.deadLetter(this, requireNonNull(reason));
    }

    @Override
    public void extend(Duration duration) {
        extendedUntil.accumulateAndGet(subscription.now() + Millis.bounded(duration), Math::max);
    }

    @Override
    public CompletableFuture<Boolean> claim(String key, Duration retention) {
        return subscription.claim(this, key, retention);
    }

    /** Gives the message to the subscriber. Call it under the subscription's lock. */
    void start() {
        leased.delivery = this;
        subscriber.deliveryStarted(leased.size);
    }

    /**
     * Takes the message from the subscriber, which can then no longer ack it. Call it under the subscription's lock.
     */
    void end() {
        leased.delivery = null;
        subscriber.deliveryEnded(leased.size);
    }

    /** The time past which the lease is not renewed. */
    long leaseLimit(long leaseMillis) {
        return Math.max(extendedUntil.get(), subscriber.extendsUntil(startedAt, leaseMillis));
    }
}
