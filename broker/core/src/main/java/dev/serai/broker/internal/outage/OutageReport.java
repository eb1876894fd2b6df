package dev.serai.broker.internal.outage;

/**
 * An {@link Outage} as other threads and processes learn of it.
 *
 * @param sinceMillis a wall time
 * @param failure with secrets masked
 */
public record OutageReport(long sinceMillis, String failure) {}
