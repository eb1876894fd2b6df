package dev.serai.kafka;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.prefetch.Outcome;
import dev.serai.broker.internal.delivery.prefetch.Started;
import dev.serai.broker.internal.text.LogThrottle;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This node's ownership of one {@link Slot}: it joins the {@link Partition} to Kafka. For the {@link Loop}'s thread. */
final class Tenure {

    private static final Logger LOG = LoggerFactory.getLogger(Tenure.class);

    /** Past this size of its progress, a partition reads no further until some of what it has read is acked. */
    private static final int MAX_PROGRESS_BYTES = 2 << 20;

    /** A large progress is stored less often. */
    private static final int STORED_BYTES_PER_TICK = 100 << 10;

    /** For so long after a crash, a lease is stored before it starts, so that the next crash finds its culprit. */
    private static final long CAREFUL_MILLIS = 10_000;

    /** A dead letter's publish has a shorter limit of its own. */
    private static final long MOVE_MILLIS = Duration.ofDays(1).toMillis();

    final Partition partition;
    final long epoch;

    private final Consumption consumption;
    private final Node node;
    private final Feed feed;
    private final Window window;
    private final long carefulUntil;
    private final List<Runnable> awaitingStore = new ArrayList<>();
    private final LogThrottle warnings = new LogThrottle(Duration.ofMinutes(1));
    private CompletableFuture<?> stored = CompletableFuture.completedFuture(true);
    private int ticksToWait;
    private boolean reading;
    private boolean truncated;
    private boolean open = true;

    Tenure(Consumption consumption, Slot slot, Ledger.View view, Membership membership) {
        this.consumption = consumption;
        node = consumption.node;
        epoch = view.epoch();
        Moment at = Moment.of(node.clock);
        partition =
                new Partition(slot, consumption.entry().settings(), Progress.decode(view.progress()), at, this::ended);
        feed = new Feed(
                consumption.topic,
                slot.partition(),
                partition.end(),
                membership,
                (page, next) -> submit(() -> arrive(page, next)));
        window = new Window(feed);
        carefulUntil = partition.wasClean() ? Long.MIN_VALUE : at.now() + CAREFUL_MILLIS;
        partition.recover(at.now());
        partition.fold(view.orders(), at.now());
        membership.open(feed);
    }

    boolean isOpen() {
        return open;
    }

    boolean mustStoreFirst(Held held, long now) {
        return now < carefulUntil || held.lease.isolated();
    }

    /** Whether it has seen all below this offset, or as much as it has room for. */
    boolean hasCaughtUp(long end) {
        return !reading && (partition.end().offset() >= end || !feed.hasRoom());
    }

    /** The message to {@link #take} next; null if there is none, or it has to be read first. */
    @Nullable
    LogRecord next(long now) {
        long offset = partition.next(now);
        LogRecord record = offset == NONE ? null : window.find(offset);
        if (record == null && offset != NONE) {
            read(offset);
        }
        return record;
    }

    @Nullable
    Held take(LogRecord record, long now) {
        window.remove(record);
        Held held = partition.take(record, epoch, now);
        if (held == null) {
            window.keep(record);
        } else {
            held.record = record;
        }
        return held;
    }

    /** Gives a lease to a client in another process. Its message stays in memory only if there is room. */
    void lend(Held held, long deadline) {
        window.keep(requireNonNull(held.record));
        held.record = null;
        partition.sendAway(held, deadline);
    }

    /** The first of the messages that wait behind a lease for its key, as far as they are in memory. */
    List<LogRecord> waitingBehind(Held leader, int max) {
        return Arrays.stream(partition.runs.waitingBehind(leader, max))
                .mapToObj(window::kept)
                .takeWhile(Objects::nonNull)
                .toList();
    }

    /** Ends or renews the leases that are due, and sends the dead letters that wait. */
    void wake(long now) {
        moveDying(now);
        for (Held held = partition.overdue(now); held != null; held = partition.overdue(now)) {
            if (held.giveUp != null) {
                move(held, now);
            } else if (!consumption.local.renew(held, now)) {
                partition.settle(held, Outcome.leaseEnded(now));
                moveDying(now);
            }
        }
        window.skipUnowed(partition::owes);
    }

    /** Stores the progress now and then, and never waits for it. */
    void tick() {
        if (--ticksToWait <= 0 && partition.isChanged() && stored.isDone()) {
            store();
        }
        node.ledger.tidy(partition.slot);
    }

    /** Runs an action once the progress is stored, however many ticks that takes; or never, if this closes first. */
    void storeAndThen(Runnable action) {
        awaitingStore.add(action);
        store();
    }

    /** Stores the progress for the next owner, and closes. Completes when that has succeeded, or its failure is logged. */
    CompletableFuture<?> handOver() {
        CompletableFuture<Long> last =
                node.ledger.store(partition.slot, epoch, progress(true).encode());
        close();
        return last.exceptionally(failure -> {
            log("its progress cannot be stored, so the next owner may deliver again what was acked here. "
                    + Failures.of(failure).getMessage());
            return NONE;
        });
    }

    Progress progress(boolean clean) {
        Moment at = Moment.of(node.clock);
        Stream<Started> lent = partition.leases().stream()
                .filter(held -> held.away && held.giveUp == null)
                .map(held -> new Started(held.ticket.offset(), held.startedAt));
        Started first = Stream.concat(lent, consumption.local.started(partition).stream())
                .min(comparingLong(Started::atMillis).thenComparingLong(Started::offset))
                .orElse(new Started(NONE, at.now()));
        return partition.progress(
                at,
                clean,
                new Progress.Hints(partition.troubles().blockedKeys(), first.offset(), at.toWall(first.atMillis())));
    }

    void close() {
        open = false;
        feed.close();
        partition.loans().forEach(Loan::leaveStream);
    }

    /** After a failure, the next tick tries again. */
    private void store() {
        ByteString progress = progress(false).encode();
        partition.markStored();
        ticksToWait = progress.size() / STORED_BYTES_PER_TICK;
        feed.hold(progress.size() > MAX_PROGRESS_BYTES);
        List<Runnable> actions = List.copyOf(awaitingStore);
        awaitingStore.clear();
        stored = node.ledger.store(partition.slot, epoch, progress).whenComplete((offset, failure) -> {
            if (failure != null) {
                submit(() -> {
                    warn("its progress cannot be stored. "
                            + Failures.of(failure).getMessage());
                    partition.markChanged();
                    awaitingStore.addAll(actions);
                });
            } else if (!actions.isEmpty()) {
                submit(() -> actions.forEach(Runnable::run));
            }
        });
    }

    private void ended(Held held, Outcome outcome) {
        consumption.ended(held, outcome);
        if (outcome.kind() == Outcome.Kind.ACK || outcome.kind() == Outcome.Kind.DUPLICATE) {
            window.forget(held.ticket.offset());
        } else if (held.record != null) {
            window.keep(held.record);
        }
    }

    private void moveDying(long now) {
        for (Held held = partition.dying.poll(); held != null; held = partition.dying.poll()) {
            if (held.equals(partition.leaseOn(held.ticket.offset()))) {
                move(held, now);
            }
        }
    }

    /** The lease lasts until the letter is durable. Its outcome is an order, since the slot may have moved by then. */
    private void move(Held held, long now) {
        held.moving = true;
        partition.sendAway(held, now + MOVE_MILLIS);
        LogRecord known = held.record;
        Slot slot = partition.slot;
        String reason = requireNonNull(held.giveUp);
        window.forget(held.ticket.offset());
        Supplier<LogRecord> original = () -> known != null
                ? known
                : node.readers
                        .find(consumption.topic, slot.partition(), held.ticket.offset())
                        .orElseThrow(() -> new BrokerException(Code.NOT_FOUND, "Kafka no longer has the message."));
        consumption.awaitMove(
                held.size,
                node.deadLetters
                        .publish(consumption.entry().settings(), slot, original, held.lease.attempt(), reason)
                        .handle((ids, failure) -> {
                            if (failure == null) {
                                return Order.of(slot, Order.Kind.MOVED, held.ticket);
                            }
                            submit(() -> warn("a message stays, because it cannot be dead-lettered. "
                                    + Failures.of(failure).getMessage()));
                            return new Order(slot, Order.Kind.UNMOVED, List.of(held.ticket), 0, reason);
                        }));
    }

    private void arrive(Page page, LogPosition next) {
        if (continuesTheLog(page)) {
            partition.extendTo(next);
            sift(page, window::add, feed::consumed);
        }
    }

    /** If a record has taken the place of a lost one, nothing more is read until the next generation. */
    private boolean continuesTheLog(Page page) {
        for (LogRecord record : page.records()) {
            if (!truncated && (record.offset() < page.from() || partition.end().isContradictedBy(record))) {
                truncated = true;
                feed.close();
                repair(record.offset());
            }
        }
        return !truncated;
    }

    private void repair(long offset) {
        SubscriptionEntry entry = consumption.entry();
        var unused = CompletableFuture.runAsync(
                        () -> node.truncations.repair(
                                entry, consumption.topic, partition.slot.partition(), offset, Moment.of(node.clock)),
                        node.calls.threads)
                .whenComplete((done, failure) -> {
                    if (failure != null) {
                        tryAgain("Kafka has lost messages, and it cannot go back yet. ", failure, () -> repair(offset));
                    }
                });
    }

    private void tryAgain(String problem, Throwable failure, Runnable retry) {
        CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, this::submit).execute(() -> {
            warn(problem + Failures.of(failure).getMessage());
            retry.run();
        });
    }

    private void read(long offset) {
        if (!reading) {
            reading = true;
            var unused = CompletableFuture.supplyAsync(
                            () -> node.readers.read(consumption.topic, partition.slot.partition(), offset),
                            node.calls.threads)
                    .whenComplete((page, failure) -> {
                        if (failure == null) {
                            submit(() -> readAgain(page));
                        } else {
                            tryAgain("a message cannot be read. ", failure, () -> reading = false);
                        }
                    });
        }
    }

    private void readAgain(Page page) {
        if (continuesTheLog(page)) {
            reading = false;
            List<LogRecord> wanted = new ArrayList<>();
            sift(page, wanted::add, unwanted -> {});
            window.keepAll(wanted);
        }
    }

    /** Drops what a page shows to be missing or not ours, and sorts its records by whether they are still wanted. */
    private void sift(Page page, Consumer<LogRecord> wanted, Consumer<LogRecord> unwanted) {
        long expected = page.from();
        for (LogRecord record : page.records()) {
            missing(expected, record.offset());
            expected = record.offset() + 1;
            if (!partition.owes(record.offset())) {
                unwanted.accept(record);
            } else if (consumption.entry().receives(record)) {
                wanted.accept(record);
            } else {
                partition.skip(record.offset());
                unwanted.accept(record);
            }
        }
        missing(expected, page.to());
    }

    private void missing(long from, long to) {
        long gone = from < to ? partition.expire(from, to) : 0;
        if (gone > 0) {
            warn("Kafka has no record at " + gone + " unacked offset(s) from " + from
                    + " on, which count as expired. Let only Serai write or delete there.");
        }
    }

    private void warn(String what) {
        if (warnings.allows(node.clock.elapsedMillis())) {
            log(what);
        }
    }

    private void log(String what) {
        LOG.warn("In {}, at {}, {}", consumption.entry().name(), feed.partition, what);
    }

    private void submit(Runnable action) {
        consumption.submit(() -> {
            if (open) {
                action.run();
            }
        });
    }
}
