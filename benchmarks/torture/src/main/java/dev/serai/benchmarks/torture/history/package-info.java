/** Records what clients did and saw, and judges it. Nothing here knows a backend, or Serai. */
@NullMarked
package dev.serai.benchmarks.torture.history;

import org.jspecify.annotations.NullMarked;
