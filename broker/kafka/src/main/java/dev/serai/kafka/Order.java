package dev.serai.kafka;

import com.google.protobuf.ByteString;
import dev.serai.broker.internal.rules.DeadLetterRules;
import java.util.List;

/**
 * A change to a {@link Slot} by someone who may not own it. It waits in the {@link Ledger} until a {@link Progress} has
 * taken it in, so it needs no owner to be alive.
 *
 * @param leaderEpoch that of the {@link LogPosition}s that it names, where the owner may not have read so far
 */
record Order(Slot slot, Kind kind, List<Ticket> tickets, long amount, String reason, int leaderEpoch) {

    /** Stored by name. */
    enum Kind {
        ACK,
        RELEASE,
        NACK,
        GIVE_UP,
        /** The leases are to last {@code amount} milliseconds more. */
        EXTEND,
        /** The dead letter is durable. */
        MOVED,
        /** The dead letter could not be published. */
        UNMOVED,
        /** An operator has published the dead letter. */
        SET_ASIDE,
        /** A redrive has returned these letters. */
        DROP,
        /** A redrive has brought this subscription {@code amount} messages. */
        REDRIVEN,
        /** What lies below the offset {@code amount} is too old. */
        EXPIRE
    }

    Order(Slot slot, Kind kind, List<Ticket> tickets, long amount, String reason) {
        this(slot, kind, tickets, amount, reason, LogPosition.UNKNOWN_EPOCH);
    }

    /** Takes messages out of a partition that has been extended to the end of its log. */
    static Order removing(Partition partition, Kind kind, List<Ticket> messages) {
        return new Order(partition.slot, kind, messages, 0, "", partition.end().leaderEpoch());
    }

    static Order expiring(Slot slot, LogPosition below) {
        return new Order(slot, Kind.EXPIRE, List.of(), below.offset(), "", below.leaderEpoch());
    }

    static Order of(Slot slot, Kind kind, Ticket ticket) {
        return new Order(slot, kind, List.of(ticket), 0, "");
    }

    static Order of(Slot slot, Kind kind, long amount) {
        return new Order(slot, kind, List.of(), amount, "");
    }

    static Order decode(Slot slot, ByteString record) {
        Wire.In in = new Wire.In(record);
        return new Order(
                slot,
                Kind.valueOf(in.text()),
                in.list(Ticket::read),
                in.number(),
                in.text(),
                in.isAtEnd() ? LogPosition.UNKNOWN_EPOCH : in.count());
    }

    ByteString encode() {
        return new Wire.Out()
                .text(kind.name())
                .list(tickets, Ticket::write)
                .number(amount)
                .text(DeadLetterRules.errorText(reason))
                .number(leaderEpoch)
                .done();
    }
}
