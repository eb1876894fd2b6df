package dev.serai.broker.internal.delivery.command;

import java.util.List;

/**
 * A change to a partition of a subscription. Everyone but a consumer in the owner's JVM changes a partition in this way. A
 * command is plain data, so a backend can store it, or send it to the process that owns the partition.
 *
 * @param amount the number that some kinds need
 * @param reason why the deliveries failed; empty for other kinds
 */
public record PartitionCommand(Kind kind, List<DeliveryId> deliveries, long amount, String reason) {

    /** What a command does. */
    public enum Kind {
        ACK,
        /** With a reason, the consumer has paused for an outage. */
        RELEASE,
        /** See {@link #nack} for its {@code amount}. */
        NACK,
        /** The consumer asks for a dead letter, whatever attempts are left. */
        DEAD_LETTER,
        /** The leases are to last {@code amount} milliseconds from now. */
        EXTEND,
        /** The dead letter is durable, so the message can go. */
        DEAD_LETTER_STORED,
        /** The dead letter could not be published, so the message is retried. */
        DEAD_LETTER_FAILED,
        /** An operator has published the message's dead letter, so it goes even if it is in flight. */
        DEAD_LETTERED_BY_OPERATOR,
        /** A redrive has returned these dead letters, so they go. */
        REMOVE,
        /** A redrive has brought this subscription {@code amount} messages. */
        COUNT_REDRIVEN,
        /** The messages below the offset {@code amount} have outlived the retention. */
        EXPIRE_BELOW
    }

    public static PartitionCommand of(Kind kind, List<DeliveryId> deliveries) {
        return new PartitionCommand(kind, deliveries, 0, "");
    }

    public static PartitionCommand of(Kind kind, long amount) {
        return new PartitionCommand(kind, List.of(), amount, "");
    }

    public static PartitionCommand of(Kind kind, String reason) {
        return new PartitionCommand(kind, List.of(), 0, reason);
    }

    /** A nack with a retry delay, or with -1 for none. Its amount is one more, since zero has always meant none. */
    public static PartitionCommand nack(String reason, long delayMillis) {
        return new PartitionCommand(Kind.NACK, List.of(), delayMillis + 1, reason);
    }

    /** The delay that a {@link #nack} was made with. */
    public long delayMillis() {
        return amount - 1;
    }

    /** The same change for other deliveries. */
    public PartitionCommand forDeliveries(List<DeliveryId> others) {
        return new PartitionCommand(kind, others, amount, reason);
    }
}
