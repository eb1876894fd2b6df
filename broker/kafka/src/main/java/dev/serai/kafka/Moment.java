package dev.serai.kafka;

import dev.serai.broker.BrokerClock;
import dev.serai.broker.internal.rules.ServingRules;

/** One reading of both clocks. Only wall times mean anything to another node. */
record Moment(long now, long wall) {

    static Moment of(BrokerClock clock) {
        return new Moment(clock.elapsedMillis(), clock.wallMillis());
    }

    long toWall(long elapsedMillis) {
        return elapsedMillis - now + wall;
    }

    long toElapsed(long wallMillis) {
        return wallMillis - wall + now;
    }

    /** The elapsed time at which a stored loan ends. The clock of the node that stored it may be ahead of ours. */
    long toDeadline(long wallMillis) {
        return Math.min(toElapsed(wallMillis), now + ServingRules.MAX_ACK_DEADLINE.toMillis());
    }
}
