package dev.serai.broker.internal.embedded;

import dev.serai.broker.BrokerClock;
import dev.serai.broker.internal.embedded.store.Changes;
import dev.serai.broker.internal.embedded.store.Store;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The engine's current round: its time, what it has touched, and the one write in which it ends. */
final class Round {

    /** The topics and subscriptions that need attention before the write. */
    final Set<LiveTopic> topics = new LinkedHashSet<>();

    final Set<LiveSubscription> subscriptions = new LinkedHashSet<>();

    private final Store store;
    private final BrokerClock clock;
    private final List<Runnable> afterWrite = new ArrayList<>();
    private Changes changes = new Changes();
    private boolean sync;
    private boolean hasUnsyncedWrites;
    private long now;
    private long wall;
    private long trustedWall;
    private long doubtedJump;

    Round(Store store, BrokerClock clock) {
        this.store = store;
        this.clock = clock;
        readClock();
    }

    void readClock() {
        now = clock.elapsedMillis();
        wall = clock.wallMillis();
    }

    /** See {@link BrokerClock#elapsedMillis()}. */
    long now() {
        return now;
    }

    long wall() {
        return wall;
    }

    /** The wall time at the last pass of expiry, which a jump of the clock cannot have reached; before any, zero. */
    long trustedWall() {
        return trustedWall;
    }

    void trustWall() {
        trustedWall = wall;
        doubtedJump = 0;
    }

    /** The wall time, less any jump forward since the last pass of expiry. */
    long wallBeforeJumps() {
        return wall - Math.max(0, doubtedJump);
    }

    void doubt(long jumpMillis) {
        doubtedJump += jumpMillis;
    }

    Changes changes() {
        return changes;
    }

    /** Makes this round's write an fsync. */
    void sync() {
        sync = true;
    }

    /** Makes this round's write an fsync, unless there is nothing to sync. */
    void syncStragglers() {
        sync |= hasUnsyncedWrites;
    }

    void afterWrite(Runnable action) {
        afterWrite.add(action);
    }

    void write() {
        if (sync || !changes.isEmpty()) {
            store.write(changes, sync);
            hasUnsyncedWrites = !sync;
            changes = new Changes();
            sync = false;
        }
        topics.clear();
        subscriptions.clear();
        afterWrite.forEach(Runnable::run);
        afterWrite.clear();
    }
}
