package dev.serai.kafka;

import dev.serai.broker.BrokerClock;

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
}
