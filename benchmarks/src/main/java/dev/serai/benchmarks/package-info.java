/** What the measurements share, and the one of gRPC. {@code benchmarks/run} starts them all. */
@NullMarked
package dev.serai.benchmarks;

import org.jspecify.annotations.NullMarked;
