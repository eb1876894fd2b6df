package dev.serai.broker.internal.delivery.command;

/**
 * Names one delivery of a message within its partition.
 *
 * @param epoch that of the partition's owner which made the delivery, or {@link #NO_EPOCH}
 * @param number tells that owner's deliveries apart
 */
public record DeliveryId(long offset, long epoch, long number) {

    /** The epoch of a backend whose partitions never change owner. */
    public static final long NO_EPOCH = -1;

    /** Names a message, and none of its deliveries. */
    public static DeliveryId ofMessage(long offset) {
        return new DeliveryId(offset, NO_EPOCH, -1);
    }
}
