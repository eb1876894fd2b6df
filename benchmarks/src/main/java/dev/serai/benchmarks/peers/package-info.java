/** Measures Serai beside {@code seda:}, Artemis and Kafka. {@link PeerComparison} is the command. */
@NullMarked
package dev.serai.benchmarks.peers;

import org.jspecify.annotations.NullMarked;
