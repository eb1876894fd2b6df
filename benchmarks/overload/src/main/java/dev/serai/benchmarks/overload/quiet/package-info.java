/** The quiet topic, which must answer during every load. */
@NullMarked
package dev.serai.benchmarks.overload.quiet;

import org.jspecify.annotations.NullMarked;
