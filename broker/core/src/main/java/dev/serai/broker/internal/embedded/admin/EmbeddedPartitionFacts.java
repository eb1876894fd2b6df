package dev.serai.broker.internal.embedded.admin;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.delivery.partition.RunningDelivery;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.FailureSummary;
import dev.serai.broker.internal.embedded.catalog.LiveSubscription;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.status.PartitionFacts;
import dev.serai.broker.internal.status.Symptoms;
import dev.serai.broker.spi.LogEntry;
import java.util.Iterator;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The one partition of a subscription, for reports. It must be read on the engine's thread, once its changes are written. */
final class EmbeddedPartitionFacts implements PartitionFacts {

    private final LiveSubscription subscription;
    private final SubscriptionPartition partition;
    private final TopicLog log;

    EmbeddedPartitionFacts(LiveSubscription subscription) {
        this.subscription = subscription;
        partition = subscription.partition();
        log = subscription.log();
    }

    @Override
    public String messageId(long offset) {
        return partition.messageId(offset);
    }

    @Override
    public FailureSummary failures() {
        return partition.failures();
    }

    @Override
    public @Nullable RunningDelivery oldestRunning() {
        return partition.oldestRunning();
    }

    @Override
    public boolean isInFlight(long offset) {
        return subscription.isInFlight(offset);
    }

    @Override
    public Symptoms.Failing failing(long offset) {
        return new Symptoms.Failing(
                messageId(offset),
                subscription.failedAttempts(offset),
                subscription.lastError(offset),
                subscription.nextAttempt(offset));
    }

    @Override
    public @Nullable PubsubMessage find(long offset) {
        return log.find(messageId(offset), partition.backlog()::contains);
    }

    @Override
    public Iterator<LogEntry> unacked() {
        Backlog backlog = partition.backlog();
        return LongStream.iterate(backlog.next(0), offset -> offset != NONE, offset -> backlog.next(offset + 1))
                .mapToObj(offset -> log.chunkAt(offset).entryAt(offset))
                .iterator();
    }
}
