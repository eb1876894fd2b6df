package dev.serai.kafka;

import java.nio.ByteBuffer;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** A {@link Ticket} in the hands of a client, which may bring it back to any node. */
record AckId(Slot slot, Ticket ticket) {

    private static final int BYTES = 5 * Long.BYTES + Short.BYTES;

    /** Null if we did not make it. */
    static @Nullable AckId parse(String text) {
        try {
            ByteBuffer bytes = ByteBuffer.wrap(Base64.getUrlDecoder().decode(text));
            return bytes.remaining() != BYTES
                    ? null
                    : new AckId(
                            new Slot(bytes.getLong(), bytes.getLong(), bytes.getChar()),
                            new Ticket(bytes.getLong(), bytes.getLong(), bytes.getLong()));
        } catch (IllegalArgumentException notBase64) {
            return null;
        }
    }

    boolean isOf(SubscriptionEntry subscription) {
        return slot.subscription() == subscription.id()
                && slot.generation() <= subscription.generation()
                && slot.partition() < subscription.partitions()
                && ticket.offset() >= 0;
    }

    String text() {
        return Base64.getUrlEncoder()
                .withoutPadding()
                .encodeToString(ByteBuffer.allocate(BYTES)
                        .putLong(slot.subscription())
                        .putLong(slot.generation())
                        .putChar((char) slot.partition())
                        .putLong(ticket.offset())
                        .putLong(ticket.epoch())
                        .putLong(ticket.number())
                        .array());
    }
}
