package dev.serai.broker.internal.embedded;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Consumer;

/** When each subscription next needs attention. An idle one is not here, and costs nothing. */
final class Alarms {

    private record Alarm(long atMillis, LiveSubscription subscription) {}

    private final NavigableSet<Alarm> inOrder = new TreeSet<>(Comparator.comparingLong(Alarm::atMillis)
            .thenComparingLong(alarm -> alarm.subscription().id()));
    private final Map<LiveSubscription, Alarm> bySubscription = new HashMap<>();

    /** Replaces a subscription's alarm; {@link Long#MAX_VALUE} means none. */
    void set(LiveSubscription subscription, long atMillis) {
        Alarm old = bySubscription.remove(subscription);
        if (old != null) {
            inOrder.remove(old);
        }
        if (atMillis != Long.MAX_VALUE) {
            Alarm alarm = new Alarm(atMillis, subscription);
            bySubscription.put(subscription, alarm);
            inOrder.add(alarm);
        }
    }

    void ring(long now, Consumer<LiveSubscription> action) {
        while (nextMillis() <= now) {
            LiveSubscription subscription = inOrder.first().subscription();
            set(subscription, Long.MAX_VALUE);
            action.accept(subscription);
        }
    }

    long nextMillis() {
        return inOrder.isEmpty() ? Long.MAX_VALUE : inOrder.first().atMillis();
    }
}
