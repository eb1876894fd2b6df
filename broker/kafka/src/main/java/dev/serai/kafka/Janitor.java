package dev.serai.kafka;

import static dev.serai.broker.subscription.OffsetSet.NONE;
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
        final Map<TopicPartition, Long> floors = new HashMap<>();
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
                    tend(catalog, topic, node.cluster.ends(topic), at, agreedWall, notes);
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
            Catalog catalog, TopicEntry topic, ImmutableLongArray ends, Moment at, long agreedWall, Notes notes) {
        boolean trusted = at.now() >= trustedFrom;
        List<SubscriptionEntry> subscriptions = catalog.attachedTo(topic).toList();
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
                                entry, node.cluster.since(topic, agreedWall - period.toMillis(), ends), period, at));
            }
        }
        catalog.snapshotsOf(topic)
                .forEach(snapshot -> Arrays.setAll(
                        floors,
                        p -> Math.min(
                                floors[p],
                                Progress.startingWith(snapshot.backlog(p), Totals.ZERO)
                                        .floor())));
        IntStream.range(0, floors.length).forEach(p -> notes.floors.put(topic.partition(p), floors[p]));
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
                Partition folded = fold(entry, partition, at, true);
                Failures.await(node.ledger.store(
                        slot,
                        epoch,
                        folded.progress(at, folded.wasClean(), folded.storedHints())
                                .encode()));
            }
        }
        return view.settled() ? Progress.decode(view.progress()).floor() : 0;
    }

    /** What the owner of an {@code abandoned} slot had in flight is so no longer. */
    private Partition fold(SubscriptionEntry entry, int number, Moment at, boolean abandoned) {
        Ledger.View view = node.ledger.view(entry, number);
        Partition partition = new Partition(
                entry.slot(number), entry.settings(), Progress.decode(view.progress()), at, Partition.Observer.NOBODY);
        if (abandoned) {
            partition.recover(at.now());
        }
        partition.fold(view.orders(), at.now());
        return partition;
    }

    private void expire(SubscriptionEntry entry, ImmutableLongArray horizons, Duration period, Moment at) {
        Set<String> neighbours = node.ledger.neighbours().keySet();
        long expired = 0;
        for (int p = 0; p < entry.partitions(); p++) {
            String owner = node.ledger.view(entry, p).owner();
            Partition partition = fold(entry, p, at, !node.cluster.node.equals(owner) && !neighbours.contains(owner));
            long gone = partition.expireBelow(horizons.get(p), at.now());
            // Only an owner knows what is in flight now, so it is also told of what this copy has spared.
            if (gone > 0 || partition.backlog().needsAny(0, horizons.get(p) - 1)) {
                Failures.await(node.ledger.post(Order.of(entry.slot(p), Order.Kind.EXPIRE, horizons.get(p))));
                expired += gone;
            }
        }
        if (expired > 0) {
            LOG.warn("{} message(s) of {} expired unacked, at its retention of {}.", expired, entry.name(), period);
        }
    }

    private void trim(Notes notes) {
        trimmed.keySet().retainAll(notes.floors.keySet());
        Map<TopicPartition, Long> floors = new HashMap<>();
        notes.floors.forEach((partition, floor) -> {
            long agreed = Math.min(floor, last.floors.getOrDefault(partition, 0L));
            if (agreed > trimmed.getOrDefault(partition, 0L)) {
                floors.put(partition, agreed);
            }
        });
        node.cluster.trim(floors);
        trimmed.putAll(floors);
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
