package dev.serai.kafka;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

/**
 * Names one delivery in a {@link Slot}, to any node.
 *
 * @param epoch that of the owner who made it
 * @param number tells that owner's deliveries apart
 */
record Ticket(long offset, long epoch, long number) {

    /** Names a message, and none of its deliveries. */
    static Ticket of(long offset) {
        return new Ticket(offset, NONE, NONE);
    }

    static Ticket read(Wire.In in) {
        return new Ticket(in.number(), in.number(), in.number());
    }

    void write(Wire.Out out) {
        out.number(offset).number(epoch).number(number);
    }
}
