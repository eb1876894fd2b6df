package dev.serai.broker.internal.embedded.loop;

import java.util.concurrent.atomic.LongAdder;

/**
 * Lets publishers who were answered together share the next fsync too. Left alone they split into two groups that
 * alternate, so that each publish waits for two fsyncs.
 *
 * <p>After a write that answered several, the next round stays open until about as many have published again, for at
 * most half as long as that write took. If they do not come, the load is not of that kind, and it tries ever more
 * rarely. A lone publisher, and one that finds the engine idle, never waits. Times are nanoseconds.
 */
final class GroupCommitWindow {

    private static final long LONGEST_WAIT = 5_000_000;

    /** A thread cannot be parked for much less, so a faster disk gains nothing. */
    private static final long SHORTEST_WAIT = 200_000;

    private static final int MOST_ROUNDS_SKIPPED = 256;

    private final LongAdder arrived = new LongAdder();
    private long applied;
    private long appliedAtLastWrite;
    private boolean waiting;
    private long target;
    private long deadline;
    private int roundsSkippedAfterMiss;
    private int toSkip;

    /** A publish is on its way to the engine. Any thread may call this. */
    void arrived() {
        arrived.increment();
    }

    /** A publish is part of the current round. */
    void applied() {
        applied++;
    }

    /** The round's write is done, and nobody has been answered yet. */
    void written(long started, long now) {
        long answered = applied - appliedAtLastWrite;
        appliedAtLastWrite = applied;
        long wait = Math.min((now - started) / 2, LONGEST_WAIT);
        waiting = false;
        if (answered < 2 || wait < SHORTEST_WAIT) {
            return;
        }
        if (toSkip > 0) {
            toSkip--;
            return;
        }
        waiting = true;
        target = arrived.sum() + answered - answered / 8;
        deadline = now + wait;
    }

    /** Whether the round should stay open. */
    boolean waits(long now) {
        if (waiting && arrived.sum() >= target) {
            waiting = false;
            roundsSkippedAfterMiss /= 2;
        } else if (waiting && now - deadline >= 0) {
            waiting = false;
            roundsSkippedAfterMiss = Math.min(2 * roundsSkippedAfterMiss + 1, MOST_ROUNDS_SKIPPED);
            toSkip = roundsSkippedAfterMiss;
        }
        return waiting;
    }
}
