/** What all benchmarks share: the load, the child JVMs, and the figures of a report. */
@NullMarked
package dev.serai.benchmarks;

import org.jspecify.annotations.NullMarked;
