package dev.serai.routes.mqtt;

import java.util.BitSet;

/**
 * Finds the packet ids that a broker has skipped on one connection. Mosquitto numbers a client's messages before it
 * queues them, so it skips the ids of those that it drops. MQTT does not ask for that, so a skip counts only behind a
 * long run of consecutive ids, and never on a broker that goes back to an id as soon as it is free.
 */
final class SkippedPacketIds {

    /** Ids run from 1 to this, and then start again. */
    private static final int IDS = 0xFFFF;

    /** Mosquitto drops nothing before its queue is full, which by default is ten times as long. */
    private static final int LONG_RUN = 100;

    private final int unsentCopies;
    private final BitSet seen = new BitSet();
    private int last;
    private long run;
    private boolean reusesIds;

    /** A skip of at most {@code unsentCopies} ids is no sign of a loss. */
    SkippedPacketIds(int unsentCopies) {
        this.unsentCopies = unsentCopies;
    }

    /** Takes the id of each QoS 1 message, in order, and tells how many were skipped before it. */
    int skippedBefore(int id) {
        int skipped = Math.floorMod(id - last - 1, IDS);
        reusesIds |= skipped > IDS / 2 && seen.get(id);
        boolean endsRun = skipped > unsentCopies;
        boolean counts = endsRun && run >= LONG_RUN && !reusesIds;
        run = endsRun ? 1 : run + 1;
        last = id;
        seen.set(id);
        return counts ? skipped : 0;
    }
}
