package dev.serai.kafka;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static java.util.Objects.requireNonNull;

import com.google.common.primitives.ImmutableLongArray;
import com.google.protobuf.util.Timestamps;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does what Kafka's retention would, by Pub/Sub's rules: expires old messages, trims what nothing needs, and deletes
 * what is left of deleted resources. Every node has one, and all that it does may be done twice.
 *
 * <p>It trims only what two passes in a row found needless, which leaves time for a seek or a new subscription that was
 * being worked out to be committed. And nothing is old until both this node's clock and Kafka's say so.
 */
final class Janitor {

    private static final Logger LOG = LoggerFactory.getLogger(Janitor.class);

    private static final long PASS_MILLIS = 60_000;

    /** After a start or a jump of the clock, consumers get this long before anything expires. */
    private static final long GRACE_MILLIS = Duration.ofHours(1).toMillis();

    private static final long CLOCK_JUMP_MILLIS = 60_000;

    /** What one pass leaves for the next. */
    private static final class Notes {
        final Map<TopicPartition, LogPosition> floors = new HashMap<>();
        final Map<Slot, List<Long>> stalled = new HashMap<>();
        final Set<Long> unused = new HashSet<>();
    }

    private final Node node;
    private final Leftovers leftovers;
    private final Map<TopicPartition, Long> trimmed = new HashMap<>();
    private Notes last = new Notes();
    private long dueAt;
    private long trustedFrom;
    private long wallMinusElapsed;

    Janitor(Node node) {
        this.node = node;
        leftovers = new Leftovers(node.cluster, node.topology);
        Moment at = Moment.of(node.clock);
        dueAt = at.now() + PASS_MILLIS;
        trustedFrom = at.now() + GRACE_MILLIS;
        wallMinusElapsed = at.wall() - at.now();
    }

    void workIfDue() {
        Moment at = Moment.of(node.clock);
        if (at.now() < dueAt) {
            return;
        }
        long jump = at.wall() - at.now() - wallMinusElapsed;
        wallMinusElapsed += jump;
        if (Math.abs(jump) > CLOCK_JUMP_MILLIS) {
            LOG.warn("The clock jumped by {}. This node will expire no message for an hour.", Duration.ofMillis(jump));
            trustedFrom = at.now() + GRACE_MILLIS;
        }
        Notes notes = new Notes();
        attempt("Kafka", () -> pass(at, notes));
        last = notes;
        // From its end, so that a slow pass does not shorten the time between two.
        dueAt = node.clock.elapsedMillis() + PASS_MILLIS;
    }

    private void pass(Moment at, Notes notes) {
        Catalog catalog = node.topology.current();
        node.ledger.catchUp();
        node.ledger.sweep(catalog);
        long agreedWall = at.now() >= trustedFrom ? Math.min(at.wall(), node.ledger.kafkaMillis()) : 0;
        for (TopicEntry topic : catalog.storedTopics()) {
            attempt(topic.log(), () -> {
                if (isUsed(catalog, topic)) {
                    tend(catalog, topic, node.cluster.endPositions(topic), at, agreedWall, notes);
                } else if (notes.unused.add(topic.id()) && last.unused.contains(topic.id())) {
                    node.cluster.delete(topic.log());
                    Failures.await(node.topology.edit(draft -> draft.catalog.forget(topic)));
                }
            });
        }
        attempt("some partitions", () -> trim(notes));
        attempt("unfinished topics", leftovers::remove);
        if (at.now() >= trustedFrom) {
            expireSnapshots(catalog, agreedWall);
        }
    }

    /** A step that fails must not keep the others from their turn. */
    private void attempt(String where, Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            if (!node.loop.isClosed()) {
                LOG.warn(
                        "The clearing of {} failed, and will be tried again. {}",
                        where,
                        Failures.of(e).getMessage());
            }
        }
    }

    private static boolean isUsed(Catalog catalog, TopicEntry topic) {
        return !topic.deleted()
                || catalog.subscriptionsOf(topic).findAny().isPresent()
                || catalog.snapshotsOf(topic).findAny().isPresent();
    }

    private void tend(
            Catalog catalog, TopicEntry topic, List<LogPosition> logEnds, Moment at, long agreedWall, Notes notes) {
        List<SubscriptionEntry> subscriptions = catalog.attachedTo(topic).toList();
        boolean repaired = false;
        for (SubscriptionEntry entry : subscriptions) {
            repaired |= node.truncations.repairIfNeeded(entry, topic, node.ledger.partitions(entry, at), logEnds, at);
        }
        if (repaired) {
            return;
        }
        boolean trusted = at.now() >= trustedFrom;
        ImmutableLongArray ends = LogPosition.offsets(logEnds);
        long[] floors = trusted || !Retention.keepsAcked(topic, subscriptions)
                ? Retention.floors(node.cluster, topic, subscriptions, ends, agreedWall)
                        .toArray()
                : new long[topic.partitions()];
        for (SubscriptionEntry entry : subscriptions) {
            long[] owedFrom = IntStream.range(0, topic.partitions())
                    .mapToLong(p -> tend(entry, p, at, notes))
                    .toArray();
            Arrays.setAll(floors, p -> Math.min(floors[p], owedFrom[p]));
            if (trusted && IntStream.range(0, owedFrom.length).anyMatch(p -> owedFrom[p] < ends.get(p))) {
                entry.expiry(topic)
                        .ifPresent(period -> expire(
                                entry,
                                node.cluster.since(topic, agreedWall - period.toMillis(), ends),
                                logEnds,
                                period,
                                at));
            }
        }
        catalog.snapshotsOf(topic)
                .forEach(snapshot -> Arrays.setAll(
                        floors, p -> Math.min(floors[p], snapshot.floor(node.truncations, topic, p, logEnds.get(p)))));
        IntStream.range(0, floors.length)
                .forEach(
                        p -> notes.floors.put(topic.partition(p), logEnds.get(p).at(floors[p])));
    }

    /** Takes in the orders that no owner has since the last pass, and returns the offset from which the slot is owed. */
    private long tend(SubscriptionEntry entry, int partition, Moment at, Notes notes) {
        Slot slot = entry.slot(partition);
        node.ledger.tidy(slot);
        Ledger.View view = node.ledger.view(entry, partition);
        if (view.hasPendingWork()) {
            List<Long> mark = List.of(
                    view.epoch(),
                    Progress.foldedIn(view.progress()),
                    view.orders().isEmpty() ? NONE : view.orders().firstKey());
            notes.stalled.put(slot, mark);
            if (mark.equals(last.stalled.get(slot))) {
                long epoch = requireNonNull(node.ledger.claim(List.of(slot)).get(slot));
                Partition folded = node.ledger.partition(entry, partition, at, true);
                Failures.await(node.ledger.store(
                        slot,
                        epoch,
                        folded.progress(at, folded.wasClean(), folded.storedHints())
                                .encode()));
            }
        }
        return view.settled() ? Progress.decode(view.progress()).floor() : 0;
    }

    private void expire(
            SubscriptionEntry entry, ImmutableLongArray horizons, List<LogPosition> ends, Duration period, Moment at) {
        Set<String> neighbours = node.ledger.neighbours().keySet();
        long expired = 0;
        for (int p = 0; p < entry.partitions(); p++) {
            String owner = node.ledger.view(entry, p).owner();
            Partition partition = node.ledger.partition(
                    entry, p, at, !node.cluster.node.equals(owner) && !neighbours.contains(owner));
            LogPosition horizon = ends.get(p).at(horizons.get(p));
            long gone = partition.expireBelow(horizon, at.now());
            // Only an owner knows what is in flight now, so it is also told of what this copy has spared.
            if (gone > 0 || partition.backlog().needsAny(0, horizon.offset() - 1)) {
                Failures.await(node.ledger.post(Order.expiring(entry.slot(p), horizon)));
                expired += gone;
            }
        }
        if (expired > 0) {
            LOG.warn("{} message(s) of {} expired unacked, at its retention of {}.", expired, entry.name(), period);
        }
    }

    private void trim(Notes notes) {
        trimmed.keySet().retainAll(notes.floors.keySet());
        Map<TopicPartition, LogPosition> floors = new HashMap<>();
        notes.floors.forEach((partition, floor) -> {
            long agreed = Math.min(
                    floor.offset(),
                    last.floors.getOrDefault(partition, LogPosition.START).offset());
            if (agreed > trimmed.getOrDefault(partition, 0L)) {
                floors.put(partition, floor.at(agreed));
            }
        });
        node.cluster
                .trim(floors)
                .forEach(partition -> trimmed.put(
                        partition, requireNonNull(floors.get(partition)).offset()));
    }

    private void expireSnapshots(Catalog catalog, long agreedWall) {
        for (SnapshotEntry snapshot : catalog.snapshots.all()) {
            String name = snapshot.settings().getName();
            if (Timestamps.toMillis(snapshot.settings().getExpireTime()) <= agreedWall) {
                LOG.info("The snapshot {} has expired.", name);
                Failures.await(node.topology.edit(draft -> {
                    if (snapshot.equals(draft.catalog.snapshots.find(name))) {
                        draft.catalog.removeSnapshot(name);
                    }
                }));
            }
        }
    }
}
