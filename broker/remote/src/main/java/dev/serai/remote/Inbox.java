package dev.serai.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.StreamingPullResponse;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.deduplication.DeduplicationClaims;
import dev.serai.broker.internal.deduplication.DeduplicationKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Where one subscription's streams meet its consumers. Each active subscriber has a stream, and all of them start
 * deliveries from the same leases.
 *
 * <p>The wire's only way to hand a message back is a nack, which uses an attempt. So what was prefetched or released
 * is kept for a while after the last subscriber pauses or closes, and a suspension, a route's restart or the next poll
 * costs nothing. Where attempts lead to a dead-letter topic, a paused subscriber keeps it for as long as it could keep
 * a started message. A closed one does not, since another process may have taken over from it.
 *
 * <p>Its lock guards its subscribers and leases too. No user's code runs under it.
 */
final class Inbox implements PullStream.Listener {

    static final long TICK_MILLIS = 100;

    private static final long KEPT_MILLIS = 10_000;
    private static final String OVERDUE = "The lease ended before the message was acked.";
    private static final long IN_USE = Long.MAX_VALUE;

    /** What the inboxes of one broker share. */
    record Services(
            Connection connection, BrokerClock clock, DeadLetters deadLetters, LocalProcessedKeys processedKeys) {}

    private final String subscription;
    private final Services services;
    private final Connection connection;
    private final Settlements settlements;
    private final DeduplicationClaims<Lease> claims;
    private final Leases leases;
    private final Renewals renewals;
    private final PullStreams streams;
    private final FailedDeliveries failed;
    private final Pending renewing = new Pending();

    /** A closed subscriber stays until what it started is settled. */
    private final List<RemoteSubscriber> subscribers = new ArrayList<>();

    private long idleSince = IN_USE;
    private boolean closing;

    Inbox(String subscription, Services services) {
        this.subscription = subscription;
        this.services = services;
        connection = services.connection();
        settlements = new Settlements(connection, subscription);
        claims = new DeduplicationClaims<>(services.processedKeys());
        leases = new Leases(settlements, claims, connection.address.isGoogle());
        renewals = new Renewals(leases, settlements, this::change);
        failed = new FailedDeliveries(subscription, services, leases, this::change);
        streams = new PullStreams(connection, subscription, leases, settlements, this);
    }

    long now() {
        return services.clock().elapsedMillis();
    }

    synchronized Subscriber attach(Subscription settings, SubscriberOptions options) {
        if (closing) {
            throw Failures.closed();
        }
        leases.configure(settings);
        RemoteSubscriber subscriber = new RemoteSubscriber(this, options);
        change(() -> subscribers.add(subscriber));
        return subscriber;
    }

    /** Changes a subscriber or a lease. */
    synchronized void change(Runnable change) {
        change.run();
        changed();
    }

    synchronized int unsettled(RemoteSubscriber subscriber) {
        return subscriber.started;
    }

    synchronized List<Delivery> receive(RemoteSubscriber subscriber, int max, long waitNanos)
            throws InterruptedException {
        long start = System.nanoTime();
        while (subscriber.isOpen()) {
            BrokerException failure = subscriber.failure;
            if (failure != null) {
                throw new BrokerException(failure.code(), String.valueOf(failure.getMessage()));
            }
            List<Delivery> started = start(subscriber, max);
            long left = waitNanos - (System.nanoTime() - start);
            if (!started.isEmpty() || left <= 0) {
                return started;
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        return List.of();
    }

    synchronized CompletableFuture<Void> whenReady(RemoteSubscriber subscriber) {
        if (!subscriber.isOpen()) {
            return CompletableFuture.allOf();
        }
        CompletableFuture<@Nullable Void> ready =
                subscriber.ready != null ? subscriber.ready : new CompletableFuture<>();
        change(() -> subscriber.ready = ready);
        return ready;
    }

    boolean ack(RemoteDelivery delivery) {
        return settle(delivery, lease -> leases.ack(lease, true, now()));
    }

    boolean nack(RemoteDelivery delivery, String reason) {
        return settle(delivery, lease -> failed.nack(lease, reason));
    }

    boolean release(RemoteDelivery delivery) {
        return settle(delivery, lease -> leases.release(lease, now()));
    }

    boolean deadLetter(RemoteDelivery delivery, String reason) {
        return settle(delivery, lease -> failed.deadLetter(lease, reason));
    }

    CompletableFuture<Boolean> claim(RemoteDelivery delivery, String text, Duration retention) {
        DeduplicationKey key = LocalProcessedKeys.keyOf(subscription, text, retention);
        return connection.answer(() -> takeKey(delivery, key)
                ? claims.isProcessed(key).thenApply(processed -> admit(delivery, processed))
                : completedFuture(false));
    }

    @Override
    public synchronized void arrived(PullStream stream, StreamingPullResponse response) {
        long now = now();
        for (ReceivedMessage received : response.getReceivedMessagesList()) {
            Lease earlier = leases.earlier(received);
            if (earlier != null) {
                endIfOverdue(earlier, now);
            }
        }
        renewing.add(renewals.renew(leases.add(response, stream, now), now));
        changed();
    }

    @Override
    public synchronized void ended(PullStream stream, @Nullable BrokerException failure) {
        if (stream.isClosing()) {
            stream.owner.stream = null;
        } else {
            stream.owner.streamBroke(stream, failure);
            if (failure != null && (failure.code() == Code.NOT_FOUND || failure.code() == Code.FAILED_PRECONDITION)) {
                forgetLeases();
            }
        }
        // However a stream ends, a server cuts its leases short unless it hears that they are still wanted.
        renewals.hasten();
        if (failure != null) {
            streams.reconnectSoon();
        }
        changed();
    }

    /** Acts on the time. */
    synchronized void tick() {
        long now = now();
        leases.snapshot().forEach(lease -> endIfOverdue(lease, now));
        leases.tick(now);
        if (idleSince != IN_USE && now - idleSince >= keptMillis()) {
            leases.handBackWaiting();
        }
        renewing.add(renewals.renewDue(now));
        streams.tick(subscribers);
        changed();
    }

    /** Completes once the server has heard all that there is to tell it now. */
    CompletableFuture<?> caughtUp() {
        tick();
        return CompletableFuture.allOf(streams.closed(), failed.moved(), renewing.finished())
                .thenCompose(done -> settlements.confirmed());
    }

    /** Voids every lease, without telling the server. */
    synchronized void forgetLeases() {
        for (Lease lease : leases.snapshot()) {
            takeFromHolder(lease);
        }
        leases.dropAll();
        changed();
    }

    /** Ends for good, and tells its subscribers why. */
    synchronized void fail(BrokerException why) {
        closing = true;
        subscribers.forEach(subscriber -> subscriber.failure = why);
        forgetLeases();
        streams.shutDown();
    }

    /** Ends the subscribers, and completes once nothing more can arrive. */
    synchronized CompletableFuture<?> stopPulling() {
        closing = true;
        change(() -> subscribers.forEach(subscriber -> subscriber.failure = Failures.closed()));
        return CompletableFuture.allOf(streams.allEnded(), failed.moved());
    }

    /** Hands back what has not started. What has is left to its lease, since it may still be running. */
    synchronized CompletableFuture<?> close() {
        leases.handBackWaiting();
        fail(Failures.closed());
        return settlements.confirmed();
    }

    private long keptMillis() {
        return subscribers.stream()
                .filter(subscriber -> subscriber.isOpen() && leases.countsAttempts())
                .mapToLong(subscriber -> Lease.millis(subscriber.options.maxAckExtensionPeriod()))
                .reduce(KEPT_MILLIS, Math::max);
    }

    private List<Delivery> start(RemoteSubscriber subscriber, int max) {
        List<Delivery> started = new ArrayList<>();
        while (started.size() < max && subscriber.mayStart() && leases.hasReady()) {
            Lease lease = leases.take();
            lease.delivery = new RemoteDelivery(this, lease, subscriber);
            subscriber.started++;
            subscriber.startedBytes += lease.size;
            started.add(lease.delivery);
        }
        return started;
    }

    private synchronized boolean settle(RemoteDelivery delivery, Consumer<Lease> outcome) {
        boolean held = holds(delivery);
        if (held) {
            takeFromHolder(delivery.lease);
            outcome.accept(delivery.lease);
        }
        changed();
        return held;
    }

    private boolean holds(RemoteDelivery delivery) {
        endIfOverdue(delivery.lease, now());
        return delivery.equals(delivery.lease.delivery);
    }

    private synchronized boolean takeKey(RemoteDelivery delivery, DeduplicationKey key) {
        if (!holds(delivery)) {
            return false;
        }
        if (leases.claim(delivery.lease, key)) {
            return true;
        }
        change(() -> takeFromHolder(delivery.lease));
        return false;
    }

    private synchronized boolean admit(RemoteDelivery delivery, boolean processed) {
        if (processed) {
            var unused = settle(delivery, lease -> leases.ack(lease, false, now()));
        }
        return holds(delivery);
    }

    private void endIfOverdue(Lease lease, long now) {
        if (lease.delivery != null && now >= lease.delivery.limit(leases.millis())) {
            takeFromHolder(lease);
            failed.nack(lease, OVERDUE);
        }
    }

    private static void takeFromHolder(Lease lease) {
        RemoteDelivery delivery = lease.delivery;
        if (delivery != null) {
            lease.delivery = null;
            delivery.holder.started--;
            delivery.holder.startedBytes -= lease.size;
        }
    }

    /** Suits the streams to the subscribers, sends what was settled, and wakes whoever can now go on. */
    private void changed() {
        streams.adjust(subscribers);
        settlements.flush();
        boolean inUse = false;
        for (RemoteSubscriber subscriber : subscribers) {
            inUse |= subscriber.isActive();
            CompletableFuture<@Nullable Void> ready = subscriber.ready;
            boolean ended = !subscriber.isOpen() || subscriber.failure != null;
            if (ready != null && (ended || (subscriber.mayStart() && leases.hasReady()))) {
                subscriber.ready = null;
                connection.callbacks.execute(() -> ready.complete(null));
            }
        }
        subscribers.removeIf(subscriber -> !subscriber.isOpen() && subscriber.started == 0);
        idleSince = inUse ? IN_USE : Math.min(idleSince, now());
        notifyAll();
    }
}
