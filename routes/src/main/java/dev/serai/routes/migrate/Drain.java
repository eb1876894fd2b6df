package dev.serai.routes.migrate;

import static dev.serai.broker.BrokerException.await;

import com.google.common.base.Stopwatch;
import com.google.protobuf.util.Timestamps;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.text.Amounts;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * Reads one of the migration's own subscriptions until the broker shows that all that was published before the start has
 * been seen. Silence is never taken for that.
 */
final class Drain {

    private static final SubscriberOptions OPTIONS = new SubscriberOptions(5_000, 16L << 20, Duration.ofHours(1));
    private static final Duration WAIT = Duration.ofMillis(20);

    private final Site site;
    private final String subscription;
    private final Consumer<List<Delivery>> reader;
    private final LongSupplier kept;
    private final BacklogAge age;
    private final Stopwatch sinceProbe = Stopwatch.createUnstarted();

    /** What is published later must not keep this going. */
    private final long horizon;

    private long ackedUntil;
    private long news;
    private boolean laterOnesFlow;

    private Drain(Site site, String subscription, Consumer<List<Delivery>> reader, LongSupplier kept)
            throws InterruptedException {
        this.site = site;
        this.subscription = subscription;
        this.reader = reader;
        this.kept = kept;
        this.age = new BacklogAge(site, subscription);
        this.horizon = age.now() + (site.tellsBacklogs() ? site.patience().toMillis() : 0);
    }

    /**
     * Gives every delivery to the reader, which settles it. Refuses to end while the broker holds undelivered ones. The
     * exception is a reader that keeps some on a broker with no figures, which must check the outcome itself.
     *
     * @param kept how many messages the reader has so far chosen to leave unacked
     */
    static void run(Site site, String subscription, Consumer<List<Delivery>> reader, LongSupplier kept)
            throws InterruptedException {
        new Drain(site, subscription, reader, kept).run();
    }

    private void run() throws InterruptedException {
        if (pass()) {
            return;
        }
        if (site.tellsBacklogs()) {
            requireNoneOwed();
            return;
        }
        if (kept.getAsLong() > 0) {
            return;
        }
        // Silence may be one stalled stream, so it takes a new one that brings nothing.
        long before;
        do {
            before = news;
            if (pass()) {
                return;
            }
        } while (news > before);
        throw Refusal.of("The subscription '" + Names.id(subscription) + "' fell silent while it still holds "
                + (ackedUntil == 0 ? "an old message" : "a message of " + Instant.ofEpochMilli(ackedUntil))
                + ", so the result is unverifiable: make sure that nothing else reads it, and run the step again.");
    }

    /** Reads through one subscriber. Returns true once the backlog is read, and false if it falls silent before. */
    private boolean pass() throws InterruptedException {
        try (Subscriber subscriber = await(site.broker().subscribe(subscription, OPTIONS))) {
            Stopwatch silence = Stopwatch.createStarted();
            while (silence.elapsed().compareTo(site.patience()) < 0) {
                List<Delivery> deliveries = subscriber.receive(OPTIONS.maxOutstandingMessages(), WAIT);
                boolean anyNews = deliveries.stream().anyMatch(this::isNews);
                if (!deliveries.isEmpty()) {
                    laterOnesFlow =
                            !anyNews && (laterOnesFlow || deliveries.stream().anyMatch(this::isUnseen));
                    reader.accept(deliveries);
                }
                if (anyNews) {
                    news++;
                    silence.reset().start();
                } else if (site.status(subscription).map(this::isRead).orElseGet(this::isAckedPastHorizon)) {
                    return true;
                }
            }
        }
        return false;
    }

    private boolean isAckedPastHorizon() {
        if (kept.getAsLong() == 0
                && (!sinceProbe.isRunning() || sinceProbe.elapsed().compareTo(site.probeInterval()) > 0)) {
            ackedUntil = age.ackedUntil();
            sinceProbe.reset().start();
        }
        return ackedUntil > horizon;
    }

    private void requireNoneOwed() {
        site.status(subscription).filter(status -> !isRead(status)).ifPresent(status -> {
            // Kept messages hide the age of the others. But only an unordered copy keeps any, so none is overtaken.
            boolean onlyLaterOnes = kept.getAsLong() > 0
                    ? laterOnesFlow
                    : System.currentTimeMillis() - status.oldestUnackedAge().toMillis() > horizon;
            if (!onlyLaterOnes) {
                throw Refusal.of("The subscription '" + Names.id(subscription) + "' fell silent with "
                        + Amounts.count(status.backlogMessages() - kept.getAsLong(), "message")
                        + " undelivered: make sure that nothing else reads it, and run the step again.");
            }
        });
    }

    private boolean isRead(SubscriptionStatus status) {
        return status.backlogMessages() <= kept.getAsLong();
    }

    private boolean isNews(Delivery delivery) {
        return isUnseen(delivery) && Timestamps.toMillis(delivery.message().getPublishTime()) <= horizon;
    }

    /** If this reader has kept nothing, a later attempt is one that another had held. */
    private boolean isUnseen(Delivery delivery) {
        return delivery.attempt() == 1 || kept.getAsLong() == 0;
    }
}
