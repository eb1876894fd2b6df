package dev.serai.broker.internal.embedded.catalog;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.embedded.log.ChunkHeader;
import dev.serai.broker.internal.embedded.log.ReadQuota;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.retention.RetentionPolicy;
import dev.serai.broker.internal.time.ClockReading;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Finds the messages of one backlog that have outlived their retention, in passes from the oldest on. */
final class MessageExpiry {

    private final SubscriptionPartition partition;
    private final Backlog backlog;
    private final TopicLog log;

    /** Where a pass starts. Only dead letters that never expire lie below. */
    private long floor;

    private long position;
    private long expiredInPass;

    MessageExpiry(SubscriptionPartition partition, TopicLog log) {
        this.partition = partition;
        this.log = log;
        backlog = partition.backlog();
    }

    /** How long the oldest message that can expire has left; null if there is none. */
    @Nullable
    Duration timeLeft(RetentionPolicy policy, long wallMillis) {
        long oldest = backlog.next(floor);
        ChunkHeader header = oldest == NONE ? null : log.headerAt(oldest);
        return header == null || neverExpires(header, policy)
                ? null
                : policy.timeLeft(header.publishMillis(), wallMillis);
    }

    /**
     * Does as much of a pass as the quota allows, and returns whether there is more.
     *
     * @throws BrokerException if an expired chunk is damaged
     */
    boolean step(RetentionPolicy policy, ClockReading at, ReadQuota quota) {
        while (!quota.isUsedUp()) {
            long offset = backlog.next(position);
            if (offset == NONE) {
                return endPass(policy);
            }
            ChunkHeader header = log.headerAt(offset);
            quota.count(header.messages(), 0);
            if (neverExpires(header, policy)) {
                floor = backlog.next(floor) == offset ? header.last() + 1 : floor;
            } else if (header.publishMillis() <= policy.expiredUpToMillis(at.wall())) {
                // Reading it finds any damage, which expiry must not hide.
                var unused = log.chunkAt(offset);
                expiredInPass += partition.expire(offset, header.last() + 1, at.elapsed());
            } else {
                return endPass(policy);
            }
            position = header.last() + 1;
        }
        return true;
    }

    private static boolean neverExpires(ChunkHeader chunk, RetentionPolicy policy) {
        return policy.keepsDeadLetters() && chunk.recipients().deadLetters();
    }

    private boolean endPass(RetentionPolicy policy) {
        policy.logExpired(expiredInPass);
        expiredInPass = 0;
        position = floor;
        return false;
    }
}
