/** Overloads the packaged app, and checks that it only slows down. */
@NullMarked
package dev.serai.benchmarks.overload;

import org.jspecify.annotations.NullMarked;
