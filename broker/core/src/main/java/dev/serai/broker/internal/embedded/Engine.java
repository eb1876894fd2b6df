package dev.serai.broker.internal.embedded;

import com.google.pubsub.v1.SeekRequest;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.rules.SnapshotRules;
import java.time.Instant;
import java.util.List;

/** All that the broker knows from one opening of its store, and the order of work within a round. For one thread. */
final class Engine {

    private final Store store;
    private final Round round;
    private final DiskReserve diskReserve;
    private final Services services;
    private final Catalog catalog;
    private final StateTable state;
    private final Housekeeping housekeeping;

    private Engine(Store store, EventLoop loop) {
        this.store = store;
        round = new Round(store, loop.clock());
        diskReserve = new DiskReserve(store);
        ProcessedKeys processedKeys = new ProcessedKeys(store, round);
        services = new Services(
                store, round, loop.prefetches(), processedKeys, new Alarms(), new Isolation(round), loop::tellWatchers);
        state = new StateTable(store, round);
        catalog = new Catalog(services);
        housekeeping = new Housekeeping(services, catalog, diskReserve);
    }

    /**
     * Loads a store, which the engine then owns.
     *
     * @param newProcess whether leases found in the store were held by a process that has since ended
     */
    static Engine open(Store store, EventLoop loop, boolean newProcess) {
        try {
            Engine engine = new Engine(store, loop);
            engine.catalog.load();
            List.copyOf(engine.catalog.subscriptions())
                    .forEach(subscription -> Recovery.run(subscription, engine.round.now(), newProcess));
            loop.prefetches().failUnless(id -> engine.catalog.subscriptionById(id) != null);
            engine.round.sync();
            engine.commit();
            return engine;
        } catch (RuntimeException | Error e) {
            store.close();
            throw e;
        }
    }

    Catalog catalog() {
        return catalog;
    }

    /** Safe from any thread. */
    BrokerHealth health() {
        return diskReserve.health();
    }

    DiskReserve diskReserve() {
        return diskReserve;
    }

    StateTable state() {
        return state;
    }

    Store store() {
        return store;
    }

    Round round() {
        return round;
    }

    void seek(SeekRequest request) {
        // A replay reads the store, so what this round has done so far has to be in it.
        commit();
        LiveSubscription subscription = catalog.subscription(request.getSubscription());
        subscription.checkAttached();
        if (request.hasTime()) {
            Instant time = Instant.ofEpochSecond(
                    request.getTime().getSeconds(), request.getTime().getNanos());
            subscription.seek(Replay.from(time, subscription, round.wall()));
            return;
        }
        LiveSnapshot snapshot = catalog.snapshots().get(request.getSnapshot());
        if (!snapshot.topic().equals(subscription.topic())) {
            throw SnapshotRules.ofAnotherTopic(request);
        }
        subscription.seek(Replay.of(snapshot, subscription, catalog));
    }

    void begin() {
        round.readClock();
        housekeeping.watchClock();
    }

    /** Prepares the last round: what has not started is handed back, and everything is synced. */
    void stop() {
        services.prefetches().failAll(EventLoop.closed());
        catalog.subscriptions().forEach(subscription -> subscription.local().stop());
        round.sync();
    }

    /** Ends a round. Fresh messages are leased in the same write that makes them durable, and handed over after it. */
    void commit() {
        services.alarms().ring(round.now(), LiveSubscription::wake);
        housekeeping.run();
        round.topics.forEach(LiveTopic::announce);
        round.subscriptions.forEach(LiveSubscription::endRound);
        round.topics.forEach(LiveTopic::drainChanges);
        round.write();
    }

    /** When the next round is due, if no command comes first. */
    long nextWakeMillis() {
        boolean busy = !round.topics.isEmpty() || !round.subscriptions.isEmpty();
        return busy ? round.now() : Math.min(services.alarms().nextMillis(), housekeeping.nextMillis());
    }

    void close(BrokerException why) {
        catalog.subscriptions().forEach(subscription -> subscription.failStreams(why));
        store.close();
    }
}
