package dev.serai.broker.internal.embedded;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The engine's periodic chores. Each does a bounded share in a round, so that none holds up a publish for long. */
final class Housekeeping {

    private static final Logger LOG = LoggerFactory.getLogger(Housekeeping.class);

    private static final long TICK_MILLIS = 1_000;
    private static final long RECLAIM_MILLIS = 10_000;
    private static final long EXPIRY_MILLIS = 60_000;

    /** After a start or a jump of the clock, consumers get this long before anything expires. */
    private static final long GRACE_MILLIS = Duration.ofHours(1).toMillis();

    private static final long CLOCK_JUMP_MILLIS = 60_000;
    private static final int SUBSCRIPTIONS_PER_ROUND = 32;

    private final Services services;
    private final Round round;
    private final Catalog catalog;
    private final DiskReserve diskReserve;
    private final Queue<Long> expiring = new ArrayDeque<>();

    private long tickAt;
    private long reclaimAt;
    private long expiryAt;
    private long wallMinusElapsed;

    Housekeeping(Services services, Catalog catalog, DiskReserve diskReserve) {
        this.services = services;
        this.round = services.round();
        this.catalog = catalog;
        this.diskReserve = diskReserve;
        tickAt = round.now() + TICK_MILLIS;
        reclaimAt = round.now() + RECLAIM_MILLIS;
        expiryAt = round.now() + GRACE_MILLIS;
        wallMinusElapsed = round.wall() - round.now();
    }

    void run() {
        long now = round.now();
        if (now >= tickAt) {
            // Bounds the acks that a loss of power can undo.
            round.syncStragglers();
            diskReserve.check();
            boolean more = services.processedKeys().forgetExpired();
            tickAt = more ? now : now + TICK_MILLIS;
        }
        if (now >= reclaimAt) {
            reclaimAt = now + RECLAIM_MILLIS;
            round.afterWrite(() -> services.store().reclaim(catalog.storedBytes()));
        }
        if (now >= expiryAt && expiring.isEmpty()) {
            expiryAt = now + EXPIRY_MILLIS;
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
        long now = round.now();
        long jump = round.wall() - now - wallMinusElapsed;
        wallMinusElapsed += jump;
        if (Math.abs(jump) > CLOCK_JUMP_MILLIS) {
            LOG.warn("The clock jumped by {}. No message will expire for an hour.", Duration.ofMillis(jump));
            expiryAt = now + GRACE_MILLIS;
            expiring.clear();
            round.doubt(jump);
        }
    }

    private void expireSome() {
        for (int i = 0; i < SUBSCRIPTIONS_PER_ROUND && !expiring.isEmpty(); i++) {
            LiveSubscription subscription = catalog.subscriptionById(expiring.element());
            if (subscription != null && subscription.expireSome()) {
                return;
            }
            expiring.remove();
        }
    }
}
