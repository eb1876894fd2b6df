package dev.serai.broker.internal.delivery.partition;

import dev.serai.broker.internal.delivery.command.DeliveryId;

/** Numbers the deliveries of a partition, from when its progress was loaded, and judges the ids that come back late. */
public final class DeliveryIdIssuer {

    private final long epoch;
    private final long firstNumber;
    private final long unchangedBelow;
    private long nextNumber;

    /**
     * No earlier issuer of the partition may have used these numbers with this epoch.
     *
     * @param unchangedBelow below this offset, an id from an earlier issuer is sure to mean the same message as it did then
     */
    public DeliveryIdIssuer(long epoch, long firstNumber, long unchangedBelow) {
        this.epoch = epoch;
        this.firstNumber = firstNumber;
        this.unchangedBelow = unchangedBelow;
        nextNumber = firstNumber;
    }

    DeliveryId issue(long offset) {
        return new DeliveryId(offset, epoch, nextNumber++);
    }

    /**
     * Whether an id is sure to mean the message that is at its offset now. Since an earlier issuer made it, the offset
     * can have been given to another message: Kafka may have lost the end of its log, or a backup may have been restored.
     */
    boolean recognizes(DeliveryId id) {
        boolean issuedHere = id.epoch() == epoch && id.number() >= firstNumber && id.number() < nextNumber;
        return issuedHere || id.offset() < unchangedBelow;
    }
}
