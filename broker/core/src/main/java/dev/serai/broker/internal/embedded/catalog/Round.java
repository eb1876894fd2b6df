package dev.serai.broker.internal.embedded.catalog;

import dev.serai.broker.BrokerClock;
import dev.serai.broker.internal.embedded.log.ReadQuota;
import dev.serai.broker.internal.embedded.store.Changes;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.time.Alarms;
import dev.serai.broker.internal.time.ClockReading;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The engine's current round: its time, what it has touched, and the one write in which it ends. */
public final class Round {

    /** The topics and subscriptions that need attention before the write. */
    private final Set<LiveTopic> topics = new LinkedHashSet<>();

    private final Set<LiveSubscription> subscriptions = new LinkedHashSet<>();

    /** The subscriptions that the quota has left with more to read, in the order of their next turns. */
    private final Set<LiveSubscription> catchingUp = new LinkedHashSet<>();

    /** The topics whose logs are being swept or thinned, in the order of their next turns. */
    private final Set<LiveTopic> trimming = new LinkedHashSet<>();

    private final ReadQuota quota = new ReadQuota();
    private final ReadQuota deadLetterQuota = new ReadQuota();
    private final Alarms<LiveSubscription> alarms = new Alarms<>();
    private final DueTopics dueTopics = new DueTopics();
    private final Store store;
    private final BrokerClock clock;
    private final List<Runnable> afterWrite = new ArrayList<>();
    private Changes changes = new Changes();
    private boolean sync;
    private boolean hasMovedDueMessages;
    private boolean hasUnsyncedWrites;
    private boolean deadLettersMayWait;
    private ClockReading time;
    private long trustedWall;
    private long jumpSinceExpiry;

    public Round(Store store, BrokerClock clock) {
        this.store = store;
        this.clock = clock;
        time = ClockReading.of(clock);
    }

    public void readClock() {
        time = ClockReading.of(clock);
    }

    public ClockReading time() {
        return time;
    }

    /** See {@link BrokerClock#elapsedMillis()}. */
    public long now() {
        return time.elapsed();
    }

    /** See {@link BrokerClock#wallMillis()}. */
    public long wall() {
        return time.wall();
    }

    /**
     * The wall time at the last pass of expiry, or zero before the first. No pass runs soon after a jump of the clock,
     * so a wrong clock does not show in it.
     */
    long trustedWall() {
        return trustedWall;
    }

    /** Records that a pass of expiry runs now, so the present wall time can be trusted. */
    public void trustWall() {
        trustedWall = wall();
        jumpSinceExpiry = 0;
    }

    /** The wall time, less any jump forward since the last pass of expiry. */
    long wallBeforeJumps() {
        return wall() - Math.max(0, jumpSinceExpiry);
    }

    /** Records a jump of the wall clock, which is negative if it went back. */
    public void clockJumped(long jumpMillis) {
        jumpSinceExpiry += jumpMillis;
    }

    /** What the present stage of the round may still read. */
    public ReadQuota quota() {
        return quota;
    }

    /** What dead letters may still read and copy. They come up in any stage, so it lasts for the whole round. */
    ReadQuota deadLetterQuota() {
        return deadLetterQuota;
    }

    /** Whether the last round may have left dead letters for the next. */
    public boolean deadLettersMayWait() {
        return deadLettersMayWait;
    }

    /** Adds a record to this round's write. */
    public void put(byte[] key, byte[] value) {
        changes.put(key, value);
    }

    /** Deletes a record in this round's write. */
    public void delete(byte[] key) {
        changes.delete(key);
    }

    /** See {@link Changes#deleteAll}. */
    void deleteAll(byte[] prefix) {
        changes.deleteAll(prefix);
    }

    /** This round's write so far. */
    Changes changes() {
        return changes;
    }

    /** Makes this round's write an fsync. */
    public void sync() {
        sync = true;
    }

    /** Makes this round's write an fsync, unless there is nothing to sync. */
    public void syncEarlierWrites() {
        sync |= hasUnsyncedWrites;
    }

    /** Runs an action on the engine's thread once this round's write has succeeded. */
    public void afterWrite(Runnable action) {
        afterWrite.add(action);
    }

    void changed(LiveTopic topic) {
        topics.add(topic);
    }

    void changed(LiveSubscription subscription) {
        subscriptions.add(subscription);
    }

    void trimLater(LiveTopic topic) {
        trimming.add(topic);
    }

    void forget(LiveSubscription deleted) {
        subscriptions.remove(deleted);
        catchingUp.remove(deleted);
        alarms.set(deleted, Long.MAX_VALUE);
    }

    DueTopics dueTopics() {
        return dueTopics;
    }

    /**
     * Moves scheduled messages into their logs, ahead of what this round publishes. Only a round's first call does,
     * since later the store no longer shows all that is scheduled.
     */
    public void moveDueMessages() {
        if (!hasMovedDueMessages) {
            hasMovedDueMessages = true;
            quota.renew();
            dueTopics.moveDue(time, quota);
        }
    }

    /** Wakes the subscriptions in which a lease or a backoff has ended. */
    public void fireAlarms() {
        alarms.fire(now(), LiveSubscription::alarm);
    }

    /**
     * Dispatches, and writes. New messages are leased in the write that makes them durable, and reach their consumers
     * after it.
     */
    public void end() {
        topics.forEach(LiveTopic::extendBacklogs);
        dispatch();
        trim();
        topics.forEach(LiveTopic::drainChanges);
        deadLettersMayWait = deadLetterQuota.isUsedUp();
        deadLetterQuota.renew();
        write();
    }

    /** When a topic or a subscription next needs a round. */
    public long nextWakeMillis() {
        boolean idle = topics.isEmpty() && subscriptions.isEmpty() && catchingUp.isEmpty() && trimming.isEmpty();
        return idle ? Math.min(alarms.nextMillis(), dueTopics.nextWakeMillis(time)) : now();
    }

    /** Those that have waited longest for the quota come first. Each that has changed gets a share in any case. */
    private void dispatch() {
        quota.renew();
        long shareBytes = ReadQuota.BYTES / Math.max(1, subscriptions.size());
        for (int turns = catchingUp.size(); turns > 0 && !quota.isUsedUp(); turns--) {
            LiveSubscription next = catchingUp.iterator().next();
            catchingUp.remove(next);
            dispatch(next, shareBytes);
            subscriptions.remove(next);
        }
        subscriptions.forEach(subscription -> dispatch(subscription, shareBytes));
    }

    private void dispatch(LiveSubscription subscription, long shareBytes) {
        alarms.set(subscription, subscription.endRound(shareBytes));
        if (subscription.hasMoreToRead()) {
            catchingUp.add(subscription);
        }
    }

    private void trim() {
        quota.renew();
        for (Iterator<LiveTopic> turns = trimming.iterator(); turns.hasNext() && !quota.isUsedUp(); turns.remove()) {
            turns.next().trimSome();
        }
    }

    private void write() {
        if (sync || !changes.isEmpty()) {
            store.write(changes, sync);
            hasUnsyncedWrites = !sync;
            changes = new Changes();
            sync = false;
        }
        hasMovedDueMessages = false;
        topics.clear();
        subscriptions.clear();
        afterWrite.forEach(Runnable::run);
        afterWrite.clear();
    }
}
