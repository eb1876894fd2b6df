package dev.serai.routes.migrate;

import static dev.serai.broker.BrokerException.await;

import com.google.common.base.Stopwatch;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.RetryPolicy;
import com.google.pubsub.v1.SeekRequest;
import com.google.pubsub.v1.Snapshot;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.Delivery;
import dev.serai.broker.internal.rules.Names;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * A temporary subscription with the same backlog as a user's, made through a snapshot. Reading it leaves the original
 * untouched, and since it has no ordering, no message is hidden behind another of its key.
 */
final class BacklogCopy implements AutoCloseable {

    /** The longest backoff, for which a message that is left unacked stays out of the way and out of memory. */
    private static final int BACKOFF_SECONDS = 600;

    private static final int SEEK_PATIENCES = 5;

    private final Site site;
    private final Subscription original;
    private final String holder;
    private final String name;
    private long kept;

    BacklogCopy(Site site, Subscription original) {
        this(site, original, original.getName());
    }

    /** One that takes the holder's backlog instead, through the original's filter. */
    BacklogCopy(Site site, Subscription original, String holder) {
        this.holder = holder;
        this.site = site;
        this.original = original;
        this.name = Names.subscription(Names.project(original.getName()), temporaryId(original.getName()));
    }

    /** Makes a fresh copy, and gives the reader every message in it, or else refuses. Some may come twice. */
    void read(Consumer<PubsubMessage> reader) throws InterruptedException {
        drain(message -> {
            reader.accept(message);
            return true;
        });
    }

    /** Makes a fresh copy, and acks there every message that passes the test, or else refuses. Returns how many did. */
    long dropIf(Predicate<PubsubMessage> test) throws InterruptedException {
        long dropped = drain(test);
        if (kept > 0 && !site.tellsBacklogs()) {
            // The kept messages hide the age of any that was withheld, but a copy that is read to its end shows them
            // all.
            try (BacklogCopy rest =
                    new BacklogCopy(site, original.toBuilder().setName(name).build())) {
                rest.read(message -> {
                    if (test.test(message)) {
                        throw Refusal.of("The broker withheld message " + message.getMessageId()
                                + ", or lost its ack, so nothing was changed: run the step again.");
                    }
                });
            }
        }
        return dropped;
    }

    @CanIgnoreReturnValue
    private long drain(Predicate<PubsubMessage> test) throws InterruptedException {
        close();
        kept = 0;
        await(site.broker()
                .createSubscription(Subscription.newBuilder()
                        .setName(name)
                        .setTopic(original.getTopic())
                        .setFilter(original.getFilter())
                        .setMessageRetentionDuration(Durations.fromDays(31))
                        .setRetryPolicy(RetryPolicy.newBuilder()
                                .setMinimumBackoff(Durations.fromSeconds(BACKOFF_SECONDS))
                                .setMaximumBackoff(Durations.fromSeconds(BACKOFF_SECONDS)))
                        .build()));
        if (holder.equals(original.getName())) {
            transfer(site, holder, name);
        } else {
            takeHoldersBacklog();
        }
        LongAdder dropped = new LongAdder();
        Consumer<Delivery> settle = delivery -> {
            if (test.test(delivery.message())) {
                dropped.increment();
                delivery.ack();
            } else {
                kept += delivery.attempt() == 1 ? 1 : 0;
                delivery.nack("It stays in the backlog.");
            }
        };
        Drain.run(site, name, deliveries -> deliveries.forEach(settle), () -> kept);
        return dropped.sum();
    }

    /** How many messages {@link #dropIf} left. */
    long kept() {
        return kept;
    }

    /** Gives the original this copy's backlog, in one step. */
    void replaceOriginal() throws InterruptedException {
        transfer(site, name, original.getName());
    }

    /** Gives one subscription the backlog of another of the same topic. */
    static void transfer(Site site, String from, String to) throws InterruptedException {
        seek(site, from, to);
        // Asked in this order, two that are empty pass.
        if (!awaitSeek(site, () -> new BacklogAge(site, to).ackedUntil() <= new BacklogAge(site, from).ackedUntil())) {
            throw Refusal.of("The subscription '" + Names.id(to) + "' has not taken the backlog of '" + Names.id(from)
                    + "': run the step again.");
        }
    }

    /**
     * The filter may leave out the holder's oldest message, so the seek shows only in that the copy gets older. If it
     * does not within the longest time that a seek takes, the filter has left out everything.
     */
    private void takeHoldersBacklog() throws InterruptedException {
        BacklogAge age = new BacklogAge(site, name);
        long before = site.tellsBacklogs() ? 0 : age.ackedUntil();
        seek(site, holder, name);
        var unused = awaitSeek(site, () -> age.ackedUntil() < before);
    }

    private static void seek(Site site, String from, String to) {
        String snapshot = await(snapshot(site, from)).getName();
        try {
            await(site.broker()
                    .seek(SeekRequest.newBuilder()
                            .setSubscription(to)
                            .setSnapshot(snapshot)
                            .build()));
        } finally {
            deleteSnapshot(site, from);
        }
    }

    /** On Google a seek may take a minute to show, and until then the copy would pass for one that has been read. */
    private static boolean awaitSeek(Site site, BooleanSupplier shows) throws InterruptedException {
        Stopwatch waited = Stopwatch.createStarted();
        while (!site.tellsBacklogs() && !shows.getAsBoolean()) {
            if (waited.elapsed().compareTo(site.patience().multipliedBy(SEEK_PATIENCES)) > 0) {
                return false;
            }
            Thread.sleep(site.probeInterval().toMillis());
        }
        return true;
    }

    /** Takes a subscription's temporary snapshot afresh. */
    static CompletableFuture<Snapshot> snapshot(Site site, String subscription) {
        deleteSnapshot(site, subscription);
        return site.broker()
                .snapshots()
                .create(CreateSnapshotRequest.newBuilder()
                        .setName(snapshotOf(subscription))
                        .setSubscription(subscription)
                        .build());
    }

    static void deleteSnapshot(Site site, String subscription) {
        var unused = Site.unless(Code.NOT_FOUND, site.broker().snapshots().delete(snapshotOf(subscription)));
    }

    private static String snapshotOf(String subscription) {
        return "projects/" + Names.project(subscription) + "/snapshots/" + temporaryId(subscription);
    }

    /** The same each time, so that the next command removes what a killed one has left. */
    static String temporaryId(String subscription) {
        return "serai-migrate-"
                + new Digest().add(subscription).finish().toString().substring(0, 16);
    }

    @Override
    public void close() {
        var unused = Site.unless(Code.NOT_FOUND, site.broker().deleteSubscription(name));
    }
}
