package dev.serai.broker.internal.embedded.catalog;

import static dev.serai.broker.internal.delivery.state.SubscriptionState.NO_KEY;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.partition.ClientLease;
import dev.serai.broker.internal.delivery.partition.PartitionRecovery;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.delivery.pull.AckId;
import dev.serai.broker.internal.delivery.state.Attempts;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.delivery.state.ProgressWriter;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.embedded.store.Varints;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.spi.LogEntry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Stores and loads one subscription's progress and totals, in the records that {@link Keys} describes. */
final class SubscriptionRecords implements ProgressWriter {

    /** What a subscription starts from. */
    record Start(Backlog backlog, Totals totals) {}

    /** The size of all that the topic ever had, less that of this subscription's backlog. */
    long settledBytes;

    /** The end of the log when the subscription was created. */
    long firstOffset;

    long seeks;

    /** Kept up only under an expiration policy. */
    long lastUsedMillis;

    private final long id;
    private final TopicLog log;
    private final Store store;
    private final Round round;
    private @Nullable Instant pausedSince;
    private long[] storedProgress = {};
    private String lastReason = "";
    private byte[] lastReasonRecord = {};

    SubscriptionRecords(long id, TopicLog log, Store store, Round round) {
        this.id = id;
        this.log = log;
        this.store = store;
        this.round = round;
    }

    /** The backlog of a subscription that starts now. */
    Backlog newBacklog() {
        settledBytes = log.appendedBytes();
        firstOffset = log.end();
        lastUsedMillis = round.wall();
        return new Backlog(log.end(), new OffsetSet(), log.end());
    }

    Start load() {
        // A record of format 1 lacks the last two.
        long[] stored = Arrays.copyOf(Varints.decode(store.get(Keys.PROGRESS.of(id)), 8), 10);
        storedProgress = stored;
        settledBytes = stored[1];
        firstOffset = stored[5];
        lastUsedMillis = stored[6];
        seeks = stored[7];
        byte[] paused = store.get(Keys.PAUSED.of(id));
        pausedSince = paused == null ? null : Instant.ofEpochMilli(Varints.decode(paused, 1)[0]);
        OffsetSet gaps = new OffsetSet();
        store.forEach(Keys.UNACKED.of(id), (key, value) -> gaps.addRanges(Varints.decode(value)));
        return new Start(
                new Backlog(stored[0], gaps, log.end()),
                new Totals(stored[2], stored[3], stored[9], stored[8], stored[4]));
    }

    /** Puts the stored leases and attempts into a partition that was built from {@link #load}. */
    void restore(SubscriptionPartition partition, boolean ordered) {
        OffsetSet localLeases = new OffsetSet();
        byte[] ranges = store.get(Keys.LEASES.of(id));
        if (ranges != null) {
            localLeases.addRanges(Varints.decode(ranges));
        }
        PartitionRecovery recovery =
                new PartitionRecovery(partition, localLeases, loadClientLeases(ordered), round.now());
        store.forEach(Keys.ATTEMPTS.of(id), (key, value) -> {
            long[] fields = Varints.decode(value, 3);
            recovery.restoreAttempts(
                    Keys.number(key, 1),
                    new Attempts((int) fields[0], (int) fields[1]),
                    round.time().toElapsed(fields[2]),
                    fields.length > 3 ? fields[3] : 0);
        });
        recovery.restoreLeases();
    }

    /** The attempts that a message had used at the last write. */
    int failures(long offset) {
        byte[] record = store.get(Keys.ATTEMPTS.of(id, offset));
        return record == null ? 0 : (int) Varints.decode(record, 1)[0];
    }

    /** The wall time of a message's next attempt, as of the last write; zero if it has not failed. */
    long retryAtMillis(long offset) {
        byte[] record = store.get(Keys.ATTEMPTS.of(id, offset));
        return record == null ? 0 : Varints.decode(record, 3)[2];
    }

    @Nullable
    String lastError(long offset) {
        byte[] record = store.get(Keys.LAST_ERROR.of(id, offset));
        return record == null ? null : new String(record, UTF_8);
    }

    void saveError(long offset, String reason) {
        // In an outage every message fails alike, and masking is slow.
        if (!reason.equals(lastReason)) {
            lastReason = reason;
            lastReasonRecord = DeadLetterRules.errorText(reason).getBytes(UTF_8);
        }
        round.put(Keys.LAST_ERROR.of(id, offset), lastReasonRecord);
    }

    @Nullable
    Instant pausedSince() {
        return pausedSince;
    }

    void savePause() {
        pausedSince = Instant.ofEpochMilli(round.wall());
        round.put(Keys.PAUSED.of(id), Varints.encode(round.wall()));
    }

    void deletePause() {
        pausedSince = null;
        round.delete(Keys.PAUSED.of(id));
    }

    void saveClientLease(AckId ackId, long deadlineMillis) {
        round.put(
                Keys.PULLED.of(id, ackId.delivery().offset()),
                Varints.encode(ackId.generationAndNumber(), round.time().toWall(deadlineMillis)));
    }

    void deleteClientLease(long offset) {
        round.delete(Keys.PULLED.of(id, offset));
    }

    void deleteClientLeases() {
        round.deleteAll(Keys.PULLED.of(id));
    }

    void save(SubscriptionPartition partition) {
        partition.drainChanges(this);
        Totals totals = partition.totals();
        long[] progress = {
            partition.backlog().cursor(),
            settledBytes,
            totals.deadLettered(),
            totals.expired(),
            totals.duplicates(),
            firstOffset,
            lastUsedMillis,
            seeks,
            totals.skipped(),
            totals.redriven()
        };
        if (!Arrays.equals(progress, storedProgress)) {
            round.put(Keys.PROGRESS.of(id), Varints.encode(progress));
            storedProgress = progress;
        }
    }

    /** Deletes all that is known of single messages. Processed keys are left to expire. */
    void deleteDeliveries() {

        round.delete(Keys.LEASES.of(id));
        round.deleteAll(Keys.UNACKED.of(id));
        round.deleteAll(Keys.ATTEMPTS.of(id));
        round.deleteAll(Keys.LAST_ERROR.of(id));
        deleteClientLeases();
    }

    /** Stores what a seek has built, after {@link #deleteDeliveries}. */
    void saveSeek(SeekBacklog target) {
        target.encodeChanges();
        target.pages.forEach((page, ranges) -> round.put(Keys.UNACKED.of(id, page), ranges));
        settledBytes = target.settledBytes;
    }

    void deleteProgress() {
        round.delete(Keys.PROGRESS.of(id));
    }

    @Override
    public void gaps(long page, long[] ranges) {
        if (ranges.length == 0) {
            round.delete(Keys.UNACKED.of(id, page));
        } else {
            round.put(Keys.UNACKED.of(id, page), Varints.encode(ranges));
        }
    }

    @Override
    public void leases(long[] ranges) {
        round.put(Keys.LEASES.of(id), Varints.encode(ranges));
    }

    @Override
    public void attempts(long offset, Attempts attempts, long retryAtMillis, long delayMillis) {
        round.put(
                Keys.ATTEMPTS.of(id, offset),
                Varints.encode(
                        attempts.failures(), attempts.crashes(), round.time().toWall(retryAtMillis), delayMillis));
    }

    @Override
    public void forget(long offset) {
        round.delete(Keys.ATTEMPTS.of(id, offset));
        round.delete(Keys.LAST_ERROR.of(id, offset));
    }

    private List<ClientLease> loadClientLeases(boolean ordered) {
        List<ClientLease> leases = new ArrayList<>();
        store.forEach(Keys.PULLED.of(id), (key, value) -> {
            long offset = Keys.number(key, 1);
            LogEntry entry;
            try {
                entry = log.chunkAt(offset).entryAt(offset);
            } catch (BrokerException unreadable) {
                // The lease ends and the message stays, so the dispatch that reaches it reports the damage.
                round.delete(key);
                return;
            }
            long[] fields = Varints.decode(value, 2);
            leases.add(new ClientLease(
                    AckId.ofShortForm(id, offset, fields[0]).delivery(),
                    ordered ? entry.keyFingerprint() : NO_KEY,
                    entry.size(),
                    round.time().toLeaseDeadline(fields[1]),
                    null,
                    List.of()));
        });
        return leases;
    }
}
