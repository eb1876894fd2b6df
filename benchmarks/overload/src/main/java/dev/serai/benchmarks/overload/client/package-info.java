/** Clients of the app that take little CPU, and record what was confirmed and delivered. */
@NullMarked
package dev.serai.benchmarks.overload.client;

import org.jspecify.annotations.NullMarked;
