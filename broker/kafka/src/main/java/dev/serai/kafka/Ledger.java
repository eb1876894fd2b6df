package dev.serai.kafka;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.protobuf.ByteString;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.jspecify.annotations.Nullable;

/**
 * The progress of every subscription, in a compacted topic that every node follows.
 *
 * <p>A node owns a {@link Slot} while its claim is the latest, and the claim's offset is its epoch. Each epoch writes its
 * {@link Progress} under a key of its own, and the highest epoch counts. So a former owner cannot overwrite its
 * successor, before compaction or after, and writing takes no transaction.
 */
final class Ledger implements AutoCloseable {

    private static final String CLAIM = "claim/";
    private static final String PROGRESS = "progress/";
    private static final String ORDER = "order/";
    private static final String NODE = "node/";
    private static final Splitter PATH = Splitter.on('/');

    /**
     * A slot at one point of the ledger.
     *
     * @param epoch that of the latest claim, if there is one
     * @param settled whether the progress is that claim's, so that no owner can ever start from an older one
     * @param orders by their offsets, some of which the progress may have taken in
     */
    record View(
            long epoch,
            @Nullable String owner,
            boolean settled,
            ByteString progress,
            NavigableMap<Long, Order> orders) {

        boolean hasPendingWork() {
            return !settled || orders.higherKey(Progress.foldedIn(progress)) != null;
        }
    }

    private record Pending(String key, Order order) {}

    private static final class Account {
        final NavigableMap<Long, ByteString> progress = new TreeMap<>();
        final NavigableMap<Long, Pending> orders = new TreeMap<>();
        long epoch = NONE;

        @Nullable
        String owner;
    }

    private final Cluster cluster;
    private final Tail tail;
    private final LateProducer producer;

    /** Sending may block, which the delivering thread must not. */
    private final Batcher<Runnable> sends;

    private final Map<Slot, Account> accounts = new HashMap<>();
    private final Map<String, Tail.Row> nodes = new HashMap<>();
    private final AtomicLong orders = new AtomicLong();
    private Consumer<Slot> listener = slot -> {};

    Ledger(Cluster cluster, Executor threads) {
        this.cluster = cluster;
        // A row is deleted only once a later one has made it void, so a deletion that is missed changes nothing.
        tail = new Tail(cluster, cluster.ledgerTopic, this::apply);
        producer = new LateProducer(
                cluster, "ledger", Map.of("batch.size", 16 << 10, "max.in.flight.requests.per.connection", 5));
        sends = new Batcher<>(threads, tasks -> tasks.forEach(Runnable::run));
    }

    /** The listener hears of each claim and order, and must not block. */
    void start(Consumer<Slot> listener) {
        this.listener = listener;
        tail.start();
    }

    void catchUp() {
        tail.catchUp(IsolationLevel.READ_UNCOMMITTED);
    }

    /** Takes slots from whoever has them, and returns their new epochs once all before those has been read. It blocks. */
    Map<Slot, Long> claim(Collection<Slot> slots) {
        ByteString owner = new Wire.Out().text(cluster.node).done();
        Map<Slot, CompletableFuture<Long>> claims = Maps.toMap(slots, slot -> send(CLAIM + slot, owner));
        Map<Slot, Long> epochs = Map.copyOf(Maps.transformValues(claims, Failures::await));
        tail.awaitPosition(Collections.max(epochs.values()) + 1);
        return epochs;
    }

    CompletableFuture<Long> store(Slot slot, long epoch, ByteString progress) {
        return send(PROGRESS + slot + "/" + epoch, progress);
    }

    CompletableFuture<Long> post(Order order) {
        return send(ORDER + order.slot() + "/" + cluster.node + "-" + orders.incrementAndGet(), order.encode());
    }

    /** Tells the others that this node is alive, with these consumers; or with none, that it has nothing to say. */
    CompletableFuture<Long> announce(List<Presence> presences) {
        return send(NODE + cluster.node, presences.isEmpty() ? null : Presence.encode(presences));
    }

    /** The time by Kafka's own clock, which it stamps on the deletion of a row that never exists. It blocks. */
    long kafkaMillis() {
        return Failures.await(append(NODE + "clock", null)).timestamp();
    }

    synchronized View view(SubscriptionEntry subscription, int partition) {
        Account account = accountOf(subscription.slot(partition));
        Map.Entry<Long, ByteString> newest = account.progress.lastEntry();
        return new View(
                account.epoch,
                account.owner,
                account.epoch == (newest == null ? NONE : newest.getKey()),
                newest == null ? subscription.starts().get(partition) : newest.getValue(),
                new TreeMap<>(Maps.transformValues(account.orders, Pending::order)));
    }

    /** A copy of each partition of a subscription, with its pending orders applied. */
    List<Partition> partitions(SubscriptionEntry subscription, Moment at) {
        return IntStream.range(0, subscription.partitions())
                .mapToObj(number -> partition(subscription, number, at, false))
                .toList();
    }

    /** What the owner of an {@code abandoned} slot had in flight is so no longer. */
    Partition partition(SubscriptionEntry subscription, int number, Moment at, boolean abandoned) {
        View view = view(subscription, number);
        Partition partition = new Partition(
                subscription.slot(number),
                subscription.settings(),
                Progress.decode(view.progress()),
                at,
                Partition.Observer.NOBODY);
        if (abandoned) {
            partition.recover(at.now());
        }
        partition.fold(view.orders(), at.now());
        return partition;
    }

    synchronized long epoch(Slot slot) {
        return accountOf(slot).epoch;
    }

    synchronized NavigableMap<Long, Order> ordersAfter(Slot slot, long offset) {
        return new TreeMap<>(Maps.transformValues(accountOf(slot).orders.tailMap(offset, false), Pending::order));
    }

    /** The other nodes that have been heard from within a session's timeout. This serves reports alone. */
    synchronized Map<String, List<Presence>> neighbours() {
        long since =
                System.currentTimeMillis() - cluster.address.sessionTimeout().toMillis();
        Map<String, List<Presence>> alive = new HashMap<>();
        nodes.forEach((node, row) -> {
            if (row.timestamp() >= since && !node.equals(cluster.node)) {
                alive.put(node, Presence.decode(requireNonNull(row.value())));
            }
        });
        return alive;
    }

    /** Deletes the rows that a slot's settled progress has made needless. */
    synchronized void tidy(Slot slot) {
        Account account = accountOf(slot);
        ByteString settled = account.progress.get(account.epoch);
        if (settled != null) {
            erase(
                    slot,
                    account.progress.headMap(account.epoch, false),
                    account.orders.headMap(Progress.foldedIn(settled), true));
        }
    }

    /** Deletes what no subscription can use any more, and the traces of nodes that died long ago. */
    synchronized void sweep(Catalog catalog) {
        for (Slot slot : List.copyOf(accounts.keySet())) {
            if (catalog.hasRetired(slot)) {
                Account account = requireNonNull(accounts.remove(slot));
                erase(slot, account.progress, account.orders);
                erase(CLAIM + slot);
            }
        }
        long longAgo = System.currentTimeMillis() - Duration.ofHours(1).toMillis();
        nodes.values().stream().filter(row -> row.timestamp() < longAgo).forEach(row -> erase(row.key()));
    }

    @Override
    public void close() {
        producer.close(Duration.ZERO);
        tail.close();
    }

    private Account accountOf(Slot slot) {
        return Objects.requireNonNullElseGet(accounts.get(slot), Account::new);
    }

    private void erase(Slot slot, Map<Long, ByteString> progress, Map<Long, Pending> taken) {
        progress.keySet().forEach(epoch -> erase(PROGRESS + slot + "/" + epoch));
        taken.values().forEach(pending -> erase(pending.key()));
        progress.clear();
        taken.clear();
    }

    /** If it fails, another node deletes the row, or this one after its next start. */
    private void erase(String key) {
        var unused = send(key, null);
    }

    private CompletableFuture<Long> send(String key, @Nullable ByteString value) {
        return append(key, value).thenApply(RecordMetadata::offset);
    }

    private CompletableFuture<RecordMetadata> append(String key, @Nullable ByteString value) {
        CompletableFuture<RecordMetadata> stored = new CompletableFuture<>();
        sends.add(() -> {
            try {
                var unused = producer.send(Clients.record(cluster.ledgerTopic, key, value), (place, failure) -> {
                    if (failure == null) {
                        stored.complete(place);
                    } else {
                        stored.completeExceptionally(failure);
                    }
                });
            } catch (RuntimeException e) {
                stored.completeExceptionally(e);
            }
        });
        return stored;
    }

    private synchronized void apply(Collection<Tail.Row> rows) {
        for (Tail.Row row : rows) {
            List<String> path = PATH.splitToList(row.key());
            if (row.key().startsWith(NODE)) {
                nodes.compute(path.get(1), (node, old) -> row.value() == null ? null : row);
            } else {
                apply(
                        new Slot(
                                Long.parseLong(path.get(1)),
                                Long.parseLong(path.get(2)),
                                Integer.parseInt(path.get(3))),
                        row,
                        path.get(path.size() - 1));
            }
        }
    }

    private void apply(Slot slot, Tail.Row row, String suffix) {
        ByteString value = row.value();
        Account account = value == null ? accountOf(slot) : accounts.computeIfAbsent(slot, unused -> new Account());
        if (row.key().startsWith(PROGRESS)) {
            account.progress.compute(Long.parseLong(suffix), (epoch, old) -> value);
        } else if (row.key().startsWith(CLAIM) && value == null) {
            accounts.remove(slot);
        } else if (row.key().startsWith(CLAIM)) {
            account.epoch = row.offset();
            account.owner = new Wire.In(requireNonNull(value)).text();
            listener.accept(slot);
        } else if (value == null) {
            // Orders are deleted oldest first, so the search is short.
            Iterables.tryFind(
                            account.orders.entrySet(),
                            entry -> entry.getValue().key().equals(row.key()))
                    .toJavaUtil()
                    .map(Map.Entry::getKey)
                    .ifPresent(account.orders::remove);
        } else {
            account.orders.put(row.offset(), new Pending(row.key(), Order.decode(slot, value)));
            listener.accept(slot);
        }
    }
}
