/** Records what clients did and saw, and checks that record. Nothing here depends on Serai. */
@NullMarked
package dev.serai.benchmarks.torture.history;

import org.jspecify.annotations.NullMarked;
