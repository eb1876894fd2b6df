/** Puts the {@code kafka:} backend through faults, and measures it beside camel-kafka, on Kafka brokers of its own. */
@NullMarked
package dev.serai.benchmarks.cluster;

import org.jspecify.annotations.NullMarked;
