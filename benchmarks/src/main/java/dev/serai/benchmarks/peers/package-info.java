/** Serai beside {@code seda:}, Artemis and Kafka, through the same Camel routes. {@link Comparison} is the way in. */
@NullMarked
package dev.serai.benchmarks.peers;

import org.jspecify.annotations.NullMarked;
