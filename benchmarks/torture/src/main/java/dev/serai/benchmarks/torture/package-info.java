/** The command that injects faults into a broker under load, and checks that the broker kept its guarantees. */
@NullMarked
package dev.serai.benchmarks.torture;

import org.jspecify.annotations.NullMarked;
