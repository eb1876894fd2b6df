package dev.serai.broker.internal.delivery.prefetch;

/** A delivery that a consumer is working on, and the elapsed time at which it began. */
public record Started(long offset, long atMillis) {}
