package dev.serai.broker.internal.delivery.state;

import static com.google.common.base.Preconditions.checkState;
import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.serai.broker.internal.rules.DeliveryPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides which message of one subscription is delivered next. It has one owner, is given the time, and does no I/O:
 * the owner asks for the {@link #next} offset, reads that message, and calls {@link #take}.
 *
 * <p>Every offset in the {@link Backlog} is in exactly one place:
 *
 * <pre>
 * unread ──► behind its key ──► ready ──► leased ──► gone (ack)
 *    └──────────────────────────────────► leased ──► ready (taken back, an early release, a first crash)
 *                              backoff ─► leased ──► backoff (fail, an outage, or a later release)
 *                             suspects ─► leased ──► suspects (a later crash)
 * </pre>
 *
 * <p>What {@link #drainChanges} emits survives a crash: the backlog, the leases and each message's {@link Attempts}.
 */
public final class SubscriptionState {

    /** The fingerprint of a message that is not ordered. */
    public static final long NO_KEY = 0;

    private final Backlog backlog;
    private final OrderingKeys keys;
    private final Schedule ready;
    private final Schedule backoff;
    private final Schedule suspects;
    private final OffsetSet leased = new OffsetSet();

    /**
     * The leases of clients in other processes. They cannot cause a crash here, so {@link #drainChanges} leaves them
     * out. They are not in {@link #leased}.
     */
    private final OffsetSet leasedToClients = new OffsetSet();

    private final Deadlines byDeadline = new Deadlines();

    /** The offsets whose {@link Attempts} are stored. */
    private final OffsetSet withHistory = new OffsetSet();

    /** Those of them that have used an attempt. */
    private final OffsetSet failed = new OffsetSet();

    private final List<Consumer<ProgressWriter>> historyChanges = new ArrayList<>();
    private boolean leasesChanged;

    /** The message that the last ack unblocked. It becomes ready unless {@link #takeSuccessor} follows at once. */
    private long successor = NONE;

    private DeliveryPolicy policy;
    private long unreadFrom;
    private boolean isolating;
    private boolean retryWentLast;

    /** What {@link #next} returned, and where from; no schedule means that it is unread. */
    private long offered = NONE;

    private @Nullable Schedule offeredFrom;

    public SubscriptionState(Backlog backlog, DeliveryPolicy policy) {
        this.backlog = backlog;
        this.policy = policy;
        keys = new OrderingKeys(backlog::contains);
        ready = new Schedule(backlog::contains);
        backoff = new Schedule(backlog::contains);
        suspects = new Schedule(backlog::contains);
    }

    public Backlog backlog() {
        return backlog;
    }

    public DeliveryPolicy policy() {
        return policy;
    }

    /** Applies to the leases and failures that follow. */
    public void setPolicy(DeliveryPolicy policy) {
        this.policy = policy;
    }

    /**
     * Restores the stored history of a message that was not in flight.
     *
     * @param longestDelayMillis no less than the delay that was stored with it
     */
    public void restore(long offset, Attempts attempts, long retryAtMillis, long longestDelayMillis, long now) {
        markHistory(offset, attempts);
        // The stored time came through the wall clock, which may have been set back since.
        long longestWait = Math.max(policy.backoffMillis(attempts.failures()), longestDelayMillis);
        long wait = Math.min(retryAtMillis - now, longestWait);
        if (wait > 0 && !attempts.isolated()) {
            backoff.add(offset, attempts, now, wait);
        } else {
            requeue(offset, attempts);
        }
    }

    /** Restores a message that was in flight, as a lease that the owner must settle at once. */
    public Lease restoreLease(long offset, long orderingKey, @Nullable Attempts stored, long now) {
        Attempts attempts = stored == null ? Attempts.NONE : stored;
        // With a history it is not taken for unread, so it cannot be delivered twice.
        storeHistory(offset, attempts, now, 0);
        return lease(offset, orderingKey, attempts, now);
    }

    /** Whether the next message has to run alone. While one does, or is waiting to, nothing else is offered. */
    private boolean hasSuspects() {
        return !suspects.isEmpty();
    }

    /** The history of the next message, if that has to run alone. */
    public @Nullable Attempts nextSuspect() {
        return hasSuspects() ? suspects.firstAttempts() : null;
    }

    /** The offset to {@link #take} next, or {@link OffsetSet#NONE}. */
    public long next(long now) {
        readySuccessor();
        if (isolating) {
            return offer(NONE, null);
        }
        if (hasSuspects()) {
            return offer(suspects.peek(now), suspects);
        }
        // Retries alternate with the other messages, so that neither can starve the other.
        long retry = backoff.peek(now);
        if (retry != NONE && !retryWentLast) {
            return offer(retry, backoff);
        }
        long unblocked = ready.peek(now);
        if (unblocked != NONE) {
            return offer(unblocked, ready);
        }
        long unread = keys.isFull() ? NONE : backlog.next(unreadFrom);
        return unread != NONE ? offer(unread, null) : offer(retry, backoff);
    }

    private long offer(long offset, @Nullable Schedule from) {
        offered = offset;
        offeredFrom = from;
        return offset;
    }

    /** Leases the message that {@link #next} just returned, or returns null if it has to wait. */
    public @Nullable Lease take(long offset, long orderingKey, long now) {
        checkState(offset == offered && offset != NONE, "Offset %s was not offered", offset);
        offered = NONE;
        retryWentLast = offeredFrom == backoff;
        if (offeredFrom != null) {
            return lease(offset, orderingKey, offeredFrom.take(), now);
        }
        unreadFrom = offset + 1;
        boolean isFirstOfKey = orderingKey == NO_KEY || keys.add(orderingKey, offset);
        // A restored message is already scheduled. It was first in its key's queue, and now is so again.
        return isFirstOfKey && !withHistory.contains(offset) ? lease(offset, orderingKey, Attempts.NONE, now) : null;
    }

    /**
     * The message that {@link #next} just returned cannot be read. If it was restored before the reading of the backlog
     * had reached it, it becomes unread again and loses its history, so that it does not hold up older messages.
     * Returns whether it did.
     */
    public boolean returnToUnread(long offset) {
        checkState(offset == offered && offset != NONE, "Offset %s was not offered", offset);
        if (offeredFrom == null || offset < unreadFrom) {
            return false;
        }
        offered = NONE;
        offeredFrom.take();
        forgetHistory(offset);
        return true;
    }

    /** The lease is held by another process, and so is forgotten in a crash. */
    public void passToClient(Lease lease) {
        leasesChanged |= leased.remove(lease.offset);
        leasedToClients.add(lease.offset);
    }

    /** Up to {@code max} of the messages that wait behind this one for its ordering key, in order. */
    public long[] waitingBehind(Lease lease, int max) {
        return keys.behind(lease.orderingKey, lease.offset, max);
    }

    /** Right after an ack, leases the next message of its key; or returns null, if that is not the one expected. */
    public @Nullable Lease takeSuccessor(Lease acked, long expected, long now) {
        if (successor != expected) {
            return null;
        }
        successor = NONE;
        return lease(expected, acked.orderingKey, Attempts.NONE, now);
    }

    /** The message is done with: processed, a duplicate, or dead-lettered. */
    public void ack(Lease lease) {
        end(lease);
        remove(lease.offset, lease.orderingKey);
    }

    /** The attempt failed at this time, and asked for this retry delay or for {@link DeliveryPolicy#NO_DELAY}. */
    public void fail(Lease lease, long delayMillis, long now) {
        end(lease);
        Attempts attempts = lease.attempts.afterFailure();
        long wait = policy.waitMillis(attempts.failures(), delayMillis);
        storeHistory(lease.offset, attempts, now + wait, delayMillis == DeliveryPolicy.NO_DELAY ? 0 : wait);
        backoff.add(lease.offset, attempts, now, wait);
    }

    /**
     * The consumer has paused for an outage, which paces the message. It is due at once, but as a retry, so that the
     * consumer's probes take turns between it and other messages.
     */
    public void releaseForOutage(Lease lease, long now) {
        end(lease);
        Attempts attempts = lease.attempts.afterOutage();
        if (lease.attempts.crashes() > 0) {
            storeHistory(lease.offset, attempts, now, 0);
        }
        backoff.add(lease.offset, attempts, now, 0);
    }

    /** The consumer did not try the message. That uses no attempt, but is paced if it keeps happening. */
    public void release(Lease lease, long now) {
        end(lease);
        Attempts attempts = lease.attempts.afterRelease();
        long wait = DeliveryPolicy.defaultBackoffMillis(attempts.releases());
        if (wait == 0) {
            requeue(lease.offset, attempts);
        } else {
            (attempts.isolated() ? suspects : backoff).add(lease.offset, attempts, now, wait);
        }
    }

    /** The broker ends a lease for a reason of its own, as when no consumer is left to start the delivery. */
    public void takeBack(Lease lease) {
        end(lease);
        requeue(lease.offset, lease.attempts);
    }

    /** The process died with the message in flight. The restart took the place of its backoff. */
    public void crash(Lease lease, long now) {
        end(lease);
        Attempts attempts = lease.attempts.afterCrash();
        storeHistory(lease.offset, attempts, now, 0);
        requeue(lease.offset, attempts);
    }

    /** Drops a message that is filtered out or too old, unless it is in flight. Returns whether it did. */
    @CanIgnoreReturnValue
    public boolean drop(long offset, long orderingKey) {
        if (isInFlight(offset)) {
            return false;
        }
        remove(offset, orderingKey);
        return true;
    }

    /**
     * Drops what is below an offset, except the spared messages, which must include all in flight. Call
     * {@link #freeKeys} afterwards.
     */
    public void dropBelow(long end, Set<Long> spared) {
        for (long offset = withHistory.next(0); offset != NONE && offset < end; offset = withHistory.next(offset + 1)) {
            if (!spared.contains(offset)) {
                remove(offset, NO_KEY);
            }
        }
        backlog.removeBelow(end, spared);
    }

    /** Unblocks each key whose message was dropped with {@link #NO_KEY}, because the owner had not read its key. */
    public void freeKeys() {
        keys.removeGone(offset -> ready.add(offset, Attempts.NONE));
    }

    /** A lease whose deadline has come. The owner must renew or settle it. */
    public @Nullable Lease overdue(long now) {
        return nextDeadlineMillis() <= now ? byDeadline.first() : null;
    }

    /** Gives a lease a new deadline, which may be earlier or later. */
    public void renew(Lease lease, long deadlineMillis) {
        byDeadline.remove(lease);
        lease.deadlineMillis = deadlineMillis;
        byDeadline.add(lease);
    }

    /** When the first lease ends, or {@link Long#MAX_VALUE}. */
    public long nextDeadlineMillis() {
        Lease first = byDeadline.first();
        return first == null ? Long.MAX_VALUE : first.deadlineMillis;
    }

    /** When the first backoff ends, or {@link Long#MAX_VALUE}. */
    public long nextRetryMillis() {
        return (hasSuspects() ? suspects : backoff).nextDueMillis();
    }

    /** When the last backoff ends, or {@link Long#MIN_VALUE}. */
    public long lastRetryMillis() {
        return backoff.lastDueMillis();
    }

    /** What is holding messages up. Its cost grows with the leases and the busy keys, not with the backlog. */
    public FailureSummary failures() {
        long suspect = isolating
                ? byDeadline.stream()
                        .filter(Lease::isolated)
                        .mapToLong(Lease::offset)
                        .findAny()
                        .orElse(NONE)
                : suspects.peek(Long.MAX_VALUE);
        return failed.size() == 0
                ? new FailureSummary(null, null, suspect)
                : new FailureSummary(
                        new FailureSummary.Backoff(failed.size(), failed.next(0), lastRetryMillis()),
                        keys.blockedBy(failed::contains),
                        suspect);
    }

    /** Emits what has changed since the last call. */
    public void drainChanges(ProgressWriter writer) {
        backlog.drainChanges(writer::gaps);
        historyChanges.forEach(change -> change.accept(writer));
        historyChanges.clear();
        if (leasesChanged) {
            writer.leases(leased.ranges());
            leasesChanged = false;
        }
    }

    private Lease lease(long offset, long orderingKey, Attempts attempts, long now) {
        checkState(!isInFlight(offset), "Offset %s is already in flight", offset);
        Lease lease = new Lease(offset, orderingKey, attempts, now + policy.ackDeadlineMillis());
        leased.add(offset);
        byDeadline.add(lease);
        leasesChanged = true;
        isolating |= lease.isolated();
        return lease;
    }

    private void end(Lease lease) {
        byDeadline.remove(lease);
        leasedToClients.remove(lease.offset);
        leasesChanged |= leased.remove(lease.offset);
        isolating &= !lease.isolated();
    }

    private void requeue(long offset, Attempts attempts) {
        (attempts.isolated() ? suspects : ready).add(offset, attempts);
    }

    private void storeHistory(long offset, Attempts attempts, long retryAtMillis, long delayMillis) {
        markHistory(offset, attempts);
        historyChanges.add(writer -> writer.attempts(offset, attempts, retryAtMillis, delayMillis));
    }

    private void markHistory(long offset, Attempts attempts) {
        withHistory.add(offset);
        if (attempts.failures() > 0) {
            failed.add(offset);
        }
    }

    private void forgetHistory(long offset) {
        if (withHistory.remove(offset)) {
            failed.remove(offset);
            historyChanges.add(writer -> writer.forget(offset));
        }
    }

    private void remove(long offset, long orderingKey) {
        backlog.remove(offset);
        forgetHistory(offset);
        readySuccessor();
        successor = orderingKey == NO_KEY ? NONE : keys.remove(orderingKey, offset);
    }

    private void readySuccessor() {
        if (successor != NONE) {
            ready.add(successor, Attempts.NONE);
            successor = NONE;
        }
    }

    /** Whether a message is on lease. */
    private boolean isInFlight(long offset) {
        return leased.contains(offset) || leasedToClients.contains(offset);
    }
}
