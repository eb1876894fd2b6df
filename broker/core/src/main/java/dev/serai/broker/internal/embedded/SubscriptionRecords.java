package dev.serai.broker.internal.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.broker.internal.delivery.state.Attempts;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.delivery.state.ProgressWriter;
import dev.serai.broker.internal.delivery.state.SubscriptionState;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.embedded.store.Changes;
import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.embedded.store.Varints;
import dev.serai.broker.internal.rules.DeadLetterRules;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Stores and loads one subscription's state and totals, in the records that {@link Keys} describes. */
final class SubscriptionRecords implements ProgressWriter {

    /** The size of all that the topic ever had and this subscription no longer owes. */
    long settledBytes;

    long deadLettered;
    long expired;
    long duplicates;
    long firstOffset;
    long seeks;

    /** The messages that were not for it: filtered out, or redriven to a sibling. */
    long skipped;

    /** Its dead letters that were returned to it. */
    long redriven;

    /** Kept up only under an expiration policy. */
    long lastUsedMillis;

    private final long id;
    private final Store store;
    private final Round round;
    private long[] storedProgress = {};
    private String lastReason = "";
    private byte[] lastReasonRecord = {};

    SubscriptionRecords(long id, Store store, Round round) {
        this.id = id;
        this.store = store;
        this.round = round;
    }

    /** The backlog of a subscription that starts now. */
    Backlog newBacklog(TopicLog log) {
        settledBytes = log.appendedBytes();
        firstOffset = log.end();
        lastUsedMillis = round.wall();
        return new Backlog(log.end(), new OffsetSet(), log.end());
    }

    Backlog loadBacklog(TopicLog log) {
        // A record of format 1 lacks the last two.
        storedProgress = Arrays.copyOf(Varints.decode(store.get(Keys.PROGRESS.of(id)), 8), 10);
        settledBytes = storedProgress[1];
        deadLettered = storedProgress[2];
        expired = storedProgress[3];
        duplicates = storedProgress[4];
        firstOffset = storedProgress[5];
        lastUsedMillis = storedProgress[6];
        seeks = storedProgress[7];
        skipped = storedProgress[8];
        redriven = storedProgress[9];
        OffsetSet gaps = new OffsetSet();
        store.forEach(Keys.UNACKED.of(id), (key, value) -> gaps.addRanges(Varints.decode(value)));
        return new Backlog(storedProgress[0], gaps, log.end());
    }

    OffsetSet loadLeases() {
        OffsetSet leased = new OffsetSet();
        byte[] ranges = store.get(Keys.LEASES.of(id));
        if (ranges != null) {
            leased.addRanges(Varints.decode(ranges));
        }
        return leased;
    }

    /** Restores the histories of the messages that were not in flight, and returns those of the ones that were. */
    Map<Long, Attempts> loadAttempts(SubscriptionState state, LongPredicate leased) {
        Map<Long, Attempts> inFlight = new HashMap<>();
        store.forEach(Keys.ATTEMPTS.of(id), (key, value) -> {
            long offset = Keys.number(key, 1);
            long[] fields = Varints.decode(value, 3);
            Attempts attempts = new Attempts((int) fields[0], (int) fields[1]);
            if (leased.test(offset)) {
                inFlight.put(offset, attempts);
            } else {
                state.restore(offset, attempts, fields[2] - round.wall() + round.now(), round.now());
            }
        });
        return inFlight;
    }

    /** The attempts that a message had used at the last write. */
    int failures(long offset) {
        byte[] record = store.get(Keys.ATTEMPTS.of(id, offset));
        return record == null ? 0 : (int) Varints.decode(record, 1)[0];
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
        round.changes().put(Keys.LAST_ERROR.of(id, offset), lastReasonRecord);
    }

    void save(SubscriptionState state) {
        state.drainChanges(this);
        long[] progress = {
            state.backlog().cursor(),
            settledBytes,
            deadLettered,
            expired,
            duplicates,
            firstOffset,
            lastUsedMillis,
            seeks,
            skipped,
            redriven
        };
        if (!Arrays.equals(progress, storedProgress)) {
            round.changes().put(Keys.PROGRESS.of(id), Varints.encode(progress));
            storedProgress = progress;
        }
    }

    /** Deletes all that is known of single messages. Processed keys are left to expire. */
    void deleteDeliveries() {
        Changes changes = round.changes();
        changes.delete(Keys.LEASES.of(id));
        changes.deleteAll(Keys.UNACKED.of(id));
        changes.deleteAll(Keys.ATTEMPTS.of(id));
        changes.deleteAll(Keys.LAST_ERROR.of(id));
        changes.deleteAll(Keys.PULLED.of(id));
    }

    void deleteProgress() {
        round.changes().delete(Keys.PROGRESS.of(id));
    }

    @Override
    public void gaps(long page, long[] ranges) {
        if (ranges.length == 0) {
            round.changes().delete(Keys.UNACKED.of(id, page));
        } else {
            round.changes().put(Keys.UNACKED.of(id, page), Varints.encode(ranges));
        }
    }

    @Override
    public void leases(long[] ranges) {
        round.changes().put(Keys.LEASES.of(id), Varints.encode(ranges));
    }

    @Override
    public void attempts(long offset, Attempts attempts, long retryAtMillis) {
        long retryAtWall = retryAtMillis - round.now() + round.wall();
        round.changes()
                .put(
                        Keys.ATTEMPTS.of(id, offset),
                        Varints.encode(attempts.failures(), attempts.crashes(), retryAtWall));
    }

    @Override
    public void forget(long offset) {
        round.changes().delete(Keys.ATTEMPTS.of(id, offset));
        round.changes().delete(Keys.LAST_ERROR.of(id, offset));
    }
}
