/** A cluster of Kafka brokers in child processes, for the benchmarks of the {@code kafka:} backend. */
@NullMarked
package dev.serai.benchmarks.cluster;

import org.jspecify.annotations.NullMarked;
