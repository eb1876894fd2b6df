package dev.serai.broker.internal.time;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Consumer;

/** For each of many things, the next time at which it needs attention. One with no alarm costs nothing. For one thread. */
public final class Alarms<T> {

    private record Alarm<T>(long atMillis, long sequence, T owner) {}

    private final NavigableSet<Alarm<T>> inOrder =
            new TreeSet<>(Comparator.<Alarm<T>>comparingLong(Alarm::atMillis).thenComparingLong(Alarm::sequence));
    private final Map<T, Alarm<T>> byOwner = new HashMap<>();
    private long sequence;

    /** Replaces an alarm; {@link Long#MAX_VALUE} means none. */
    public void set(T owner, long atMillis) {
        Alarm<T> old = byOwner.remove(owner);
        if (old != null) {
            inOrder.remove(old);
        }
        if (atMillis != Long.MAX_VALUE) {
            Alarm<T> alarm = new Alarm<>(atMillis, sequence++, owner);
            byOwner.put(owner, alarm);
            inOrder.add(alarm);
        }
    }

    /** Removes each alarm that is due, and passes its owner to the action. */
    public void fire(long now, Consumer<T> action) {
        while (nextMillis() <= now) {
            T owner = inOrder.first().owner();
            set(owner, Long.MAX_VALUE);
            action.accept(owner);
        }
    }

    /** The time of the earliest alarm, or {@link Long#MAX_VALUE}. */
    public long nextMillis() {
        return inOrder.isEmpty() ? Long.MAX_VALUE : inOrder.first().atMillis();
    }
}
