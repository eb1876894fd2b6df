package dev.serai.broker.internal.embedded.catalog;

import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.pull.AckId;
import dev.serai.broker.internal.embedded.log.ChunkHeader;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.spi.ProgressStore;

/**
 * Puts the changes to one subscription's partition into the current round's write.
 *
 * <p>A client in another process cannot be what kills this one, so its leases are not stored, and a restart forgets
 * them. An exactly-once subscription may not forget them: its leases are synced before the client gets the messages,
 * and its acks before they are confirmed.
 */
public final class EmbeddedProgress implements ProgressStore {

    /** See {@link ProgressStore#maxClientLeases}. */
    public static final int MAX_CLIENT_LEASES = 100_000;

    private final LiveSubscription subscription;
    private final SubscriptionRecords records;
    private final LiveTopic topic;
    private final TopicLog log;
    private final Round round;

    EmbeddedProgress(LiveSubscription subscription, SubscriptionRecords records, LiveTopic topic, Round round) {
        this.subscription = subscription;
        this.records = records;
        this.topic = topic;
        this.round = round;
        log = topic.log();
    }

    @Override
    public int maxClientLeases() {
        return MAX_CLIENT_LEASES;
    }

    @Override
    public void changed() {
        subscription.markChanged();
    }

    @Override
    public void failed(long offset, String reason) {
        records.saveError(offset, reason);
    }

    @Override
    public void removed(long offset, int size, boolean acked) {
        records.settledBytes += size == UNKNOWN_SIZE ? sizeOf(offset) : size;
        topic.released(offset);
        if (acked) {
            subscription.markUsed();
        }
        if (subscription.isExactlyOnce()) {
            round.sync();
        }
    }

    @Override
    public void clientLeaseChanged(DeliveryId delivery, long deadlineMillis) {
        if (subscription.isExactlyOnce()) {
            records.saveClientLease(new AckId(subscription.partitionId(), delivery), deadlineMillis);
            round.sync();
        }
    }

    @Override
    public void clientLeaseEnded(long offset) {
        if (subscription.isExactlyOnce()) {
            records.deleteClientLease(offset);
            round.sync();
        }
    }

    /** The size only serves the backlog's figures, so an average will do for a message that cannot be read. */
    private long sizeOf(long offset) {
        try {
            return log.chunkAt(offset).sizeOf(offset);
        } catch (BrokerException unreadable) {
            ChunkHeader header = log.headerAt(offset);
            return header.messageBytes() / header.messages();
        }
    }
}
