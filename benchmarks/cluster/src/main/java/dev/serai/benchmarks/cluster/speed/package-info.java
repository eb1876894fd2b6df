/** Measures the {@code kafka:} backend beside camel-kafka. */
@NullMarked
package dev.serai.benchmarks.cluster.speed;

import org.jspecify.annotations.NullMarked;
