package dev.serai.broker.internal.delivery.partition;

import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import org.jspecify.annotations.Nullable;

/** Says what each kind of {@link PartitionCommand} does to a partition. */
final class CommandHandler {

    private CommandHandler() {}

    static void apply(PartitionCommand command, SubscriptionPartition partition, long now) {
        switch (command.kind()) {
            case EXPIRE_BELOW -> partition.expireBelow(command.amount(), now);
            case COUNT_REDRIVEN -> partition.count(Totals.ofRedriven(command.amount()));
            default -> command.deliveries().forEach(delivery -> apply(command, delivery, partition, now));
        }
    }

    private static void apply(
            PartitionCommand command, DeliveryId delivery, SubscriptionPartition partition, long now) {
        long offset = delivery.offset();
        OutstandingMessage message = partition.outstandingAt(offset);
        OutstandingMessage current = message != null && delivery.equals(message.id) ? message : null;
        switch (command.kind()) {
            case ACK -> {
                if (current != null) {
                    partition.settle(current, Outcome.ACK, now);
                } else if (countsLate(delivery, message, partition)) {
                    ackLate(offset, message, partition, now);
                }
            }
            case DEAD_LETTER_STORED -> {
                if (current != null || countsLate(delivery, message, partition)) {
                    removeAsDeadLetter(offset, partition, now);
                }
            }
            case DEAD_LETTER_FAILED -> {
                if (current != null && command.reason().equals(SubscriptionPartition.PROCESS_DIED)) {
                    partition.retryAsSuspect(current, now);
                } else if (current != null) {
                    partition.retry(current, Outcome.nack(command.reason(), now));
                }
            }
            case DEAD_LETTERED_BY_OPERATOR -> removeAsDeadLetter(offset, partition, now);
            case REMOVE -> partition.remove(offset, now);
            default -> {
                if (current != null && current.deadLetterReason == null) {
                    changeLease(command, current, partition, now);
                }
            }
        }
    }

    private static void changeLease(
            PartitionCommand command, OutstandingMessage message, SubscriptionPartition partition, long now) {
        switch (command.kind()) {
            case NACK -> partition.settle(message, Outcome.nack(command.reason(), command.delayMillis(), now), now);
            case DEAD_LETTER -> partition.settle(message, Outcome.deadLetter(command.reason(), now), now);
            case RELEASE -> partition.settle(message, Outcome.release(command.reason(), now), now);
            case EXTEND -> {
                if (message.holder != null) {
                    message.holder.leaseExtended(message);
                }
                partition.setClientDeadline(message, now + command.amount());
            }
            default -> throw new IllegalArgumentException(command.kind() + " does not change a lease");
        }
    }

    /**
     * Whether the ack of a delivery that is over still counts. The work was done, so it does, as it may in Pub/Sub. But a
     * message with an ordering key has to be processed again after those before it. Under ordering, a late ack therefore
     * counts only while the message is out again, which is when it is known to have no key.
     */
    private static boolean countsLate(
            DeliveryId delivery, @Nullable OutstandingMessage message, SubscriptionPartition partition) {
        boolean hasNoOrderToKeep = !partition.settings().getEnableMessageOrdering()
                || (message != null && !message.restored && message.lease != null && !message.lease.isOrdered());
        return hasNoOrderToKeep && partition.recognizes(delivery);
    }

    private static void ackLate(
            long offset, @Nullable OutstandingMessage redelivery, SubscriptionPartition partition, long now) {
        if (redelivery != null) {
            partition.settle(redelivery, Outcome.ACK, now);
        } else {
            partition.ackWaiting(offset, now);
        }
    }

    private static void removeAsDeadLetter(long offset, SubscriptionPartition partition, long now) {
        if (partition.remove(offset, now)) {
            partition.count(Totals.ONE_DEAD_LETTER);
        }
    }
}
