/** The torture cases. Each injects one kind of fault. */
@NullMarked
package dev.serai.benchmarks.torture.cases;

import org.jspecify.annotations.NullMarked;
