package dev.serai.kafka.catalog;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.StateStore;
import dev.serai.kafka.client.CompactedTopicReader;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.client.TransactionalWriter;
import dev.serai.kafka.concurrent.Batcher;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.IsolationLevel;
import org.jspecify.annotations.Nullable;

/**
 * The compacted topic that stores the {@link KafkaCatalog}, which all nodes share. Every node writes it under one
 * transactional id: a writer fences the previous one, reads to the end, and can commit only if no other has fenced it
 * since. So every committed change was made to the latest catalog, and compaction may keep just the last row of each
 * key.
 */
public final class TopologyTopic implements AutoCloseable {

    /** The greatest age of the catalog that a publish uses. */
    private static final Duration RECENT = Duration.ofSeconds(1);

    /**
     * Each commit writes a random id in a row, by which its writer can find out that it succeeded although it seemed to
     * fail. Every node has its own key, so that compaction cannot remove the row after another node's commit.
     */
    private static final String COMMIT_ID = "receipt/";

    /** Longer than any timeout. */
    private static final Duration COMMIT_ID_RETENTION = Duration.ofDays(1);

    private static final int LONGEST_RETRY_MILLIS = 500;
    private static final int LONGEST_EXTRA_PAUSE_MILLIS = 8_000;

    private static final class Edit<T extends @Nullable Object> {
        final CompletableFuture<T> answer = new CompletableFuture<>();
        final Function<CatalogDraft, T> action;

        Edit(Function<CatalogDraft, T> action) {
            this.action = action;
        }

        /** Returns how to answer if the draft is committed. */
        Runnable applyTo(CatalogDraft draft) {
            try {
                T result = action.apply(draft);
                return () -> answer.complete(result);
            } catch (BrokerException refusal) {
                return () -> answer.completeExceptionally(refusal);
            }
        }
    }

    private final KafkaCluster cluster;
    private final BrokerClock clock;
    private final Executor threads;
    private final AtomicBoolean refreshing = new AtomicBoolean();
    private final CompactedTopicReader reader;
    private final TransactionalWriter writer;
    private final Batcher<Edit<?>> edits;
    private final List<BiConsumer<KafkaCatalog, KafkaCatalog>> listeners = new CopyOnWriteArrayList<>();

    /** When each commit id was written, by Kafka's clock. */
    private final Map<String, Long> commitIdTimes = new ConcurrentHashMap<>();

    private volatile KafkaCatalog latest;
    private volatile long currentAtNanos = System.nanoTime() - RECENT.toNanos();
    private volatile boolean closed;

    public TopologyTopic(KafkaCluster cluster, BrokerClock clock, Executor threads) {
        this.cluster = cluster;
        this.clock = clock;
        this.threads = threads;

        latest = new KafkaCatalog(Map.of(), clock);
        reader = new CompactedTopicReader(
                cluster, cluster.topologyTopic(), clock, KafkaCluster.MAX_TIME_BEHIND, this::apply);
        writer = new TransactionalWriter(cluster, cluster.topologyTopic(), cluster.topologyTopic());
        edits = new Batcher<>(threads, this::write);
    }

    public void start() {
        reader.start();
    }

    /**
     * Calls a listener with the catalog before and after each change, before any caller that waits for the change is
     * answered.
     */
    public Broker.Watch listen(BiConsumer<KafkaCatalog, KafkaCatalog> listener) {
        listeners.add(listener);
        return () -> listeners.remove(listener);
    }

    /** The catalog as this node has read it so far. Unlike {@link #current}, this never blocks. */
    public KafkaCatalog latest() {
        return latest;
    }

    /** A catalog with every change that any node had answered when this was called. It blocks. */
    @CanIgnoreReturnValue
    public KafkaCatalog current() {
        long began = System.nanoTime();
        reader.catchUp(IsolationLevel.READ_COMMITTED);
        currentAtNanos = began;
        return latest;
    }

    /** A catalog with every change that was answered a second ago. Steady callers never wait, for it asks Kafka ahead. */
    private KafkaCatalog recent() {
        long age = System.nanoTime() - currentAtNanos;
        if (age >= RECENT.toNanos()) {
            return current();
        }
        if (age >= RECENT.toNanos() / 2 && refreshing.compareAndSet(false, true)) {
            // A failure shows when a caller has to ask for itself.
            var unused = CompletableFuture.runAsync(this::current, threads)
                    .whenComplete((done, failure) -> refreshing.set(false));
        }
        return latest;
    }

    /** Applies a function to a recent catalog. If the function refuses, it is applied again to the current catalog. */
    @CanIgnoreReturnValue
    public <T> T consult(Function<KafkaCatalog, T> question) {
        KafkaCatalog recent = recent();
        try {
            return question.apply(recent);
        } catch (BrokerException perhapsOutdated) {
            return question.apply(current());
        }
    }

    /**
     * Commits a change. The action may run more than once, each time on a new draft. The answer comes on the writing
     * thread.
     */
    public <T extends @Nullable Object> CompletableFuture<T> change(Function<CatalogDraft, T> action) {
        Edit<T> edit = new Edit<>(action);
        edits.add(edit);
        return edit.answer;
    }

    /** A {@link #change} with no result. */
    public CompletableFuture<Void> edit(Consumer<CatalogDraft> action) {
        return this.<@Nullable Void>change(draft -> {
            action.accept(draft);
            return null;
        });
    }

    @Override
    public void close() {
        closed = true;
        writer.close();
        reader.close();
    }

    private void apply(Collection<CompactedTopicReader.Row> changed, boolean whole) {
        KafkaCatalog before = latest;
        Map<String, ByteString> rows = new HashMap<>(whole ? Map.of() : before.rows());
        changed.forEach(row -> rows.compute(row.key(), (key, old) -> row.value()));
        changed.stream()
                .filter(row -> row.key().startsWith(COMMIT_ID))
                .forEach(row -> commitIdTimes.put(row.key(), row.timestamp()));
        commitIdTimes.keySet().retainAll(rows.keySet());
        KafkaCatalog after = new KafkaCatalog(rows, clock);
        latest = after;
        listeners.forEach(listener -> listener.accept(before, after));
    }

    private void write(List<Edit<?>> batch) {
        long deadline = System.nanoTime() + cluster.timeout().toNanos();
        Map<ByteString, List<Runnable>> tried = new HashMap<>();
        for (int wait = 20; ; wait = Math.min(2 * wait, LONGEST_RETRY_MILLIS)) {
            long began = System.nanoTime();
            try {
                attempt(batch, tried).forEach(Runnable::run);
                return;
            } catch (RuntimeException e) {
                BrokerException failure = KafkaFailures.of(e);
                boolean perhapsFenced = failure.code() == Code.UNAVAILABLE && !closed;
                if (!perhapsFenced || System.nanoTime() - deadline > 0) {
                    batch.forEach(edit -> edit.answer.completeExceptionally(failure));
                    return;
                }
            }
            // Another node's attempt takes as long as ours. With shorter pauses, the two would fence each other for
            // ever.
            long took = Duration.ofNanos(System.nanoTime() - began).toMillis();
            long extraPause = Math.min(4 * took, LONGEST_EXTRA_PAUSE_MILLIS);
            Uninterruptibles.sleepUninterruptibly(
                    Duration.ofMillis(ThreadLocalRandom.current().nextLong(wait + extraPause)));
        }
    }

    /** {@code tried} has the answers of this batch's earlier commits, by their commit ids. */
    private List<Runnable> attempt(List<Edit<?>> batch, Map<ByteString, List<Runnable>> tried) {
        writer.begin();
        KafkaCatalog catalog = current();
        List<Runnable> committed =
                tried.get(catalog.rows().getOrDefault(COMMIT_ID + cluster.nodeId(), ByteString.EMPTY));
        if (committed != null) {
            return committed;
        }
        KafkaCatalog next = new KafkaCatalog(catalog.rows(), clock);
        CatalogDraft draft = new CatalogDraft(next, cluster);
        List<Runnable> answers = batch.stream().map(edit -> edit.applyTo(draft)).toList();
        List<StateStore.Change> rows = new ArrayList<>(next.edits());
        if (!rows.isEmpty()) {
            cluster.createLogs(draft.newLogs());
            if (draft.reusesName()) {
                // After this, no node can take a publish to the new topic for one to the old.
                Uninterruptibles.sleepUninterruptibly(RECENT);
            }
            ByteString commitId = ByteString.copyFromUtf8(UUID.randomUUID().toString());
            tried.put(commitId, answers);
            oldCommitIds().forEach(key -> rows.add(new StateStore.Change(key, null)));
            rows.add(new StateStore.Change(COMMIT_ID + cluster.nodeId(), commitId));
            reader.awaitPosition(writer.commit(rows));
        }
        return answers;
    }

    private Set<String> oldCommitIds() {
        Map<String, Long> times = Map.copyOf(commitIdTimes);
        long newest = times.values().stream().max(Long::compare).orElse(0L);
        return Maps.filterValues(times, time -> time < newest - COMMIT_ID_RETENTION.toMillis())
                .keySet();
    }
}
