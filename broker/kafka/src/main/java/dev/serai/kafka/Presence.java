package dev.serai.kafka;

import com.google.protobuf.ByteString;
import java.util.List;

/**
 * One node's consumers of one subscription.
 *
 * @param taking whether any of them is open and not paused
 * @param full whether they hold all that their flow control allows
 * @param lastAck a wall time, or zero if there has been none; and so is {@code lastExpiry}
 */
record Presence(
        long subscription,
        int consumers,
        boolean taking,
        boolean full,
        long acked,
        long nacked,
        long expiredDeadlines,
        long lastAck,
        long lastExpiry) {

    static List<Presence> decode(ByteString record) {
        return new Wire.In(record)
                .list(in -> new Presence(
                        in.number(),
                        in.count(),
                        in.flag(),
                        in.flag(),
                        in.number(),
                        in.number(),
                        in.number(),
                        in.number(),
                        in.number()));
    }

    static ByteString encode(List<Presence> presences) {
        return new Wire.Out()
                .list(presences, (each, out) -> out.number(each.subscription)
                        .number(each.consumers)
                        .flag(each.taking)
                        .flag(each.full)
                        .number(each.acked)
                        .number(each.nacked)
                        .number(each.expiredDeadlines)
                        .number(each.lastAck)
                        .number(each.lastExpiry))
                .done();
    }
}
