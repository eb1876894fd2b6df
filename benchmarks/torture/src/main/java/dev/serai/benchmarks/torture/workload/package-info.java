/** The ways by which the load reaches its topic, each through the features that one torture case tests. */
@NullMarked
package dev.serai.benchmarks.torture.workload;

import org.jspecify.annotations.NullMarked;
