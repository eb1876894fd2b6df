/** The loads, and their sizes. */
@NullMarked
package dev.serai.benchmarks.overload.load;

import org.jspecify.annotations.NullMarked;
