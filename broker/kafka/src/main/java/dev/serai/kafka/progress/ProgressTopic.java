package dev.serai.kafka.progress;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import dev.serai.broker.internal.delivery.ConsumerSummary;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.partition.PartitionRecovery;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.kafka.catalog.KafkaCatalog;
import dev.serai.kafka.client.CompactedTopicReader;
import dev.serai.kafka.client.KafkaClients;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.client.LazyProducer;
import dev.serai.kafka.concurrent.Batcher;
import dev.serai.kafka.record.NodeConsumers;
import dev.serai.kafka.record.PartitionProgress;
import dev.serai.kafka.record.PostedCommand;
import dev.serai.kafka.record.RecordFormat;
import dev.serai.kafka.record.SubscriptionEntry;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.jspecify.annotations.Nullable;

/**
 * The progress of every subscription, in a compacted topic that every node reads. Its name in Kafka ends in "ledger".
 *
 * <p>A node owns a subscription's partition while its claim is the latest, and the claim's offset is its epoch. Each
 * epoch writes its {@link PartitionProgress} under a key of its own, and the highest epoch counts. So a former owner
 * cannot overwrite its successor, before compaction or after, and writing takes no transaction.
 */
public final class ProgressTopic implements AutoCloseable {

    // These prefixes of keys are stored in Kafka, so they must not change.
    private static final String CLAIM = "claim/";
    private static final String PROGRESS = "progress/";
    private static final String COMMAND = "order/";
    private static final String NODE = "node/";
    private static final int MAX_PROGRESS_BYTES = 2 << 20;

    private static final Splitter PATH = Splitter.on('/');

    /**
     * What this topic has said of one partition so far.
     *
     * @param epoch that of the latest claim, if there is one
     * @param ownerHasStored whether the progress was stored under that claim, so that no owner can ever start from an
     *     older one
     * @param commands by their offsets, some of which the progress may include already
     */
    public record View(
            long epoch,
            @Nullable String owner,
            boolean ownerHasStored,
            ByteString progress,
            NavigableMap<Long, PostedCommand> commands) {

        /** Whether the owner has yet to store its progress, or to apply a command. */
        public boolean hasPendingWork() {
            return !ownerHasStored || commands.higherKey(PartitionProgress.lastCommandIn(progress)) != null;
        }
    }

    private record Pending(String key, PostedCommand command) {}

    private static final class PartitionRows {
        final NavigableMap<Long, ByteString> progress = new TreeMap<>();
        final NavigableMap<Long, Pending> commands = new TreeMap<>();
        long epoch = NONE;

        @Nullable
        String owner;

        int size() {
            return progress.isEmpty() ? 0 : progress.lastEntry().getValue().size();
        }
    }

    private final KafkaCluster cluster;
    private final CompactedTopicReader reader;
    private final LazyProducer producer;

    /** Sending may block, which the delivering thread must not. */
    private final Batcher<Runnable> sends;

    private final Map<PartitionId, PartitionRows> byPartition = new HashMap<>();
    private final Map<String, CompactedTopicReader.Row> nodes = new HashMap<>();
    private final AtomicLong commandsPosted = new AtomicLong();
    private final MemoryBudget budget;
    private Consumer<PartitionId> listener = id -> {};

    /** The size of the latest progress of all partitions together. */
    private long totalBytes;

    public ProgressTopic(KafkaCluster cluster, MemoryBudget budget, Executor threads) {
        this.budget = budget;
        this.cluster = cluster;
        // A row is deleted only once a later one has superseded it, so a deletion that is missed changes nothing.
        reader = new CompactedTopicReader(cluster, cluster.progressTopic(), this::apply);
        producer = new LazyProducer(
                cluster, "progress", Map.of("batch.size", 16 << 10, "max.in.flight.requests.per.connection", 5));
        sends = new Batcher<>(threads, tasks -> tasks.forEach(Runnable::run));
    }

    /** Starts to read the topic. The listener is called for each claim and command, and must not block. */
    public void start(Consumer<PartitionId> listener) {
        this.listener = listener;
        reader.start();
    }

    /** Waits until this node has read all that the topic holds now. */
    public void catchUp() {
        reader.catchUp(IsolationLevel.READ_UNCOMMITTED);
    }

    /**
     * Takes partitions from whoever has them, and returns their new epochs once all before those has been read. It
     * blocks.
     */
    public Map<PartitionId, Long> claim(Collection<PartitionId> partitions) {
        ByteString owner = new RecordFormat.Out().text(cluster.nodeId()).done();
        Map<PartitionId, CompletableFuture<Long>> claims = Maps.toMap(partitions, id -> send(CLAIM + path(id), owner));
        Map<PartitionId, Long> epochs = Map.copyOf(Maps.transformValues(claims, KafkaFailures::await));
        reader.awaitPosition(Collections.max(epochs.values()) + 1);
        return epochs;
    }

    /** Writes the progress of a partition under an owner's epoch. The result is the row's offset. */
    public CompletableFuture<Long> store(PartitionId id, long epoch, ByteString progress) {
        return send(PROGRESS + path(id) + "/" + epoch, progress);
    }

    /**
     * Whether a partition with a progress of this size may read further messages, any of which could fail. Every node holds
     * all progress in memory. So once that is a quarter of the memory budget, those partitions stop whose failing messages
     * take more than an equal part of it.
     */
    public synchronized boolean mayGrow(int bytes, int historyBytes) {
        long limit = budget.capacity() / 4;
        return bytes <= MAX_PROGRESS_BYTES
                && (totalBytes <= limit || (long) historyBytes * byPartition.size() <= limit);
    }

    /** The size of a partition's latest progress, or zero if it has none. */
    public synchronized int sizeOf(PartitionId id) {
        return rowsOf(id).size();
    }

    /** Writes a command for a partition's owner. The result is the row's offset. */
    public CompletableFuture<Long> post(PostedCommand command) {
        return send(
                COMMAND + path(command.partition()) + "/" + cluster.nodeId() + "-" + commandsPosted.incrementAndGet(),
                command.encode());
    }

    /**
     * Writes the row by which other nodes know that this one is alive and has these consumers. With none, it deletes
     * the row.
     */
    public CompletableFuture<Long> reportConsumers(NodeConsumers consumers) {
        return send(NODE + cluster.nodeId(), consumers.bySubscription().isEmpty() ? null : consumers.encode());
    }

    /** The time by Kafka's own clock, which it stamps on the deletion of a row that never exists. It blocks. */
    public long kafkaMillis() {
        return KafkaFailures.await(append(NODE + "clock", null)).timestamp();
    }

    /** What this node has read of one partition. */
    public synchronized View view(SubscriptionEntry subscription, int partition) {
        PartitionRows known = rowsOf(subscription.partitionId(partition));
        Map.Entry<Long, ByteString> newest = known.progress.lastEntry();
        return new View(
                known.epoch,
                known.owner,
                known.epoch == (newest == null ? NONE : newest.getKey()),
                newest == null ? subscription.starts().get(partition) : newest.getValue(),
                new TreeMap<>(Maps.transformValues(known.commands, Pending::command)));
    }

    /** A copy of each partition of a subscription, with its pending commands applied. */
    public List<KafkaPartition> partitions(SubscriptionEntry subscription, ClockReading at) {
        return IntStream.range(0, subscription.partitions())
                .mapToObj(number -> partition(subscription, number, at, false))
                .toList();
    }

    /** A copy of one partition. If it is {@code abandoned}, what its owner had in flight is so no longer. */
    public KafkaPartition partition(SubscriptionEntry subscription, int number, ClockReading at, boolean abandoned) {
        View view = view(subscription, number);
        KafkaPartition partition =
                KafkaPartition.copy(subscription, number, PartitionProgress.decode(view.progress()), at);
        if (abandoned) {
            PartitionRecovery.afterCrashWithoutWarning(partition.leases(), at.elapsed());
        }
        partition.applyNew(view.commands(), at.elapsed());
        return partition;
    }

    /** The epoch of a partition's latest claim, if it has one. */
    public synchronized long epoch(PartitionId id) {
        return rowsOf(id).epoch;
    }

    /** A partition's commands that lie after an offset of this topic, by their offsets. */
    public synchronized NavigableMap<Long, PostedCommand> commandsAfter(PartitionId id, long offset) {
        return new TreeMap<>(Maps.transformValues(rowsOf(id).commands.tailMap(offset, false), Pending::command));
    }

    /** The other nodes that have been heard from within a session's timeout. */
    public synchronized Map<String, NodeConsumers> otherLiveNodes() {
        long since = System.currentTimeMillis() - cluster.sessionTimeout().toMillis();
        Map<String, NodeConsumers> alive = new HashMap<>();
        nodes.forEach((node, row) -> {
            if (row.timestamp() >= since && !node.equals(cluster.nodeId())) {
                alive.put(node, NodeConsumers.decode(requireNonNull(row.value())));
            }
        });
        return alive;
    }

    /** The ids of the subscriptions for which a live node of release 0.1.0 has an active consumer. */
    public Set<Long> consumedByOlderNodes() {
        return otherLiveNodes().values().stream()
                .filter(node -> !node.inNodeGroup())
                .flatMap(node -> Maps.filterValues(node.bySubscription(), ConsumerSummary::active).keySet().stream())
                .collect(Collectors.toSet());
    }

    /** Deletes the rows that the stored progress of a partition's latest owner has made needless. */
    public synchronized void deleteSuperseded(PartitionId id) {
        PartitionRows known = rowsOf(id);
        ByteString latest = known.progress.get(known.epoch);
        if (latest != null) {
            delete(
                    id,
                    known.progress.headMap(known.epoch, false),
                    known.commands.headMap(PartitionProgress.lastCommandIn(latest), true));
        }
    }

    /** Deletes what no subscription can use any more, and the rows of nodes that died long ago. */
    public synchronized void deleteObsolete(KafkaCatalog catalog) {
        for (PartitionId id : List.copyOf(byPartition.keySet())) {
            if (catalog.isObsolete(id)) {
                PartitionRows known = forget(id);
                delete(id, known.progress, known.commands);
                delete(CLAIM + path(id));
            }
        }
        long longAgo = System.currentTimeMillis() - Duration.ofHours(1).toMillis();
        nodes.values().stream().filter(row -> row.timestamp() < longAgo).forEach(row -> delete(row.key()));
    }

    @Override
    public void close() {
        producer.close(Duration.ZERO);
        reader.close();
    }

    private static String path(PartitionId id) {
        return id.subscription() + "/" + id.generation() + "/" + id.number();
    }

    private PartitionRows rowsOf(PartitionId id) {
        return Objects.requireNonNullElseGet(byPartition.get(id), PartitionRows::new);
    }

    @CanIgnoreReturnValue
    private PartitionRows forget(PartitionId id) {
        PartitionRows known = rowsOf(id);
        byPartition.remove(id);
        totalBytes -= known.size();
        return known;
    }

    private void delete(PartitionId id, Map<Long, ByteString> progress, Map<Long, Pending> taken) {
        progress.keySet().forEach(epoch -> delete(PROGRESS + path(id) + "/" + epoch));
        taken.values().forEach(pending -> delete(pending.key()));
        progress.clear();
        taken.clear();
    }

    /** If it fails, another node deletes the row, or this one after its next start. */
    private void delete(String key) {
        var unused = send(key, null);
    }

    private CompletableFuture<Long> send(String key, @Nullable ByteString value) {
        return append(key, value).thenApply(RecordMetadata::offset);
    }

    private CompletableFuture<RecordMetadata> append(String key, @Nullable ByteString value) {
        CompletableFuture<RecordMetadata> stored = new CompletableFuture<>();
        sends.add(() -> {
            try {
                producer.send(KafkaClients.record(cluster.progressTopic(), key, value), (metadata, failure) -> {
                    if (failure == null) {
                        stored.complete(metadata);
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

    private synchronized void apply(Collection<CompactedTopicReader.Row> rows) {
        for (CompactedTopicReader.Row row : rows) {
            List<String> path = PATH.splitToList(row.key());
            if (row.key().startsWith(NODE)) {
                nodes.compute(path.get(1), (node, old) -> row.value() == null ? null : row);
            } else {
                apply(
                        new PartitionId(
                                Long.parseLong(path.get(1)),
                                Long.parseLong(path.get(2)),
                                Integer.parseInt(path.get(3))),
                        row,
                        path.get(path.size() - 1));
            }
        }
    }

    private void apply(PartitionId id, CompactedTopicReader.Row row, String suffix) {
        ByteString value = row.value();
        PartitionRows known =
                value == null ? rowsOf(id) : byPartition.computeIfAbsent(id, unused -> new PartitionRows());
        if (row.key().startsWith(PROGRESS)) {
            totalBytes -= known.size();
            known.progress.compute(Long.parseLong(suffix), (epoch, old) -> value);
            totalBytes += known.size();
            if (cluster.nodeId().equals(known.owner)) {
                deleteSuperseded(id);
            }
        } else if (row.key().startsWith(CLAIM) && value == null) {
            forget(id);
        } else if (row.key().startsWith(CLAIM)) {
            known.epoch = row.offset();
            known.owner = new RecordFormat.In(requireNonNull(value)).text();
            listener.accept(id);
        } else if (value == null) {
            // Commands are deleted oldest first, so the search is short.
            Iterables.tryFind(
                            known.commands.entrySet(),
                            entry -> entry.getValue().key().equals(row.key()))
                    .toJavaUtil()
                    .map(Map.Entry::getKey)
                    .ifPresent(known.commands::remove);
        } else {
            known.commands.put(row.offset(), new Pending(row.key(), PostedCommand.decode(id, value)));
            listener.accept(id);
        }
    }
}
