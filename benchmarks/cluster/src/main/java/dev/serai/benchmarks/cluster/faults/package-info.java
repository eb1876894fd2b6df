/** Kills and pauses the processes of a cluster under load, and checks what the clients saw. */
@NullMarked
package dev.serai.benchmarks.cluster.faults;

import org.jspecify.annotations.NullMarked;
