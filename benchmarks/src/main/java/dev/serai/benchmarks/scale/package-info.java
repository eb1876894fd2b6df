/** Sizes that would sink a broker which kept its backlog in memory. {@link Scale} is the way in. */
@NullMarked
package dev.serai.benchmarks.scale;

import org.jspecify.annotations.NullMarked;
