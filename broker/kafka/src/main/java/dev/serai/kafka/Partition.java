package dev.serai.kafka;

import static dev.serai.broker.subscription.OffsetSet.NONE;
import static dev.serai.broker.subscription.SubscriptionState.NO_KEY;

import com.google.common.collect.Maps;
import com.google.common.primitives.ImmutableLongArray;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.admin.Symptoms;
import dev.serai.broker.delivery.Outcome;
import dev.serai.broker.rules.DeadLetterRules;
import dev.serai.broker.rules.ServingRules;
import dev.serai.broker.subscription.Attempts;
import dev.serai.broker.subscription.Backlog;
import dev.serai.broker.subscription.DeliveryPolicy;
import dev.serai.broker.subscription.Journal;
import dev.serai.broker.subscription.Lease;
import dev.serai.broker.subscription.OffsetSet;
import dev.serai.broker.subscription.SubscriptionState;
import dev.serai.broker.subscription.Troubles;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One {@link Slot}'s {@link SubscriptionState}, between a stored {@link Progress} and the next. It does no I/O, so the
 * owner delivers from one, and any node makes another to report on the slot or to take in its orders.
 */
final class Partition {

    /** A progress is written whole, so only the oldest failures keep their text. */
    private static final int MAX_ERRORS = 100;

    /** Hears that the holder of a lease has it no longer. */
    interface Observer {
        Observer NOBODY = (held, outcome) -> {};

        void ended(Held held, Outcome outcome);
    }

    final Slot slot;

    /** The leases whose dead letters are still to be sent. */
    final Queue<Held> dying = new ArrayDeque<>();

    private final SubscriptionState state;
    private final Observer observer;
    private final Map<Long, Held> held = new HashMap<>();
    private final Map<Long, Run.Follower> followers = new HashMap<>();
    private final Map<Long, Progress.History> histories = new HashMap<>();
    private final NavigableMap<Long, String> errors = new TreeMap<>();
    private final Progress.Hints storedHints;
    private final boolean wasClean;
    private Subscription settings;
    private Totals totals;
    private ImmutableLongArray localRanges = ImmutableLongArray.of();
    private long folded;
    private long end;
    private long deliveries;
    private boolean keysAreStale;
    private boolean changed = true;

    Partition(Slot slot, Subscription settings, Progress stored, Moment at, Observer observer) {
        this.slot = slot;
        this.settings = settings;
        this.observer = observer;
        state = new SubscriptionState(stored.restoreBacklog(), DeliveryPolicy.of(settings));
        totals = stored.totals();
        folded = stored.folded();
        end = stored.end();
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

    long end() {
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
        return Stream.concat(held.values().stream(), followers.values().stream());
    }

    @Nullable
    Loan loanOf(long offset) {
        return held.containsKey(offset) ? held.get(offset) : followers.get(offset);
    }

    int loanCount() {
        return held.size() + followers.size();
    }

    @Nullable
    Held leaseOn(long offset) {
        return held.get(offset);
    }

    Symptoms.Failing failing(TopicEntry topic, long offset, Moment at) {
        drain(at);
        Progress.History history = histories.get(offset);
        return new Symptoms.Failing(
                topic.messageId(slot.partition(), offset),
                history == null ? 0 : history.attempts().failures(),
                errors.get(offset));
    }

    Troubles troubles(long now) {
        return state.troubles(now);
    }

    Progress.Hints storedHints() {
        return storedHints;
    }

    long ackDeadlineMillis() {
        return state.policy().ackDeadlineMillis();
    }

    void setSettings(Subscription changedSettings) {
        settings = changedSettings;
        state.setPolicy(DeliveryPolicy.of(changedSettings));
    }

    void extendTo(long offset) {
        end = Math.max(end, offset);
        backlog().extendTo(end);
    }

    /** For a new owner: what the last one had in flight in its own process is suspect. */
    void recover(long now) {
        for (Held orphan : held.values().stream().filter(each -> !each.away).toList()) {
            if (orphan.lease.isolated() && state.policy().isLastAttempt(orphan.lease)) {
                giveUp(orphan, "The process died while handling this message.", now);
            } else {
                held.remove(orphan.ticket.offset());
                state.crash(orphan.lease, now);
            }
        }
    }

    boolean hasSuspects(long now) {
        return state.hasSuspects(now);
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
        Lease lease = state.take(record.offset(), settings.getEnableMessageOrdering() ? record.key() : NO_KEY, now);
        if (lease == null) {
            return null;
        }
        Held taken = new Held(this, new Ticket(record.offset(), epoch, deliveries++), lease, now);
        taken.size = record.message().size();
        held.put(record.offset(), taken);
        return taken;
    }

    /** See {@link SubscriptionState#waitingBehind}. */
    long[] waitingBehind(Held leader, int max) {
        return state.waitingBehind(leader.lease, max);
    }

    /** Adds the next of the messages that wait behind a lease to its run. */
    Run.Follower follow(Held leader, LogRecord record, long now) {
        Run.Follower follower = new Run.Follower(
                this, new Ticket(record.offset(), leader.ticket.epoch(), deliveries++), leader.deadline, now);
        follower.size = record.message().size();
        if (leader.run == null) {
            leader.run = new Run(record.key());
        }
        leader.run.followers.add(follower);
        followers.put(record.offset(), follower);
        return follower;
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

    /** Ends a lease. After an ack its run moves on; after anything else the run will be delivered again. */
    void settle(Held lease, Outcome outcome) {
        Run run = lease.run;
        lease.run = null;
        finish(lease, outcome);
        if (run == null) {
            return;
        }
        Held turn = lease;
        for (Outcome last = outcome; !run.followers.isEmpty(); ) {
            Run.Follower next = run.followers.remove();
            followers.remove(next.ticket.offset());
            if (last.kind() != Outcome.Kind.ACK || !owes(next.ticket.offset())) {
                next.leaveStream();
                continue;
            }
            turn = promote(next, turn, run.key);
            if (next.outcome == null) {
                turn.run = run;
                return;
            }
            last = next.outcome;
            finish(turn, last);
        }
    }

    private Held promote(Run.Follower follower, Held acked, long key) {
        long offset = follower.ticket.offset();
        long start = follower.deadline - ackDeadlineMillis();
        Lease lease = state.takeSuccessor(acked.lease, offset, start);
        // A new owner may not have read so far.
        Held promoted = new Held(
                this,
                follower.ticket,
                lease != null ? lease : state.restoreLease(offset, key, null, start),
                follower.startedAt);
        promoted.size = follower.size;
        held.put(offset, promoted);
        sendAway(promoted, follower.deadline);
        PullStream stream = follower.stream;
        if (stream != null) {
            stream.forget(follower);
            stream.count(promoted);
        }
        return promoted;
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
                state.release(lease.lease);
            }
            case NACK, EXPIRED, DEAD_LETTER -> {
                if (outcome.kind() == Outcome.Kind.DEAD_LETTER
                        ? settings.hasDeadLetterPolicy()
                        : state.policy().isLastAttempt(lease.lease)) {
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
    long expireBelow(long to, long now) {
        extendTo(to);
        List<Long> spared = held.values().stream()
                .filter(lease -> lease.ticket.offset() < to && (!lease.away || lease.deadline > now))
                .map(lease -> lease.ticket.offset())
                .sorted()
                .toList();
        long gone = 0;
        long from = 0;
        for (long offset : spared) {
            gone += expire(from, offset);
            from = offset + 1;
        }
        return gone + expire(from, to);
    }

    /** Counts as expired all that it still owed from one offset up to another, and returns how much that was. */
    @CanIgnoreReturnValue
    long expire(long from, long to) {
        long before = backlog().size();
        if (backlog().next(0) >= from) {
            held.keySet().stream().filter(offset -> offset < to).toList().forEach(this::drop);
            state.dropBelow(Math.min(to, end));
            keysAreStale = true;
        } else {
            for (long offset = backlog().next(from);
                    offset != NONE && offset < to;
                    offset = backlog().next(offset)) {
                drop(offset);
            }
        }
        long gone = before - backlog().size();
        count(new Totals(0, gone, 0, 0));
        return gone;
    }

    /** Applies those of the ledger's orders that it has not taken in yet. */
    void fold(NavigableMap<Long, Order> orders, long now) {
        orders.tailMap(folded, false).forEach((offset, order) -> {
            apply(order, now);
            folded = offset;
        });
    }

    void apply(Order order, long now) {
        changed = true;
        if (order.kind() == Order.Kind.EXPIRE) {
            expireBelow(order.amount(), now);
        } else if (order.kind() == Order.Kind.REDRIVEN) {
            count(new Totals(0, 0, order.amount(), 0));
        }
        order.tickets().forEach(ticket -> apply(order, ticket, now));
    }

    Progress progress(Moment at, boolean clean, Progress.Hints hints) {
        drain(at);
        List<Progress.Away> away = held.values().stream()
                .filter(lease -> lease.away)
                // If this node dies, its successor need not wait as long for a dead letter as this one would.
                .map(lease -> new Progress.Away(
                        lease.ticket,
                        at.toWall(lease.moving ? at.now() + ackDeadlineMillis() : lease.deadline),
                        lease.giveUp))
                .toList();
        List<Progress.History> told = histories.values().stream()
                .map(each ->
                        new Progress.History(each.offset(), each.attempts(), each.retryAt(), errors.get(each.offset())))
                .toList();
        return new Progress(
                folded,
                clean,
                ImmutableLongArray.copyOf(backlog().export()),
                end,
                localRanges,
                away,
                told,
                totals,
                hints,
                held.values().stream()
                        .flatMap(lease -> Stream.ofNullable(lease.run).map(run -> run.store(lease.ticket.offset(), at)))
                        .toList());
    }

    /** Notes that the progress is being stored. */
    void markStored() {
        changed = false;
    }

    private void apply(Order order, Ticket ticket, long now) {
        Run.Follower follower = followers.get(ticket.offset());
        if (follower != null && follower.ticket.equals(ticket)) {
            switch (order.kind()) {
                case ACK -> follower.settle(Outcome.ACK);
                case EXTEND -> extend(follower, now + order.amount());
                default -> follower.settle(Outcome.nack(order.reason(), now));
            }
            return;
        }
        Held lease = held.get(ticket.offset());
        Held current = lease != null && lease.ticket.equals(ticket) ? lease : null;
        switch (order.kind()) {
            case ACK, MOVED -> {
                boolean gone = current != null;
                if (current != null) {
                    settle(current, Outcome.ACK);
                } else if (!settings.getEnableMessageOrdering()) {
                    // As in Pub/Sub, a late ack still counts; but not where it could skip part of a key's replay.
                    gone = drop(ticket.offset());
                }
                if (gone && order.kind() == Order.Kind.MOVED) {
                    count(new Totals(1, 0, 0, 0));
                }
            }
            case DROP, SET_ASIDE -> {
                extendTo(ticket.offset() + 1);
                if (drop(ticket.offset()) && order.kind() == Order.Kind.SET_ASIDE) {
                    count(new Totals(1, 0, 0, 0));
                }
            }
            case UNMOVED -> {
                if (current != null) {
                    fail(current, Outcome.nack(order.reason(), now));
                }
            }
            default -> {
                if (current != null && current.giveUp == null) {
                    change(current, order, now);
                }
            }
        }
    }

    private void change(Held lease, Order order, long now) {
        switch (order.kind()) {
            case EXTEND -> extend(lease, now + order.amount());
            case NACK -> settle(lease, Outcome.nack(order.reason(), now));
            case GIVE_UP -> settle(lease, Outcome.deadLetter(order.reason(), now));
            default -> settle(lease, Outcome.RELEASE);
        }
    }

    private void extend(Loan loan, long deadline) {
        if (loan.stream != null && loan.stream.isClosed()) {
            // Its client has outlived the stream, so abandoning that must not cut this loan short.
            loan.leaveStream();
        }
        setDeadline(loan, deadline);
    }

    /** Takes a message out, even from under its holder, and tells whether it was owed. */
    @CanIgnoreReturnValue
    private boolean drop(long offset) {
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

    private void fail(Held lease, Outcome outcome) {
        end(lease, outcome);
        state.fail(lease.lease, outcome.atMillis());
        long offset = lease.ticket.offset();
        if (errors.size() < MAX_ERRORS || offset <= errors.lastKey()) {
            errors.put(offset, DeadLetterRules.errorText(outcome.reason()));
            if (errors.size() > MAX_ERRORS) {
                errors.pollLastEntry();
            }
        }
    }

    private void end(Held lease, Outcome outcome) {
        held.remove(lease.ticket.offset());
        changed = true;
        if (lease.giveUp == null) {
            observer.ended(lease, outcome);
        }
    }

    private void count(Totals more) {
        totals = totals.plus(more);
        changed = true;
    }

    private void restore(Progress stored, Moment at) {
        Map<Long, Progress.History> waiting = new TreeMap<>();
        for (Progress.History history : stored.histories()) {
            waiting.put(history.offset(), history);
            histories.put(history.offset(), history);
            if (history.lastError() != null) {
                errors.put(history.offset(), history.lastError());
            }
        }
        OffsetSet local = new OffsetSet();
        local.addRanges(stored.local().toArray());
        for (long offset = local.next(0); offset != NONE; offset = local.next(offset + 1)) {
            inherit(Ticket.of(offset), NO_KEY, waiting.remove(offset), at.now());
        }
        Map<Long, Progress.StoredRun> runs = Maps.uniqueIndex(stored.runs(), Progress.StoredRun::leader);
        for (Progress.Away away : stored.away()) {
            long offset = away.ticket().offset();
            Progress.StoredRun run = runs.get(offset);
            Held lease = inherit(away.ticket(), run == null ? NO_KEY : run.key(), waiting.remove(offset), at.now());
            lease.giveUp = away.giveUp();
            sendAway(lease, deadlineOf(away.deadline(), at));
            lease.run = run == null ? null : inherit(run, at);
        }
        waiting.forEach((offset, history) ->
                state.restore(offset, history.attempts(), at.toElapsed(history.retryAt()), at.now()));
    }

    /** The last owner's clock may have been ahead of ours. */
    private static long deadlineOf(long wallMillis, Moment at) {
        return Math.min(at.toElapsed(wallMillis), at.now() + ServingRules.MAX_ACK_DEADLINE.toMillis());
    }

    private Run inherit(Progress.StoredRun stored, Moment at) {
        Run run = new Run(stored.key());
        for (Progress.Waiting each : stored.followers()) {
            Run.Follower follower = new Run.Follower(this, each.ticket(), deadlineOf(each.deadline(), at), at.now());
            if (each.settled()) {
                follower.settle(each.nack() == null ? Outcome.ACK : Outcome.nack(each.nack(), at.now()));
            }
            run.followers.add(follower);
            followers.put(each.ticket().offset(), follower);
        }
        return run;
    }

    @CanIgnoreReturnValue
    private Held inherit(Ticket ticket, long key, Progress.@Nullable History history, long now) {
        Held lease = new Held(
                this,
                ticket,
                state.restoreLease(ticket.offset(), key, history == null ? null : history.attempts(), now),
                now);
        lease.inherited = true;
        held.put(ticket.offset(), lease);
        return lease;
    }

    private void drain(Moment at) {
        state.drainChanges(new Journal() {
            @Override
            public void gaps(long page, long[] ranges) {
                // A progress holds the whole backlog.
            }

            @Override
            public void leases(long[] ranges) {
                localRanges = ImmutableLongArray.copyOf(ranges);
            }

            @Override
            public void attempts(long offset, Attempts attempts, long retryAtMillis) {
                histories.put(offset, new Progress.History(offset, attempts, at.toWall(retryAtMillis), null));
            }

            @Override
            public void forget(long offset) {
                histories.remove(offset);
                errors.remove(offset);
            }
        });
    }
}
