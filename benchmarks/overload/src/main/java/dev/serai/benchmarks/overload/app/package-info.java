/** The app under load, as a child process, and its backends. */
@NullMarked
package dev.serai.benchmarks.overload.app;

import org.jspecify.annotations.NullMarked;
