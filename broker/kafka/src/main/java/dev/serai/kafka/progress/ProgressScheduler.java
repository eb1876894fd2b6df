package dev.serai.kafka.progress;

import static java.util.Comparator.comparingInt;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Decides when each of a node's partitions stores its progress. Every node must read all of those records, so together
 * they get a fixed number of bytes for each tick. That is shared equally among the partitions that have changed, and
 * what one does not need goes to the others. So a small record is stored at the next tick, and a large one waits until
 * its shares add up to its size. For the delivery thread.
 */
public final class ProgressScheduler {

    /** About 4 MB a second. */
    static final int BYTES_PER_TICK = 400_000;

    /** The progress of one partition. */
    public interface Progress {

        /** Called at each tick while it waits. Returns how large its record is likely to be. */
        int prepare();

        /** Starts to store it, unless its last record is still on its way. It must then {@link #remove} itself. */
        void storeUnlessBusy();
    }

    private record Turn(Progress progress, int size) {}

    /** The bytes that each has been given since it changed. */
    private final Map<Progress, Integer> waiting = new LinkedHashMap<>();

    /** There is something new to store. */
    public void add(Progress progress) {
        waiting.putIfAbsent(progress, 0);
    }

    /** It has been stored, or is no longer this node's to store. */
    public void remove(Progress progress) {
        waiting.remove(progress);
    }

    /** Shares out the bytes of one tick, and stores what they pay for. */
    public void tick() {
        List<Turn> turns = waiting.keySet().stream()
                .map(progress -> new Turn(progress, progress.prepare()))
                .sorted(comparingInt(Turn::size))
                .toList();
        int unshared = BYTES_PER_TICK;
        int sharers = turns.size();
        int stored = 0;
        for (Turn turn : turns) {
            int missing = turn.size() - waiting.getOrDefault(turn.progress(), 0);
            int share = Math.min(missing, unshared / sharers--);
            unshared -= share;
            waiting.merge(turn.progress(), share, Integer::sum);
            // Large records of one size would otherwise all leave in the same tick, and hold up the small ones.
            if (share == missing && stored < BYTES_PER_TICK) {
                turn.progress().storeUnlessBusy();
                stored += waiting.containsKey(turn.progress()) ? 0 : turn.size();
            }
        }
    }
}
