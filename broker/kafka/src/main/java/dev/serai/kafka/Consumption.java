package dev.serai.kafka;

import com.google.common.primitives.ImmutableLongArray;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.Activity;
import dev.serai.broker.internal.delivery.DeliveryCounters;
import dev.serai.broker.internal.delivery.prefetch.Outcome;
import dev.serai.broker.internal.rules.PushRules;
import dev.serai.broker.internal.rules.ServingRules;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One subscription on this node: its consumers, and its {@link Share} while it has any. For the {@link Loop}'s thread. */
final class Consumption {

    private static final Logger LOG = LoggerFactory.getLogger(Consumption.class);

    /** A route that restarts should not cost two rebalances. */
    private static final long SUBSCRIBER_LINGER_MILLIS = 2_000;

    /** A unary pull's stream lasts for one batch, and its client is likely to be back. */
    private static final long PULL_LINGER_MILLIS = 10_000;

    /** With this much of dead letters unconfirmed, nothing more is delivered. */
    private static final long MAX_MOVING_BYTES = 32 << 20;

    private static final int MOVE_OVERHEAD_BYTES = 4 << 10;

    private record Waiter(ImmutableLongArray ends, CompletableFuture<Boolean> caughtUp) {}

    final Node node;
    final TopicEntry topic;
    final LocalLeases local;
    final DeliveryCounters tally = new DeliveryCounters();

    private final Set<PullStream> streams = new LinkedHashSet<>();
    private final Dispatcher dispatcher = new Dispatcher();
    private final List<Waiter> waiters = new ArrayList<>();
    private volatile SubscriptionEntry entry;
    private @Nullable Share share;
    private boolean taking;
    private long stayUntil = Long.MIN_VALUE;
    private long rejoinAt = Long.MIN_VALUE;
    private long wakeAt = Long.MAX_VALUE;
    private long movingBytes;

    Consumption(Node node, SubscriptionEntry entry, TopicEntry topic) {
        this.node = node;
        this.entry = entry;
        this.topic = topic;
        local = new LocalLeases(this, node);
    }

    /** Safe from any thread. */
    SubscriptionEntry entry() {
        return entry;
    }

    /** Safe from any thread. The action runs on the loop, and a dispatch follows. */
    void submit(Runnable action) {
        node.loop.submit(() -> run(action));
    }

    /** Like {@link #submit}, but it may wait for as long as a {@link Consumptions#TICK}. */
    void defer(Runnable action) {
        node.loop.defer(() -> run(action));
    }

    /** Safe from any thread. Completes once what this node owns has been read up to these ends, or patience ends. */
    CompletableFuture<Boolean> whenCaughtUp(ImmutableLongArray ends, Duration patience) {
        CompletableFuture<Boolean> caughtUp = new CompletableFuture<>();
        submit(() -> waiters.add(new Waiter(ends, caughtUp)));
        return caughtUp.completeOnTimeout(false, patience.toMillis(), TimeUnit.MILLISECONDS);
    }

    void touch() {
        node.consumptions.touch(this);
    }

    long wakeAt() {
        return wakeAt;
    }

    Collection<Tenure> tenures() {
        return share == null ? List.of() : share.tenures.values();
    }

    PullStream openStream(long maxMessages, long maxBytes) {
        PullStream stream = new PullStream(this, maxMessages, maxBytes);
        streams.add(stream);
        consumersChanged();
        return stream;
    }

    void closed(PullStream stream) {
        if (streams.remove(stream)) {
            stayUntil = node.clock.elapsedMillis() + PULL_LINGER_MILLIS;
            consumersChanged();
        }
    }

    void consumersChanged() {
        boolean wasTaking = taking;
        taking = local.prefetch.isTaking();
        if (wasTaking && !taking) {
            stayUntil = Math.max(stayUntil, node.clock.elapsedMillis() + SUBSCRIBER_LINGER_MILLIS);
        }
        node.consumptions.presenceChanged();
        touch();
    }

    /** Follows the catalog; with null, the subscription is deleted. */
    void update(@Nullable SubscriptionEntry changed) {
        SubscriptionEntry before = entry;
        if (changed == null || changed.generation() != before.generation()) {
            restart();
        }
        if (changed == null) {
            end(ServingRules.deleted(before.settings()));
            return;
        }
        entry = changed;
        tenures().forEach(tenure -> tenure.partition.setSettings(changed.settings()));
        BrokerException refusal = ServingRules.refusal(changed.settings(), PushRules.pushes(before.settings()));
        if (refusal != null) {
            end(refusal);
        }
    }

    void ledgerChanged(Slot slot) {
        if (share != null) {
            share.ledgerChanged(slot, node.clock.elapsedMillis());
            touch();
        }
    }

    /** Applies an order if this node owns its slot, and tells whether it did. */
    boolean apply(Order order) {
        Tenure tenure = share == null ? null : share.tenures.get(order.slot().partition());
        if (tenure == null || !tenure.partition.slot.equals(order.slot())) {
            return false;
        }
        Orders.apply(order, tenure.partition, node.clock.elapsedMillis());
        touch();
        return true;
    }

    /** If the order is lost, its lease runs out and the message comes again. */
    void route(Order order) {
        var unused = node.consumptions.route(order);
    }

    void awaitMove(int size, CompletableFuture<Order> outcome) {
        movingBytes += size + MOVE_OVERHEAD_BYTES;
        node.consumptions.track(outcome.thenAccept(order -> submit(() -> {
            movingBytes -= size + MOVE_OVERHEAD_BYTES;
            route(order);
        })));
    }

    /** A lease is its holder's no longer. */
    void ended(Held held, Outcome outcome) {
        local.revoke(held);
        held.leaveStream();
        switch (outcome.kind()) {
            case ACK -> tally.acked(held.startedAt, node.clock.elapsedMillis());
            case NACK, DEAD_LETTER -> tally.nacked();
            case EXPIRED -> tally.expired(outcome.atMillis());
            case RELEASE, TAKEN_BACK, DUPLICATE -> {}
        }
    }

    /** Does what is due, and leases what there is room for. */
    void endRound(long now) {
        try {
            wakeAt = Math.min(local.renewStrays(now), keepMembership(now));
            tenures().forEach(tenure -> tenure.wake(now));
            boolean more = dispatch(now);
            for (Tenure tenure : tenures()) {
                wakeAt = more ? now : Math.min(wakeAt, tenure.partition.nextWakeMillis(now));
            }
            waiters.removeIf(waiter -> waiter.caughtUp().isDone()
                    || (!more
                            && (share == null || share.hasCaughtUp(waiter.ends()))
                            && waiter.caughtUp().complete(true)));
        } catch (RuntimeException e) {
            recover(e);
        }
    }

    Presence presence(Moment at) {
        Activity activity = tally.activity();
        boolean takes = taking || !streams.isEmpty();
        boolean hasRoom = (taking && local.hasRoom()) || streams.stream().anyMatch(stream -> !stream.isFull());
        return new Presence(
                entry.id(),
                local.prefetch.subscriberCount() + streams.size(),
                takes,
                takes && !hasRoom,
                activity.acked(),
                activity.nacked(),
                activity.expiredDeadlines(),
                wallTime(tally.sinceLastAck(at.now()), at),
                wallTime(tally.sinceLastExpiredDeadline(at.now()), at));
    }

    /** The present consumers will get nothing more, and are told why. */
    void evict(BrokerException why) {
        streams.forEach(stream -> stream.fail(why));
        streams.clear();
        local.prefetch.fail(why);
        local.handBackIfUnwanted();
        consumersChanged();
    }

    /** For the node's close. What has started stays on lease: unfinished at exit is as suspect as in flight at a crash. */
    void stop() {
        evict(Failures.closed());
        leave(false);
    }

    private void run(Runnable action) {
        touch();
        try {
            action.run();
        } catch (RuntimeException e) {
            recover(e);
        }
    }

    private void end(BrokerException why) {
        evict(why);
        leave(true);
    }

    private long keepMembership(long now) {
        boolean wanted = taking || !streams.isEmpty();
        if (wanted && share == null) {
            if (now < rejoinAt) {
                return rejoinAt;
            }
            share = new Share(this);
            share.join();
        } else if (!wanted && now >= stayUntil) {
            leave(true);
        }
        if (share != null) {
            share.claimMissing();
        }
        return wanted || share == null ? Long.MAX_VALUE : stayUntil;
    }

    private void leave(boolean handOn) {
        if (share != null) {
            node.consumptions.trackDeparture(share.leave(handOn));
            share = null;
            // Its strays need an alarm.
            touch();
        }
    }

    private boolean dispatch(long now) {
        List<Tenure> owned = new ArrayList<>(tenures());
        local.beginDispatch();
        List<Taker> takers = new ArrayList<>(streams);
        takers.add(local);
        boolean more = node.pulse.isInTouch() && movingBytes < MAX_MOVING_BYTES && dispatcher.share(owned, takers, now);
        local.endDispatch();
        streams.forEach(stream -> stream.endDispatch(now));
        return more;
    }

    private void restart() {
        local.reset();
        if (share != null) {
            share.restart();
        }
        touch();
    }

    /** Memory may be wrong now, so all is taken from the ledger again, as by a new owner, and not at once. */
    private void recover(RuntimeException failure) {
        LOG.error("Delivery of {} failed, and starts again from its stored progress.", entry.name(), failure);
        local.reset();
        if (share != null) {
            share.restart();
            node.consumptions.trackDeparture(share.leave(true));
            share = null;
        }
        rejoinAt = node.clock.elapsedMillis() + SUBSCRIBER_LINGER_MILLIS;
        wakeAt = rejoinAt;
    }

    private static long wallTime(@Nullable Duration ago, Moment at) {
        return ago == null ? 0 : at.wall() - ago.toMillis();
    }
}
