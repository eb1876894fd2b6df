package dev.serai.kafka;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static dev.serai.broker.internal.delivery.state.SubscriptionState.NO_KEY;

import com.google.common.collect.Maps;
import com.google.common.primitives.ImmutableLongArray;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.admin.Symptoms;
import dev.serai.broker.internal.delivery.prefetch.Outcome;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.FailureSummary;
import dev.serai.broker.internal.delivery.state.Lease;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.delivery.state.SubscriptionState;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.DeliveryPolicy;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One {@link Slot}'s {@link SubscriptionState}, between a stored {@link Progress} and the next. It does no I/O, so the
 * owner delivers from one, and any node makes another to report on the slot or to take in its orders.
 */
final class Partition {

    /** Hears that the holder of a lease has it no longer. */
    interface Observer {
        Observer NOBODY = (held, outcome) -> {};

        void ended(Held held, Outcome outcome);
    }

    final Slot slot;

    /** The leases whose dead letters are still to be sent. */
    final Queue<Held> dying = new ArrayDeque<>();

    final Runs runs;

    private final SubscriptionState state;
    private final Observer observer;
    private final Map<Long, Held> held = new HashMap<>();
    private final Histories histories;
    private final Progress.Hints storedHints;
    private final boolean wasClean;
    private final long storedEnd;
    private Subscription settings;
    private Totals totals;

    private long folded;
    private LogPosition end;
    private long deliveries;
    private long ownEpoch = NONE;
    private boolean keysAreStale;
    private boolean changed = true;

    Partition(Slot slot, Subscription settings, Progress stored, Moment at, Observer observer) {
        this.slot = slot;
        this.settings = settings;
        this.observer = observer;
        state = new SubscriptionState(stored.restoreBacklog(), DeliveryPolicy.of(settings));
        runs = new Runs(this, state);
        histories = new Histories(state, stored.histories());
        totals = stored.totals();
        folded = stored.folded();
        end = stored.end();
        storedEnd = end.offset();
        wasClean = stored.clean();
        storedHints = stored.hints();
        restore(stored, at);
    }

    Backlog backlog() {
        return state.backlog();
    }

    boolean owes(long offset) {
        return backlog().next(offset) == offset;
    }

    /** How far it knows the log. */
    LogPosition end() {
        return end;
    }

    long folded() {
        return folded;
    }

    Totals totals() {
        return totals;
    }

    boolean wasClean() {
        return wasClean;
    }

    /** Whether there is anything to store since the last {@link #progress}. */
    boolean isChanged() {
        return changed;
    }

    void markChanged() {
        changed = true;
    }

    Collection<Held> leases() {
        return held.values();
    }

    /** The leases and their followers. */
    Stream<Loan> loans() {
        return Stream.concat(held.values().stream(), runs.followers().stream());
    }

    @Nullable
    Loan loanOf(long offset) {
        return held.containsKey(offset) ? held.get(offset) : runs.follower(offset);
    }

    int loanCount() {
        return held.size() + runs.followers().size();
    }

    @Nullable
    Held leaseOn(long offset) {
        return held.get(offset);
    }

    Symptoms.Failing failing(TopicEntry topic, long offset, Moment at) {
        return histories.failing(topic.messageId(slot.partition(), offset), offset, at);
    }

    FailureSummary troubles() {
        return state.troubles();
    }

    Progress.Hints storedHints() {
        return storedHints;
    }

    long ackDeadlineMillis() {
        return state.policy().ackDeadlineMillis();
    }

    boolean isOrdered() {
        return settings.getEnableMessageOrdering();
    }

    void setSettings(Subscription changedSettings) {
        settings = changedSettings;
        state.setPolicy(DeliveryPolicy.of(changedSettings));
    }

    void extendTo(LogPosition position) {
        if (position.offset() > end.offset()
                || (position.offset() == end.offset() && end.leaderEpoch() == LogPosition.UNKNOWN_EPOCH)) {
            end = position;
            backlog().extendTo(end.offset());
        }
    }

    /** For a new owner: what the last one had in flight in its own process is suspect. */
    void recover(long now) {
        for (Held orphan : held.values().stream().filter(each -> !each.away).toList()) {
            if (orphan.lease.isolated() && state.policy().isLastAttempt(orphan.lease.attempt())) {
                giveUp(orphan, "The process died while handling this message.", now);
            } else {
                held.remove(orphan.ticket.offset());
                state.crash(orphan.lease, now);
            }
        }
    }

    boolean hasSuspects() {
        return state.hasSuspects();
    }

    /** See {@link SubscriptionState#next}. */
    long next(long now) {
        if (keysAreStale) {
            keysAreStale = false;
            state.freeKeys();
        }
        return state.next(now);
    }

    /** See {@link SubscriptionState#take}. */
    @Nullable
    Held take(LogRecord record, long epoch, long now) {
        changed = true;
        Lease lease = state.take(record.offset(), isOrdered() ? record.key() : NO_KEY, now);
        if (lease == null) {
            return null;
        }
        Held taken = hold(issue(record.offset(), epoch), lease, now);
        taken.size = record.message().size();
        return taken;
    }

    Ticket issue(long offset, long epoch) {
        ownEpoch = epoch;
        return new Ticket(offset, epoch, deliveries++);
    }

    /** Whether a ticket names the message now at its offset. What a former owner read but never stored, Kafka may have lost. */
    boolean recognizes(Ticket ticket) {
        return ticket.epoch() == ownEpoch || ticket.offset() < storedEnd;
    }

    Held hold(Ticket ticket, Lease lease, long now) {
        Held taken = new Held(this, ticket, lease, now);
        held.put(ticket.offset(), taken);
        return taken;
    }

    /** Moves the end of a loan to a client in another process. */
    void setDeadline(Loan loan, long deadline) {
        if (loan instanceof Held lease) {
            sendAway(lease, deadline);
        } else {
            loan.deadline = deadline;
            changed = true;
        }
    }

    /** Makes a lease one that is settled by ticket, and lasts until then. */
    void sendAway(Held lease, long deadline) {
        state.sendAway(lease.lease);
        lease.away = true;
        lease.deadline = deadline;
        state.renew(lease.lease, deadline);
        changed = true;
    }

    void renew(Held lease, long deadline) {
        state.renew(lease.lease, deadline);
    }

    /** A lease whose deadline has come, which must be renewed or settled. */
    @Nullable
    Held overdue(long now) {
        Lease lease = state.overdue(now);
        return lease == null ? null : held.get(lease.offset());
    }

    /** A retry that is already due waits for room, and whatever makes room dispatches again. */
    long nextWakeMillis(long now) {
        return Math.min(
                state.nextDeadlineMillis(), state.nextRetryMillis() > now ? state.nextRetryMillis() : Long.MAX_VALUE);
    }

    /** Ends a lease, and then goes through the run behind it as far as that is settled too. */
    void settle(Held lease, Outcome outcome) {
        finish(lease, outcome);
        runs.moveOn(lease, outcome, this::finish);
    }

    private void finish(Held lease, Outcome outcome) {
        switch (outcome.kind()) {
            case ACK, DUPLICATE -> {
                end(lease, outcome);
                state.ack(lease.lease);
                keysAreStale |= lease.inherited;
            }
            case RELEASE -> {
                end(lease, outcome);
                state.release(lease.lease, outcome.atMillis());
            }
            case TAKEN_BACK -> {
                end(lease, outcome);
                state.takeBack(lease.lease);
            }
            case NACK, EXPIRED, DEAD_LETTER -> {
                if (outcome.kind() == Outcome.Kind.DEAD_LETTER
                        ? settings.hasDeadLetterPolicy()
                        : state.policy().isLastAttempt(lease.lease.attempt())) {
                    observer.ended(lease, outcome);
                    giveUp(lease, outcome.reason(), outcome.atMillis());
                } else {
                    fail(lease, outcome);
                }
            }
        }
    }

    /** The message is not for this subscription. */
    void skip(long offset) {
        if (state.drop(offset, NO_KEY)) {
            count(new Totals(0, 0, 0, 1));
        }
    }

    /** Expires what it owes below an offset, except for what is in flight, and returns how much that was. */
    @CanIgnoreReturnValue
    long expireBelow(LogPosition to, long now) {
        extendTo(to);
        return expireBelow(to.offset(), loan -> !loan.away || loan.deadline > now);
    }

    /** Counts as expired all that it still owed from one offset up to another, and returns how much that was. */
    @CanIgnoreReturnValue
    long expire(long from, long to) {
        if (backlog().next(0) >= from) {
            return expireBelow(to, loan -> false);
        }
        long before = backlog().size();
        for (long offset = backlog().next(from);
                offset != NONE && offset < to;
                offset = backlog().next(offset)) {
            drop(offset);
        }
        return countExpired(before);
    }

    private long expireBelow(long to, Predicate<Loan> spared) {
        long before = backlog().size();
        held.values().stream()
                .filter(lease -> lease.ticket.offset() < to && !spared.test(lease))
                .toList()
                .forEach(lease -> settle(lease, Outcome.DUPLICATE));
        state.dropBelow(
                Math.min(to, end.offset()),
                loans().filter(spared).map(loan -> loan.ticket.offset()).collect(Collectors.toSet()));
        keysAreStale = true;
        return countExpired(before);
    }

    private long countExpired(long sizeBefore) {
        long gone = sizeBefore - backlog().size();
        count(new Totals(0, gone, 0, 0));
        return gone;
    }

    /** Applies those of the ledger's orders that it has not taken in yet. */
    void fold(NavigableMap<Long, Order> orders, long now) {
        orders.tailMap(folded, false).forEach((offset, order) -> {
            Orders.apply(order, this, now);
            folded = offset;
        });
    }

    Progress progress(Moment at, boolean clean, Progress.Hints hints) {
        histories.drain(at);
        List<Progress.Away> away = held.values().stream()
                .filter(lease -> lease.away)
                // If this node dies, its successor need not wait as long for a dead letter as this one would.
                .map(lease -> new Progress.Away(
                        lease.ticket,
                        at.toWall(lease.moving ? at.now() + ackDeadlineMillis() : lease.deadline),
                        lease.giveUp))
                .toList();

        return new Progress(
                folded,
                clean,
                ImmutableLongArray.copyOf(backlog().export()),
                end,
                histories.localRanges(),
                away,
                histories.all(),
                totals,
                hints,
                runs.store(at));
    }

    /** The start of its next generation, on a log that is intact up to this position. Its leases are left behind. */
    Progress restartedAt(LogPosition intact, Moment at) {
        histories.drain(at);
        long kept = Math.min(intact.offset(), end.offset());
        return Progress.startingWith(
                backlog().truncatedAt(kept),
                intact.at(kept),
                histories.all().stream().filter(each -> each.offset() < kept).toList(),
                totals);
    }

    /** Notes that the progress is being stored. */
    void markStored() {
        changed = false;
    }

    /** Takes a message out, even from under its holder, and tells whether it was owed. */
    @CanIgnoreReturnValue
    boolean drop(long offset) {
        Held lease = held.get(offset);
        if (lease != null) {
            settle(lease, Outcome.DUPLICATE);
            return true;
        }
        keysAreStale = true;
        return owes(offset) && state.drop(offset, NO_KEY);
    }

    private void giveUp(Held lease, String reason, long now) {
        lease.giveUp = DeadLetterRules.errorText(reason);
        sendAway(lease, now);
        dying.add(lease);
    }

    /** Counts a failed attempt, even the last. */
    void fail(Held lease, Outcome outcome) {
        end(lease, outcome);
        state.fail(lease.lease, outcome.atMillis());
        histories.failed(lease.ticket.offset(), outcome.reason());
    }

    private void end(Held lease, Outcome outcome) {
        held.remove(lease.ticket.offset());
        changed = true;
        if (lease.giveUp == null) {
            observer.ended(lease, outcome);
        }
    }

    void count(Totals more) {
        totals = totals.plus(more);
        changed = true;
    }

    private void restore(Progress stored, Moment at) {
        Map<Long, Progress.History> waiting = new TreeMap<>();
        stored.histories().forEach(history -> waiting.put(history.offset(), history));
        OffsetSet local = new OffsetSet();
        local.addRanges(stored.local().toArray());
        for (long offset = local.next(0); offset != NONE; offset = local.next(offset + 1)) {
            inherit(Ticket.of(offset), NO_KEY, waiting.remove(offset), at.now());
        }
        Map<Long, Progress.StoredRun> storedRuns = Maps.uniqueIndex(stored.runs(), Progress.StoredRun::leader);
        for (Progress.Away away : stored.away()) {
            long offset = away.ticket().offset();
            Progress.StoredRun run = storedRuns.get(offset);
            Held lease = inherit(away.ticket(), run == null ? NO_KEY : run.key(), waiting.remove(offset), at.now());
            lease.giveUp = away.giveUp();
            sendAway(lease, at.toDeadline(away.deadline()));
            if (run != null) {
                runs.restore(run, at);
            }
        }
        waiting.forEach((offset, history) ->
                state.restore(offset, history.attempts(), at.toElapsed(history.retryAt()), at.now()));
    }

    @CanIgnoreReturnValue
    private Held inherit(Ticket ticket, long key, Progress.@Nullable History history, long now) {
        Held lease = hold(
                ticket,
                state.restoreLease(ticket.offset(), key, history == null ? null : history.attempts(), now),
                now);
        lease.inherited = true;
        return lease;
    }
}
