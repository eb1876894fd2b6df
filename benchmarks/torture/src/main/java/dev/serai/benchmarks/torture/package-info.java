/** Does harm to a broker under load, and checks that it kept its promises. */
@NullMarked
package dev.serai.benchmarks.torture;

import org.jspecify.annotations.NullMarked;
