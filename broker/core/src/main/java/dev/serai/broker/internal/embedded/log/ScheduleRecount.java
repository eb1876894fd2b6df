package dev.serai.broker.internal.embedded.log;

import dev.serai.broker.internal.embedded.log.ScheduledMessages.Position;

/** The totals of the readable scheduled messages before a position, while {@link ScheduledMessages#recount} runs. */
public final class ScheduleRecount {

    Position position = Position.START;
    long count;
    long bytes;

    /** How many can be read. */
    public long count() {
        return count;
    }

    /** Counts a message that has been read or added, or with a negative sign one that has gone. */
    void resize(int sign, Position at, long size) {
        if (at.compareTo(position) < 0) {
            count += sign;
            bytes += sign * size;
        }
    }
}
