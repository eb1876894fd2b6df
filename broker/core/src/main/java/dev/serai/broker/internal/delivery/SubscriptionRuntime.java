package dev.serai.broker.internal.delivery;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.Pulls;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.admin.Activity;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.delivery.dispatch.DispatchTarget;
import dev.serai.broker.internal.delivery.dispatch.Dispatcher;
import dev.serai.broker.internal.delivery.local.IsolationSlot;
import dev.serai.broker.internal.delivery.local.LocalLeases;
import dev.serai.broker.internal.delivery.partition.DeliveryCounters;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.delivery.pull.FlowControl;
import dev.serai.broker.internal.delivery.pull.PullStreams;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.outage.Outage;
import dev.serai.broker.internal.outage.OutageReport;
import dev.serai.broker.internal.rules.PushRules;
import dev.serai.broker.internal.rules.ServingRules;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.broker.spi.DeadLetterSink;
import dev.serai.broker.spi.MessageSource;
import dev.serai.broker.spi.SubscriptionHost;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * Delivers one subscription in this process: from the partitions that the process owns, to its subscribers and pull streams.
 * Partitions come and go, while the consumers stay attached. For the backend's delivery thread.
 *
 * <p>In each round that concerns the subscription, the backend calls {@link #handleOverdueLeases} and then {@link #dispatch}.
 */
public final class SubscriptionRuntime {

    private final Logger log = SummarizingLogger.of(SubscriptionRuntime.class);

    private final SubscriptionHost host;
    private final LocalLeases local;
    private final PullStreams streams;
    private final List<SubscriptionPartition> partitions = new ArrayList<>();
    private final Dispatcher dispatcher = new Dispatcher();
    private final DeliveryCounters counters = new DeliveryCounters();
    private @Nullable String damage;
    private long acksBeforeDamage;

    /** All runtimes of a process share the isolation slot. Answers to consumers are given on {@code callbacks}. */
    public SubscriptionRuntime(
            SubscriptionHost host,
            IsolationSlot isolation,
            MemoryBudget budget,
            BrokerClock clock,
            Executor callbacks) {
        this.host = host;
        local = new LocalLeases(host, isolation, budget, clock, callbacks);
        streams = new PullStreams(host, budget, clock, callbacks);
    }

    /** The counters to build its partitions with. */
    public DeliveryCounters counters() {
        return counters;
    }

    /** What has happened to its deliveries in this process. */
    public Activity activity() {
        return counters.activity();
    }

    /** Adds a subscriber. It is passed to {@code onClose} when its user closes it. */
    public Subscriber attach(SubscriberOptions options, Consumer<Subscriber> onClose) {
        return local.attach(options, onClose);
    }

    /** Opens a pull stream. It is passed to {@code onEnd} when it has been closed or has failed. */
    public Pulls.Stream openStream(FlowControl limits, Consumer<Pulls.Stream> onEnd) {
        return streams.open(limits, onEnd);
    }

    /** See {@link LocalLeases#isUnsettled}. */
    public boolean isUnsettled(Delivery delivery) {
        return local.isUnsettled(delivery);
    }

    /** See {@link LocalLeases#ack}. */
    public void ack(Delivery delivery) {
        local.ack(delivery);
    }

    /** The number of open subscribers and pull streams. */
    public int consumers() {
        return local.subscribers() + streams.count();
    }

    public int pullStreams() {
        return streams.count();
    }

    /** Whether any subscriber is open and not paused. */
    public boolean hasActiveSubscriber() {
        return local.hasActiveSubscriber();
    }

    /** Whether the last dispatch found a consumer that waits for a message, and may have one. */
    public boolean hasIdleConsumer() {
        return !host.isPaused() && (local.hasIdleConsumer() || streams.haveRequest());
    }

    /** Whether a consumer stands idle because the memory budget has no room for its next delivery. */
    public boolean waitsForMemory() {
        // An idle subscriber that is not waiting lacks only the message, and may hold what a stream waits for.
        return local.waitsForMemory() || (streams.waitsForMemory() && !local.hasIdleConsumer());
    }

    public ConsumerSummary summary(ClockReading at) {
        boolean subscribersActive = local.hasActiveSubscriber();
        boolean active = subscribersActive || streams.count() > 0;
        boolean hasRoom = (subscribersActive && local.isWithinFlowControl()) || streams.hasRoom();
        Activity activity = counters.activity();
        return new ConsumerSummary(
                consumers(),
                active,
                active && !hasRoom,
                waitsForMemory(),
                activity.acked(),
                activity.nacked(),
                activity.expiredDeadlines(),
                activity.acked() == 0 ? 0 : at.toWall(counters.lastAckMillis()),
                activity.expiredDeadlines() == 0 ? 0 : at.toWall(counters.lastExpiredDeadlineMillis()),
                outage(at));
    }

    private @Nullable OutageReport outage(ClockReading at) {
        Outage ofClient = streams.count() == 0 ? null : counters.outage(at.elapsed());
        return local.outage(at).orElse(ofClient == null ? null : ofClient.report(at));
    }

    /** Why a message could not be read, unless one has been acked since. */
    public @Nullable String damage() {
        return counters.acked() == acksBeforeDamage ? damage : null;
    }

    /** Starts to deliver from a partition. */
    public void add(SubscriptionPartition partition, MessageSource messages, DeadLetterSink deadLetters) {
        partitions.add(partition);
        partition.activate(messages, deadLetters, host.now());
    }

    /**
     * Stops delivering from a partition, whose progress the backend can then store for the next owner.
     *
     * @param nextOwner takes commands to the next owner, by which running handlers keep their leases. With null, their messages
     *     will count as in flight at a crash.
     */
    public void remove(SubscriptionPartition partition, @Nullable Consumer<PartitionCommand> nextOwner) {
        local.leave(partition, nextOwner, host.now());
        partitions.remove(partition);
        partition.deactivate();
    }

    /** Drops every partition and makes every delivery void, as for a seek. The consumers stay attached. */
    public void reset() {
        partitions.forEach(local::reportEnds);
        local.reset();
        streams.forgetLeases();
        partitions.forEach(SubscriptionPartition::deactivate);
        partitions.clear();
        damage = null;
    }

    /** Follows a change of the host's settings. Returns false if that has ended the consumers, which no longer fit them. */
    @CanIgnoreReturnValue
    public boolean settingsChanged(Subscription before) {
        Subscription settings = host.settings();
        partitions.forEach(partition -> partition.setSettings(settings));
        BrokerException refusal = ServingRules.refusal(settings, PushRules.pushes(before));
        if (refusal != null) {
            failConsumers(refusal);
        }
        return refusal == null;
    }

    /** The present consumers will get nothing more, and are told why. What has not started is taken back. */
    public void failConsumers(BrokerException why) {
        streams.fail(why);
        local.fail(why);
        host.consumersChanged();
    }

    /** Ends only the pull streams, whose clients will open new ones. */
    public void failStreams(BrokerException why) {
        streams.fail(why);
    }

    /** For the broker's close. What has started stays on lease: unfinished at exit is as suspect as in flight at a crash. */
    public void stop(BrokerException why) {
        failConsumers(why);
        partitions.forEach(local::reportEnds);
        local.stop();
        streams.forgetLeases();
    }

    /** Damage is never skipped. The consumers are told of it once they have finished what came before it. */
    public void cannotRead(BrokerException unreadable) {
        damage = unreadable.getMessage();
        acksBeforeDamage = counters.acked();
        log.error("{} is held up. {}", host.settings().getName(), damage);
        if (partitions.stream().allMatch(partition -> partition.outstanding().isEmpty())) {
            failConsumers(unreadable);
        }
    }

    /** Renews or ends each lease whose deadline has come. */
    public void handleOverdueLeases(long now) {
        // The partition of a lease that was handed over may have come back to this process.
        local.renewHandedOver(now);
        partitions.forEach(partition -> partition.handleOverdueLeases(now));
    }

    /**
     * Leases as much as the consumers have room for, and answers the pull requests that can be answered. While
     * the subscription is paused, it leases nothing, and takes back what has not started.
     *
     * @param mayLease false while the backend wants no new deliveries
     * @return when to dispatch again if nothing else happens; {@code now} if there is more to do at once
     */
    public long dispatch(long now, boolean mayLease) {
        local.beginDispatch(partitions.stream().anyMatch(partition -> partition.nextSuspect() != null));
        streams.beginDispatch(partitions);
        boolean more = mayLease && !host.isPaused() && lease(now);
        boolean reading = partitions.stream().anyMatch(SubscriptionPartition::isReading);
        long wake = Math.min(local.endDispatch(now, reading), streams.endDispatch(now, reading, this::cannotRead));
        for (SubscriptionPartition partition : partitions) {
            wake = Math.min(wake, partition.nextWakeMillis(now));
        }
        return more ? now : wake;
    }

    private boolean lease(long now) {
        List<DispatchTarget> targets = new ArrayList<>();
        targets.add(local);
        streams.addRequestsTo(targets);
        try {
            return dispatcher.dispatch(new ArrayList<>(partitions), targets, now);
        } catch (BrokerException unreadable) {
            cannotRead(unreadable);
            return false;
        }
    }
}
