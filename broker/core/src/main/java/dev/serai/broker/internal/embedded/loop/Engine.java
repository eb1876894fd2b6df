package dev.serai.broker.internal.embedded.loop;

import dev.serai.broker.BrokerClock;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.internal.catalog.SchemaCatalog;
import dev.serai.broker.internal.embedded.admin.EmbeddedReports;
import dev.serai.broker.internal.embedded.catalog.EmbeddedCatalog;
import dev.serai.broker.internal.embedded.catalog.LiveSubscription;
import dev.serai.broker.internal.embedded.catalog.LiveTopic;
import dev.serai.broker.internal.embedded.catalog.ProcessedKeyRecords;
import dev.serai.broker.internal.embedded.catalog.Round;
import dev.serai.broker.internal.embedded.catalog.SnapshotCatalog;
import dev.serai.broker.internal.embedded.catalog.SubscriptionRuntimes;
import dev.serai.broker.internal.embedded.log.ChunkCache;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.status.StatusCollector;
import dev.serai.broker.internal.time.ClockReading;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The embedded broker's state in memory, as loaded from one opening of its store. It also orders the work within a
 * round. For one thread.
 */
public final class Engine {

    private final Store store;
    private final ChunkCache cache;
    private final Round round;
    private final DiskReserve diskReserve;
    private final EmbeddedCatalog catalog;
    private final StateRecords state;
    private final Housekeeping housekeeping;
    private final JobScheduler jobs;

    private Engine(
            Store store,
            ChunkCache cache,
            BrokerClock clock,
            SubscriptionRuntimes runtimes,
            Consumer<String> watchers) {
        this.store = store;
        this.cache = cache;
        round = new Round(store, clock);
        jobs = new JobScheduler(round.quota());
        ProcessedKeyRecords processedKeys = new ProcessedKeyRecords(store, round);
        state = new StateRecords(store, round);
        catalog = new EmbeddedCatalog(store, cache, round, runtimes, processedKeys, watchers);
        diskReserve = new DiskReserve(store, catalog, round);
        housekeeping = new Housekeeping(store, round, catalog, processedKeys, diskReserve);
    }

    /**
     * Loads a store, which the engine then owns.
     *
     * @param watchers called with the name of each subscription that is created, changed or deleted
     * @param newProcess whether leases found in the store were held by a process that has since ended
     */
    static Engine open(
            Store store,
            MemoryBudget budget,
            BrokerClock clock,
            SubscriptionRuntimes runtimes,
            Consumer<String> watchers,
            boolean newProcess) {
        ChunkCache cache = new ChunkCache(budget);
        try {
            Engine engine = new Engine(store, cache, clock, runtimes, watchers);
            engine.catalog.load(newProcess);
            engine.round.sync();
            engine.commit();
            return engine;
        } catch (RuntimeException | Error e) {
            cache.close();
            store.close();
            throw e;
        }
    }

    public EmbeddedCatalog catalog() {
        return catalog;
    }

    /** The topic with this full name. It throws {@code NOT_FOUND} if there is none. */
    public LiveTopic topic(String name) {
        return catalog.topic(name);
    }

    /** The subscription with this full name. It throws {@code NOT_FOUND} if there is none. */
    public LiveSubscription subscription(String name) {
        return catalog.subscription(name);
    }

    public SnapshotCatalog snapshots() {
        return catalog.snapshots();
    }

    public SchemaCatalog schemas() {
        return catalog.schemas();
    }

    /** Safe from any thread. */
    public BrokerHealth health() {
        return diskReserve.health();
    }

    /** Makes a change that writes this many bytes, unless the disk is nearly full. */
    <T extends @Nullable Object> T withDiskSpace(long bytes, Function<Engine, T> change) {
        diskReserve.admit();
        T result = change.apply(this);
        diskReserve.count(bytes);
        return result;
    }

    /** Refuses a publish if the disk is nearly full, and this topic is among those that store the most. */
    public void checkDiskSpace(LiveTopic topic) {
        diskReserve.admit(topic);
    }

    public StateRecords state() {
        return state;
    }

    public Store store() {
        return store;
    }

    /** The time of the current round. */
    public ClockReading time() {
        return round.time();
    }

    /** Reports on any number of topics and subscriptions, as of this round. */
    public EmbeddedReports reports() {
        return new EmbeddedReports(catalog, health(), round.time());
    }

    /** Reports on one subscription. Use {@link #reports} for several. */
    public StatusCollector statusOf(String subscription) {
        return reports().on(subscription);
    }

    JobScheduler jobs() {
        return jobs;
    }

    void begin() {
        round.readClock();
        housekeeping.watchClock();
        round.moveDueMessages();
        round.quota().renew();
    }

    /** Makes the next write an fsync, as the last one before a close must be. */
    void sync() {
        round.sync();
    }

    /** Ends a round. */
    void commit() {
        jobs.endRound();
        round.fireAlarms();
        round.quota().renew();
        housekeeping.run();
        round.end();
        cache.releaseExcess();
    }

    /** When the next round is due, if no command comes first. */
    long nextWakeMillis() {
        return Math.min(round.nextWakeMillis(), housekeeping.nextMillis());
    }

    /** Whether dead letters may be waiting for another round, which a close must allow. */
    boolean deadLettersMayWait() {
        return round.deadLettersMayWait();
    }

    void close() {
        cache.close();
        store.close();
    }
}
