package dev.serai.benchmarks.overload.load;

/**
 * How large a load is.
 *
 * @param count how many subscriptions, connections or cycles it has, as the load says
 */
public record Size(int count, int messages) {}
