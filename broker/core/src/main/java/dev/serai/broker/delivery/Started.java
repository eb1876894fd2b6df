package dev.serai.broker.delivery;

/** A delivery that a consumer is working on, and the elapsed time at which it began. */
public record Started(long offset, long atMillis) {}
