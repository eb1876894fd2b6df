package dev.serai.kafka.group;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.protobuf.ByteString;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.broker.spi.SubscriptionHost;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.progress.KafkaPartition;
import dev.serai.kafka.progress.ProgressScheduler;
import dev.serai.kafka.progress.ProgressTopic;
import dev.serai.kafka.record.PartitionProgress;
import dev.serai.kafka.record.PostedCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.concurrent.CompletableFuture;

/** One partition of a subscription, while this node owns it. It stores the partition's progress. For the delivery thread. */
final class OwnedPartition implements ProgressScheduler.Progress {

    /** A progress up to this size is stored at once for a delivery that waits for it. A larger one waits for its turn. */
    private static final int SMALL_PROGRESS_BYTES = 4 << 10;

    /** For so long after a crash, a lease is stored before it starts, so that the next crash finds its cause. */
    private static final long STORE_FIRST_MILLIS = 10_000;

    private final KafkaPartition partition;
    private final long epoch;
    private final PartitionReader reader;
    private final PartitionTasks tasks;
    private final ProgressTopic progressTopic;
    private final ProgressScheduler scheduler;
    private final BrokerClock clock;
    private final long storeFirstUntil;
    private final List<Runnable> awaitingStore = new ArrayList<>();
    private CompletableFuture<?> stored = CompletableFuture.completedFuture(true);
    private int storedBytes;

    OwnedPartition(
            KafkaPartition partition,
            long epoch,
            PartitionReader reader,
            PartitionTasks tasks,
            ProgressTopic progressTopic,
            ProgressScheduler scheduler,
            BrokerClock clock) {
        this.partition = partition;
        this.epoch = epoch;
        this.reader = reader;
        this.tasks = tasks;
        this.progressTopic = progressTopic;
        this.scheduler = scheduler;
        this.clock = clock;
        storeFirstUntil = partition.wasClean() ? Long.MIN_VALUE : clock.elapsedMillis() + STORE_FIRST_MILLIS;
        storedBytes = progressTopic.sizeOf(partition.id());
        partition.onChange(() -> scheduler.add(this));
        scheduler.add(this);
    }

    PartitionId id() {
        return partition.id();
    }

    SubscriptionPartition leases() {
        return partition.leases();
    }

    PartitionReader reader() {
        return reader;
    }

    void apply(PostedCommand command) {
        partition.apply(command, clock.elapsedMillis());
    }

    /** Applies the commands that others have posted. Returns false, and applies none, if another node has claimed it. */
    boolean applyPosted() {
        // Read first: a command that the next owner has already deleted must not be passed over unnoticed.
        NavigableMap<Long, PostedCommand> commands = progressTopic.commandsAfter(id(), partition.lastCommand());
        boolean owned = progressTopic.epoch(id()) == epoch;
        if (owned) {
            partition.applyNew(commands, clock.elapsedMillis());
        }
        return owned;
    }

    /** See {@link SubscriptionHost#beforeStart}. If this closes while it waits for the store, the action never runs. */
    void beforeStart(boolean suspect, Runnable start) {
        if (suspect || clock.elapsedMillis() < storeFirstUntil) {
            awaitingStore.add(start);
            if (storedBytes <= SMALL_PROGRESS_BYTES) {
                store();
            } else {
                scheduler.add(this);
            }
        } else {
            start.run();
        }
    }

    @Override
    public int prepare() {
        partition.collectChanges(ClockReading.of(clock));
        return storedBytes;
    }

    @Override
    public void storeUnlessBusy() {
        if (stored.isDone()) {
            store();
        }
    }

    /** Stores the progress for the next owner, and closes. Completes when that has succeeded, or its failure is logged. */
    CompletableFuture<?> storeAndClose() {
        CompletableFuture<Long> last =
                progressTopic.store(id(), epoch, progress(true).encode());
        close();
        return last.exceptionally(failure -> {
            tasks.warn("its progress cannot be stored, so the next owner may deliver again what was acked here. "
                    + KafkaFailures.of(failure).getMessage());
            return NONE;
        });
    }

    PartitionProgress progress(boolean clean) {
        ClockReading at = ClockReading.of(clock);
        return partition.progress(at, clean, partition.presentHints(at));
    }

    void close() {
        partition.onChange(() -> {});
        scheduler.remove(this);
        tasks.close();
        reader.close();
    }

    /** It never waits. After a failure, the scheduler has it try again. */
    private void store() {
        scheduler.remove(this);
        PartitionProgress progress = progress(false);
        ByteString record = progress.encode();
        storedBytes = record.size();
        reader.setPaused(!progressTopic.mayGrow(storedBytes, progress.historyBytes()));
        List<Runnable> actions = List.copyOf(awaitingStore);
        awaitingStore.clear();
        stored = progressTopic.store(id(), epoch, record).whenComplete((offset, failure) -> {
            if (failure != null) {
                tasks.submit(() -> {
                    tasks.warnOfRetry("its progress cannot be stored. "
                            + KafkaFailures.of(failure).getMessage());
                    scheduler.add(this);
                    awaitingStore.addAll(actions);
                });
            } else if (!actions.isEmpty()) {
                tasks.submit(() -> actions.forEach(Runnable::run));
            }
        });
    }
}
