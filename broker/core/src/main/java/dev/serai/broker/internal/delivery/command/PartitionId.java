package dev.serai.broker.internal.delivery.command;

/**
 * Names one partition of one subscription. The embedded backend has only partition 0.
 *
 * @param subscription the subscription's id, which is never given again
 * @param generation goes up with each seek, which makes all earlier leases and progress void
 */
public record PartitionId(long subscription, long generation, int number) {}
