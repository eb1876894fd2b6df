/** Measures the Kafka bridge, and a migration from Kafka and back. */
@NullMarked
package dev.serai.benchmarks.kafka;

import org.jspecify.annotations.NullMarked;
