/** Measures Serai at sizes that do not fit in its heap. {@link ScaleBenchmark} is the command. */
@NullMarked
package dev.serai.benchmarks.scale;

import org.jspecify.annotations.NullMarked;
