package dev.serai.kafka;

import java.util.List;

/** Shares the messages of a subscription's owned partitions among its takers, with both taking turns. */
final class Dispatcher {

    private static final int READS_PER_TURN = 64;

    /** Bounds one round's reading past blocked ordering keys. */
    private static final int TURNS_PER_ROUND = 128;

    /** These carry over between rounds, so that room which comes one message at a time is shared too. */
    private long takerTurn;

    private long partitionTurn;

    /** Leases as much as there is room for, and tells whether it stopped only because it had done enough for a round. */
    boolean share(List<Tenure> tenures, List<Taker> takers, long now) {
        takers.removeIf(taker -> !taker.hasRoom());
        for (int turn = 0; !takers.isEmpty() && !tenures.isEmpty(); turn++) {
            if (turn == TURNS_PER_ROUND) {
                return true;
            }
            Tenure tenure = tenures.get((int) (partitionTurn % tenures.size()));
            if (share(tenure, takers, now)) {
                partitionTurn++;
            } else {
                tenures.remove(tenure);
            }
        }
        return false;
    }

    /** Tells whether the partition may have more. */
    private boolean share(Tenure tenure, List<Taker> takers, long now) {
        int refusals = 0;
        for (int reads = 0; reads < READS_PER_TURN && !takers.isEmpty(); reads++) {
            LogRecord record = tenure.next(now);
            if (record == null || refusals >= takers.size()) {
                return false;
            }
            Taker taker = takers.get((int) (takerTurn++ % takers.size()));
            if (!taker.accepts(tenure, record, tenure.partition.hasSuspects())) {
                refusals++;
                continue;
            }
            refusals = 0;
            Held held = tenure.take(record, now);
            if (held != null) {
                taker.take(tenure, held, record, now);
                if (!taker.hasRoom()) {
                    takers.remove(taker);
                }
            }
        }
        return true;
    }
}
