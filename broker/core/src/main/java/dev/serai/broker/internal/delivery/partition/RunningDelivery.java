package dev.serai.broker.internal.delivery.partition;

/** A delivery that a consumer is working on, and the elapsed time at which it began. */
public record RunningDelivery(long offset, long startedAtMillis) {}
