package dev.serai.broker.internal.embedded.loop;

import dev.serai.broker.internal.embedded.catalog.EmbeddedCatalog;
import dev.serai.broker.internal.embedded.catalog.LiveSubscription;
import dev.serai.broker.internal.embedded.catalog.ProcessedKeyRecords;
import dev.serai.broker.internal.embedded.catalog.Round;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.retention.ExpiryGuard;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * The engine's periodic tasks. Each does a bounded amount of work in a round, so that no publish waits for long.
 */
final class Housekeeping {

    private static final long TICK_MILLIS = 1_000;
    private static final long RECLAIM_MILLIS = 10_000;
    private static final int SUBSCRIPTIONS_PER_ROUND = 32;

    private final Store store;
    private final Round round;
    private final EmbeddedCatalog catalog;
    private final ProcessedKeyRecords processedKeys;
    private final DiskReserve diskReserve;
    private final ExpiryGuard expiryGuard;
    private final Queue<Long> expiring = new ArrayDeque<>();

    private long tickAt;
    private long reclaimAt;
    private long expiryAt = Long.MIN_VALUE;

    Housekeeping(
            Store store,
            Round round,
            EmbeddedCatalog catalog,
            ProcessedKeyRecords processedKeys,
            DiskReserve diskReserve) {
        this.store = store;
        this.round = round;
        this.catalog = catalog;
        this.processedKeys = processedKeys;
        this.diskReserve = diskReserve;
        expiryGuard = new ExpiryGuard(round.time());
        tickAt = round.now() + TICK_MILLIS;
        reclaimAt = round.now() + RECLAIM_MILLIS;
    }

    void run() {
        long now = round.now();
        if (now >= tickAt) {
            // Bounds the acks that a loss of power can undo.
            round.syncEarlierWrites();
            diskReserve.check();
            boolean more = processedKeys.forgetExpired();
            tickAt = more ? now : now + TICK_MILLIS;
        }
        if (now >= reclaimAt) {
            reclaimAt = now + RECLAIM_MILLIS;
            catalog.startThinning();
            round.afterWrite(() -> store.reclaim(catalog.storedBytes()));
        }
        if (now >= expiryAt && expiryGuard.allowsExpiry(now) && expiring.isEmpty()) {
            expiryAt = now + ExpiryGuard.PASS_INTERVAL_MILLIS;
            round.trustWall();
            catalog.expireResources();
            catalog.subscriptions().forEach(subscription -> expiring.add(subscription.id()));
        }
        expireSome();
    }

    long nextMillis() {
        return expiring.isEmpty() ? tickAt : round.now();
    }

    /** Runs before anything in a round uses the time. */
    void watchClock() {
        long jump = expiryGuard.watch(round.time());
        if (jump != 0) {
            expiring.clear();
            round.clockJumped(jump);
        }
    }

    private void expireSome() {
        for (int i = 0; i < SUBSCRIPTIONS_PER_ROUND && !expiring.isEmpty(); i++) {
            LiveSubscription subscription = catalog.subscriptionById(expiring.element());
            if (subscription != null && !catalog.deleteIfExpired(subscription) && subscription.expireSome()) {
                return;
            }
            expiring.remove();
        }
    }
}
