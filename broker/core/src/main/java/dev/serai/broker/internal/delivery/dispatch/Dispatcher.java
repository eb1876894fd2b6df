package dev.serai.broker.internal.delivery.dispatch;

import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.partition.OutstandingMessage;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.spi.LogEntry;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Shares the messages of a subscription's partitions among its targets. Both take turns. */
public final class Dispatcher {

    private static final int READS_PER_TURN = 64;

    /** Bounds how far one round reads past blocked ordering keys. */
    private static final int TURNS_PER_ROUND = 128;

    /** The turns carry over between rounds, so that messages which come one at a time are shared too. */
    private long targetTurn;

    private long partitionTurn;

    /**
     * Leases as much as there is room for. It removes from both lists what it is done with.
     *
     * @return whether it stopped only because it had done enough for one round
     * @throws BrokerException if a message is damaged
     */
    public boolean dispatch(List<SubscriptionPartition> partitions, List<DispatchTarget> targets, long now) {
        targets.removeIf(target -> !target.hasRoom());
        for (int turn = 0; !targets.isEmpty() && !partitions.isEmpty(); turn++) {
            if (turn == TURNS_PER_ROUND) {
                return true;
            }
            SubscriptionPartition partition = partitions.get((int) (partitionTurn % partitions.size()));
            if (dispatch(partition, targets, now)) {
                partitionTurn++;
            } else {
                partitions.remove(partition);
            }
        }
        return false;
    }

    /** Returns whether the partition may have more. */
    private boolean dispatch(SubscriptionPartition partition, List<DispatchTarget> targets, long now) {
        for (int reads = 0; reads < READS_PER_TURN && !targets.isEmpty(); reads++) {
            LogEntry entry = partition.next(now);
            DispatchTarget target = entry == null ? null : nextThatAccepts(targets, partition, entry, now);
            if (entry == null || target == null) {
                return false;
            }
            OutstandingMessage message = partition.take(entry, now);
            if (message != null) {
                target.take(message, entry, now);
                targetTurn++;
                if (!target.hasRoom()) {
                    targets.remove(target);
                }
            }
        }
        return true;
    }

    private @Nullable DispatchTarget nextThatAccepts(
            List<DispatchTarget> targets, SubscriptionPartition partition, LogEntry entry, long now) {
        for (int asked = 0; asked < targets.size(); asked++, targetTurn++) {
            DispatchTarget target = targets.get((int) (targetTurn % targets.size()));
            if (target.accepts(partition, entry, now)) {
                return target;
            }
        }
        return null;
    }
}
