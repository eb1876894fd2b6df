package dev.serai.broker.internal.delivery.partition;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static dev.serai.broker.internal.delivery.state.SubscriptionState.NO_KEY;
import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.state.Attempts;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.FailureSummary;
import dev.serai.broker.internal.delivery.state.Lease;
import dev.serai.broker.internal.delivery.state.ProgressWriter;
import dev.serai.broker.internal.delivery.state.SubscriptionState;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.DeliveryPolicy;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.broker.spi.DeadLetterSink;
import dev.serai.broker.spi.LogEntry;
import dev.serai.broker.spi.MessageSource;
import dev.serai.broker.spi.ProgressStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One partition of one subscription: its {@link SubscriptionState}, and every message that it has given out. Each way in
 * which a delivery can end meets in {@link #settle}. For one thread.
 *
 * <p>It is told the time, and does no I/O itself. A new one is passive: it takes commands, but reads no message and sends no
 * dead letter, so any process can build one from stored progress to report on it. Its owner {@linkplain #activate
 * activates} it.
 */
public final class SubscriptionPartition {

    /** The reason of a dead letter whose last attempt ended in a crash. */
    static final String PROCESS_DIED = "The process died while handling this message.";

    /** The lease of a message whose dead letter is being published. The publish has a shorter time limit of its own. */
    private static final long DEAD_LETTER_LEASE_MILLIS = Duration.ofDays(1).toMillis();

    private final PartitionId id;
    private final LongFunction<String> messageIds;
    private final SubscriptionState state;
    private final DeliveryIdIssuer deliveryIds;
    private final ProgressStore progress;
    private final DeliveryCounters counters;
    private final Map<Long, OutstandingMessage> outstanding = new HashMap<>();
    private final Queue<OutstandingMessage> unsentDeadLetters = new ArrayDeque<>();
    private @Nullable MessageSource source;
    private @Nullable DeadLetterSink deadLetters;
    private Subscription settings;
    private Totals totals;
    private int clientLeases;
    private boolean reading;

    /** Whether a message has gone whose ordering key was not known, so that its key may be blocked for nothing. */
    private boolean keysAreStale;

    /** The prefix is what stands before the offset in the ids of the partition's messages. */
    public SubscriptionPartition(
            PartitionId id,
            LongFunction<String> messageIds,
            Subscription settings,
            Backlog backlog,
            Totals totals,
            DeliveryIdIssuer deliveryIds,
            ProgressStore progress,
            DeliveryCounters counters) {
        this.id = id;
        this.messageIds = messageIds;
        this.settings = settings;
        this.totals = totals;
        this.deliveryIds = deliveryIds;
        this.progress = progress;
        this.counters = counters;
        state = new SubscriptionState(backlog, DeliveryPolicy.of(settings));
    }

    public PartitionId id() {
        return id;
    }

    public String messageId(long offset) {
        return messageIds.apply(offset);
    }

    public Backlog backlog() {
        return state.backlog();
    }

    public Totals totals() {
        return totals;
    }

    public FailureSummary failures() {
        return state.failures();
    }

    /** When a message is next tried, given the wall time that is stored with its attempts; null if it is due. */
    public @Nullable Instant nextAttempt(long storedWallMillis, ClockReading at) {
        // A restart may have cut the stored wait.
        long due = Math.min(at.toElapsed(storedWallMillis), state.lastRetryMillis());
        return due > at.elapsed() ? Instant.ofEpochMilli(at.toWall(due)) : null;
    }

    public long ackDeadlineMillis() {
        return state.policy().ackDeadlineMillis();
    }

    /** Whether a message is dead-lettered if the attempt with this number fails. */
    public boolean isLastAttempt(int attempt) {
        return state.policy().isLastAttempt(attempt);
    }

    public Collection<OutstandingMessage> outstanding() {
        return outstanding.values();
    }

    public @Nullable OutstandingMessage outstandingAt(long offset) {
        return outstanding.get(offset);
    }

    public int clientLeases() {
        return clientLeases;
    }

    /** Whether the last call of {@link #next} found a message that the backend did not have at hand. */
    public boolean isReading() {
        return reading;
    }

    /** How many more client leases it may give. */
    public int roomForClientLeases() {
        return progress.maxClientLeases() - clientLeases;
    }

    /** The delivery that a consumer has been working on for longest, if there is any. */
    public @Nullable RunningDelivery oldestRunning() {
        return outstanding.values().stream()
                .filter(message -> message.lease != null && message.deadLetterReason == null)
                .flatMap(message -> (message.holder == null
                                ? OptionalLong.of(message.startedAtMillis)
                                : message.holder.workingSince(message.startedAtMillis))
                        .stream().mapToObj(since -> new RunningDelivery(message.offset, since)))
                .min(comparingLong(RunningDelivery::startedAtMillis).thenComparingLong(RunningDelivery::offset))
                .orElse(null);
    }

    /** Emits what has changed in the backlog, the attempts and the leases of this process since the last call. */
    public void drainChanges(ProgressWriter writer) {
        state.drainChanges(writer);
    }

    /** Applies to the leases and failures that follow. */
    public void setSettings(Subscription changed) {
        settings = changed;
        state.setPolicy(DeliveryPolicy.of(changed));
    }

    /** Lets it deliver, and sends the dead letters that have come up so far. */
    public void activate(MessageSource messages, DeadLetterSink sink, long now) {
        source = messages;
        deadLetters = sink;
        sendDeadLetters(now);
    }

    /** Makes it passive again. Its client leases no longer count against their streams. */
    public void deactivate() {
        source = null;
        deadLetters = null;
        outstanding.values().stream()
                .filter(OutstandingMessage::isClientLease)
                .forEach(message -> message.releaseHolder(false));
    }

    /** The history of the next message, if that is a crash suspect. It then has to run alone. */
    public @Nullable Attempts nextSuspect() {
        return state.nextSuspect();
    }

    /**
     * The message to {@link #take} next; null if there is none, or the backend does not have it at hand yet.
     *
     * @throws BrokerException if that message is damaged
     */
    public @Nullable LogEntry next(long now) {
        reading = false;
        if (keysAreStale) {
            keysAreStale = false;
            state.freeKeys();
        }
        for (long offset = state.next(now); offset != NONE; offset = state.next(now)) {
            try {
                LogEntry entry = source().read(offset);
                reading = entry == null;
                return entry;
            } catch (BrokerException unreadable) {
                if (!state.returnToUnread(offset)) {
                    throw unreadable;
                }
            }
        }
        return null;
    }

    /** Leases the message that {@link #next} just returned, or returns null if it has to wait for its ordering key. */
    public @Nullable OutstandingMessage take(LogEntry entry, long now) {
        long offset = entry.offset();
        source().taken(offset);
        progress.changed();
        Lease lease = state.take(offset, settings.getEnableMessageOrdering() ? entry.keyFingerprint() : NO_KEY, now);
        if (lease == null) {
            source().keep(entry);
            return null;
        }
        return add(offset, entry.size(), lease, now);
    }

    /** Gives a message that was just taken to a client in another process. */
    public void leaseToClient(OutstandingMessage message, LogEntry entry, long deadlineMillis) {
        source().keep(entry);
        setClientDeadline(message, deadlineMillis);
    }

    /** Moves the deadline of a client lease. Any other lease becomes a client lease by this. */
    public void setClientDeadline(OutstandingMessage message, long deadlineMillis) {
        if (message.id == null) {
            identify(message, deliveryIds.issue(message.offset));
        }
        message.deadlineMillis = deadlineMillis;
        if (message.lease != null) {
            state.passToClient(message.lease);
            state.renew(message.lease, deadlineMillis);
            progress.clientLeaseChanged(message.id(), deadlineMillis);
        }
        progress.changed();
    }

    /** Ends a delivery. If it leads a run, this goes on through the run as far as the client has settled that too. */
    public void settle(OutstandingMessage message, Outcome outcome, long now) {
        if (message.lease == null) {
            KeyRuns.settleEarly(message, outcome);
            progress.changed();
            return;
        }
        OutstandingMessage current = message;
        Outcome currentOutcome = outcome;
        while (current != null && currentOutcome != null) {
            finish(current, currentOutcome, now);
            current = KeyRuns.advance(current, currentOutcome, now);
            currentOutcome = current == null ? null : current.earlyOutcome;
        }
        sendDeadLetters(now);
    }

    /** Applies a command from a client, an operator or the backend. */
    public void apply(PartitionCommand command, long now) {
        progress.changed();
        CommandHandler.apply(command, this, now);
    }

    /** Renews or ends each lease whose deadline has come, up to a dead letter for which the sink has no room. */
    public void handleOverdueLeases(long now) {
        for (Lease lease = state.overdue(now); lease != null; lease = state.overdue(now)) {
            OutstandingMessage message = requireNonNull(outstanding.get(lease.offset()));
            long renewed = message.holder == null ? now : message.holder.renew(now, ackDeadlineMillis());
            if (renewed > now) {
                state.renew(lease, renewed);
            } else if (deadLettersMustWait() && (message.deadLetterReason != null || isLastAttempt(lease.attempt()))) {
                return;
            } else if (message.deadLetterReason != null) {
                // The sink had no room, or an earlier owner gave up on it and has not reported on the dead letter.
                sendDeadLetter(message, now);
            } else {
                settle(message, Outcome.expired(now), now);
            }
        }
    }

    /** When a lease or a backoff next ends. A retry that is already due waits for room, which dispatches by itself. */
    public long nextWakeMillis(long now) {
        long retry = state.nextRetryMillis();
        return Math.min(state.nextDeadlineMillis(), retry > now ? retry : Long.MAX_VALUE);
    }

    /** Passes over a message that is not for this subscription. */
    public void skip(long offset) {
        if (state.drop(offset, NO_KEY)) {
            count(Totals.ONE_SKIPPED);
        }
    }

    /** Expires the messages from one offset up to another, except those in flight, and returns how many that was. */
    @CanIgnoreReturnValue
    public long expire(long from, long to, long now) {
        long before = backlog().size();
        for (long offset = backlog().next(from);
                offset != NONE && offset < to;
                offset = backlog().next(offset + 1)) {
            if (!outstanding.containsKey(offset)) {
                remove(offset, now);
            }
        }
        return countExpired(before);
    }

    /**
     * Like {@link #expire} from the start, in a time that does not grow with the number of messages. So it does not
     * report each one as {@linkplain ProgressStore#removed removed}. A client lease that is overdue spares nothing.
     */
    @CanIgnoreReturnValue
    public long expireBelow(long to, long now) {
        long before = backlog().size();
        Predicate<OutstandingMessage> inFlight = message -> !message.isClientLease() || message.deadlineMillis > now;
        outstanding.values().stream()
                .filter(message -> message.lease != null && message.offset < to && !inFlight.test(message))
                .toList()
                .forEach(message -> settle(message, Outcome.REMOVED, now));
        state.dropBelow(
                to,
                outstanding.values().stream()
                        .filter(inFlight)
                        .map(message -> message.offset)
                        .collect(Collectors.toSet()));
        keysAreStale = true;
        return countExpired(before);
    }

    /** Expires messages that the log has lost, even those in flight, and returns how many that was. */
    public long expireLost(long from, long to, long now) {
        long before = backlog().size();
        outstanding.keySet().stream()
                .filter(offset -> offset >= from && offset < to)
                .toList()
                .forEach(offset -> remove(offset, now));
        long inFlight = countExpired(before);
        // A huge range at the start of the log must not be walked one offset at a time.
        return inFlight + (backlog().next(0) >= from ? expireBelow(to, now) : expire(from, to, now));
    }

    /** Acks a message that no consumer has now. Its delivery is over, so that took at least the ack deadline. */
    void ackWaiting(long offset, long now) {
        if (remove(offset, now)) {
            counters.count(Outcome.ACK, now - ackDeadlineMillis(), now);
        }
    }

    Subscription settings() {
        return settings;
    }

    SubscriptionState state() {
        return state;
    }

    MessageSource source() {
        return requireNonNull(source, "The partition is passive");
    }

    boolean recognizes(DeliveryId delivery) {
        return deliveryIds.recognizes(delivery);
    }

    OutstandingMessage add(long offset, int size, @Nullable Lease lease, long now) {
        OutstandingMessage message = new OutstandingMessage(this, offset, size, lease, now);
        outstanding.put(offset, message);
        return message;
    }

    void identify(OutstandingMessage message, DeliveryId delivery) {
        message.id = delivery;
        clientLeases++;
    }

    /** Takes a message out of the backlog, even from under its consumer, and returns whether it was there. */
    @CanIgnoreReturnValue
    boolean remove(long offset, long now) {
        OutstandingMessage message = outstanding.get(offset);
        if (message != null && message.lease != null) {
            settle(message, Outcome.REMOVED, now);
            return true;
        }
        if (!backlog().contains(offset)) {
            return false;
        }
        state.drop(offset, NO_KEY);
        keysAreStale = true;
        removed(offset, ProgressStore.UNKNOWN_SIZE, false);
        return true;
    }

    /** Turns a lease into one that no consumer holds, and that lasts until the message's dead letter is stored. */
    void giveUp(OutstandingMessage message, String reason, long now) {
        message.deadLetterReason = DeadLetterRules.errorText(reason);
        setClientDeadline(message, now);
        unsentDeadLetters.add(message);
    }

    /** Counts a failed attempt, even the last. */
    void retry(OutstandingMessage message, Outcome failure) {
        putBack(message);
        state.fail(message.lease(), failure.delayMillis(), failure.atMillis());
        progress.failed(message.offset, failure.reason());
    }

    /** The process died with the message in flight. */
    void retryAsSuspect(OutstandingMessage message, long now) {
        putBack(message);
        state.crash(message.lease(), now);
    }

    /** The message is outstanding no longer. */
    void forget(OutstandingMessage message) {
        outstanding.remove(message.offset);
        if (message.isClientLease()) {
            clientLeases--;
            if (message.lease != null) {
                progress.clientLeaseEnded(message.offset);
            }
        }
        progress.changed();
    }

    void count(Totals more) {
        totals = totals.plus(more);
        progress.changed();
    }

    private void finish(OutstandingMessage message, Outcome outcome, long now) {
        Lease lease = message.lease();
        message.releaseHolder(outcome.kind() == Outcome.Kind.ACK);
        if (message.deadLetterReason == null) {
            counters.count(outcome, message.startedAtMillis, now);
        }
        switch (outcome.kind()) {
            case ACK, DUPLICATE, REMOVED -> {
                forget(message);
                state.ack(lease);
                keysAreStale |= message.restored;
                removed(message.offset, message.size, outcome.kind() == Outcome.Kind.ACK);
                if (outcome.kind() == Outcome.Kind.DUPLICATE) {
                    count(Totals.ONE_DUPLICATE);
                }
            }
            case RELEASE -> {
                putBack(message);
                if (outcome.isOutage()) {
                    state.releaseForOutage(lease, outcome.atMillis());
                } else {
                    state.release(lease, outcome.atMillis());
                }
            }
            case TAKEN_BACK -> {
                putBack(message);
                state.takeBack(lease);
            }
            case NACK, EXPIRED, DEAD_LETTER -> {
                if (outcome.kind() == Outcome.Kind.DEAD_LETTER
                        ? settings.hasDeadLetterPolicy()
                        : isLastAttempt(lease.attempt())) {
                    giveUp(message, outcome.reason(), now);
                } else {
                    retry(message, outcome);
                }
            }
        }
    }

    private void putBack(OutstandingMessage message) {
        forget(message);
        if (source != null && message.copy != null) {
            source.keep(new LogEntry.InMemory(message.offset, message.lease().orderingKey(), message.copy));
        }
    }

    private void removed(long offset, int size, boolean acked) {
        if (source != null) {
            source.forget(offset);
        }
        progress.removed(offset, size, acked);
    }

    private long countExpired(long sizeBefore) {
        long expired = sizeBefore - backlog().size();
        count(Totals.ofExpired(expired));
        return expired;
    }

    private boolean deadLettersMustWait() {
        return deadLetters != null && !deadLetters.hasRoom();
    }

    private void sendDeadLetters(long now) {
        while (deadLetters != null && !unsentDeadLetters.isEmpty()) {
            OutstandingMessage message = unsentDeadLetters.remove();
            // While the partition was passive, a later command may have settled it.
            if (message.equals(outstanding.get(message.offset)) && !deadLettersMustWait()) {
                sendDeadLetter(message, now);
            }
            // The memory budget does not cover the copy of one that has to wait.
            message.copy = null;
        }
    }

    private void sendDeadLetter(OutstandingMessage message, long now) {
        message.deadLetterSent = true;
        setClientDeadline(message, now + DEAD_LETTER_LEASE_MILLIS);
        source().forget(message.offset);
        DeadLetterSink.Request request = new DeadLetterSink.Request(
                id,
                message.id(),
                message.lease().attempt(),
                requireNonNull(message.deadLetterReason),
                message.size,
                message.copy);
        // The sink accounts for the copy's memory from here on.
        message.copy = null;
        requireNonNull(deadLetters).move(request);
    }
}
