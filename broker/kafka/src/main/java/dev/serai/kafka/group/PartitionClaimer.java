package dev.serai.kafka.group;

import dev.serai.broker.BrokerClock;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.partition.PartitionRecovery;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.concurrent.Batcher;
import dev.serai.kafka.fetch.LogReaders;
import dev.serai.kafka.progress.KafkaPartition;
import dev.serai.kafka.progress.LogTruncations;
import dev.serai.kafka.progress.ProgressScheduler;
import dev.serai.kafka.progress.ProgressTopic;
import dev.serai.kafka.record.PartitionProgress;
import dev.serai.kafka.record.SubscriptionEntry;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Makes this node the owner of partitions: it claims them in the progress topic, and then loads them from there. */
public final class PartitionClaimer {

    private record Claim(List<PartitionId> partitions, CompletableFuture<Map<PartitionId, Long>> epochs) {}

    private final TopologyTopic topology;
    private final ProgressTopic progressTopic;
    private final ProgressScheduler scheduler;
    private final LogReaders readers;
    private final LogTruncations truncations;
    private final BrokerClock clock;
    private final Executor threads;

    /** One rebalance may bring the partitions of hundreds of subscriptions, which must not take a thread each. */
    private final Batcher<Claim> claims;

    public PartitionClaimer(
            TopologyTopic topology,
            ProgressTopic progressTopic,
            ProgressScheduler scheduler,
            LogReaders readers,
            LogTruncations truncations,
            BrokerClock clock,
            Executor threads) {
        this.topology = topology;
        this.progressTopic = progressTopic;
        this.scheduler = scheduler;
        this.readers = readers;
        this.truncations = truncations;
        this.clock = clock;
        this.threads = threads;
        claims = new Batcher<>(threads, this::claimAll);
    }

    /** Yields the epoch of each claim. */
    CompletableFuture<Map<PartitionId, Long>> claim(List<PartitionId> partitions) {
        Claim claim = new Claim(partitions, new CompletableFuture<>());
        claims.add(claim);
        return claim.epochs();
    }

    /** For the delivery thread. Returns null if another node has claimed the partition since. */
    @Nullable
    OwnedPartition load(ConsumedSubscription subscription, int number, long epoch) {
        SubscriptionEntry entry = subscription.entry();
        ProgressTopic.View view = progressTopic.view(entry, number);
        if (view.epoch() != epoch) {
            return null;
        }
        ClockReading at = ClockReading.of(clock);
        KafkaPartition partition = new KafkaPartition(
                entry.partitionId(number),
                entry.settings(),
                entry.messageIdPrefix(number),
                PartitionProgress.decode(view.progress()),
                epoch,
                subscription.counters(),
                at);
        PartitionRecovery.afterCrash(partition.leases(), at.elapsed());
        PartitionTasks tasks =
                new PartitionTasks(subscription, subscription.topic().partition(number));
        PartitionReader reader = new PartitionReader(subscription, partition, tasks, readers, truncations, threads);
        partition.applyNew(view.commands(), at.elapsed());
        return new OwnedPartition(partition, epoch, reader, tasks, progressTopic, scheduler, clock);
    }

    private void claimAll(List<Claim> batch) {
        try {
            Map<PartitionId, Long> epochs = progressTopic.claim(
                    batch.stream().flatMap(claim -> claim.partitions().stream()).toList());
            // The records of an old generation are deleted. By an old catalog, nothing would seem to be acked.
            topology.current();
            batch.forEach(claim -> claim.epochs().complete(epochs));
        } catch (RuntimeException | Error e) {
            batch.forEach(claim -> claim.epochs().completeExceptionally(e));
        }
    }
}
