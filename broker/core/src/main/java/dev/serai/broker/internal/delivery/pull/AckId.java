package dev.serai.broker.internal.delivery.pull;

import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.command.PartitionId;
import java.nio.ByteBuffer;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * Names one delivery to a client in another process, which may bring it back to any node.
 *
 * <p>Its text has a short form for a backend with one partition and no epochs, and a long form for any other. Clients keep
 * ack ids across an upgrade, and exactly-once subscriptions store them, so neither form may change.
 */
public record AckId(PartitionId partition, DeliveryId delivery) {

    /** In the short form, the generation and the delivery's number share 64 bits. The number has this many. */
    public static final int SHORT_NUMBER_BITS = 48;

    private static final byte SHORT_VERSION = 1;
    private static final int SHORT_BYTES = 1 + 3 * Long.BYTES;
    private static final int SHORT_CHARACTERS = 34;
    private static final int LONG_BYTES = 5 * Long.BYTES + Character.BYTES;
    private static final int LONG_CHARACTERS = 56;

    /** Null unless the text is exactly one that {@link #text} can give. */
    public static @Nullable AckId parse(String text) {
        // The decoder ignores the four spare bits of the short form's last character, which are zero in a real id.
        boolean isShort = text.length() == SHORT_CHARACTERS && "AQgw".indexOf(text.charAt(SHORT_CHARACTERS - 1)) >= 0;
        if (!isShort && text.length() != LONG_CHARACTERS) {
            return null;
        }
        ByteBuffer bytes;
        try {
            bytes = ByteBuffer.wrap(Base64.getUrlDecoder().decode(text));
        } catch (IllegalArgumentException notBase64) {
            return null;
        }
        if (bytes.remaining() == SHORT_BYTES && bytes.get() == SHORT_VERSION) {
            return ofShortForm(bytes.getLong(), bytes.getLong(), bytes.getLong());
        }
        if (bytes.remaining() != LONG_BYTES) {
            return null;
        }
        AckId id = new AckId(
                new PartitionId(bytes.getLong(), bytes.getLong(), bytes.getChar()),
                new DeliveryId(bytes.getLong(), bytes.getLong(), bytes.getLong()));
        return id.isShort() ? null : id;
    }

    /** The id whose short form has these parts. */
    public static AckId ofShortForm(long subscription, long offset, long generationAndNumber) {
        return new AckId(
                new PartitionId(subscription, generationAndNumber >>> SHORT_NUMBER_BITS, 0),
                new DeliveryId(offset, DeliveryId.NO_EPOCH, generationAndNumber & ((1L << SHORT_NUMBER_BITS) - 1)));
    }

    public boolean isShort() {
        return delivery.epoch() == DeliveryId.NO_EPOCH;
    }

    /** The last part of the short form. */
    public long generationAndNumber() {
        return partition.generation() << SHORT_NUMBER_BITS | delivery.number();
    }

    public String text() {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes());
    }

    byte[] bytes() {
        return isShort()
                ? ByteBuffer.allocate(SHORT_BYTES)
                        .put(SHORT_VERSION)
                        .putLong(partition.subscription())
                        .putLong(delivery.offset())
                        .putLong(generationAndNumber())
                        .array()
                : ByteBuffer.allocate(LONG_BYTES)
                        .putLong(partition.subscription())
                        .putLong(partition.generation())
                        .putChar((char) partition.number())
                        .putLong(delivery.offset())
                        .putLong(delivery.epoch())
                        .putLong(delivery.number())
                        .array();
    }
}
