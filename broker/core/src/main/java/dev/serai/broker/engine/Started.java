package dev.serai.broker.engine;

/** A delivery that a consumer is working on, and the elapsed time at which it began. */
record Started(long offset, long atMillis) {}
