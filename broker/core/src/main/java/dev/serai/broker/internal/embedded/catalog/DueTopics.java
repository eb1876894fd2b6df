package dev.serai.broker.internal.embedded.catalog;

import dev.serai.broker.internal.embedded.log.ReadQuota;
import dev.serai.broker.internal.time.Alarms;
import dev.serai.broker.internal.time.ClockReading;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;

/** Knows when each topic's next scheduled message is due, and gives those whose time has come their turns. */
final class DueTopics {

    /** In wall time, so that they follow a jump of the clock. */
    private final Alarms<TopicSchedule> alarms = new Alarms<>();

    /** A topic that has had its turn goes to the end, however late its messages are. */
    private final Set<TopicSchedule> turns = new LinkedHashSet<>();

    /** See {@link Alarms#set}. */
    void set(TopicSchedule topic, long wallMillis) {
        alarms.set(topic, wallMillis);
        if (wallMillis == Long.MAX_VALUE) {
            turns.remove(topic);
        }
    }

    void moveDue(ClockReading at, ReadQuota quota) {
        alarms.fire(at.wall(), turns::add);
        for (Iterator<TopicSchedule> next = turns.iterator(); next.hasNext() && !quota.isUsedUp(); next.remove()) {
            next.next().moveDue();
        }
    }

    /** The elapsed time at which a topic next needs a round. */
    long nextWakeMillis(ClockReading at) {
        if (!turns.isEmpty()) {
            return at.elapsed();
        }
        return alarms.nextMillis() == Long.MAX_VALUE ? Long.MAX_VALUE : at.toElapsed(alarms.nextMillis());
    }
}
